import { expect, test } from '@jest/globals'
import { componentsFor } from '../../../../src/engines/flux/components.ts'
import { expectsAlias } from '../../../../src/engines/flux/source-alias.ts'

const object = (group, kind, spec = {}, namespace = 'flux-system', name = 'mine') => ({
  apiVersion: `${group}.fluxcd.io/v1`,
  kind,
  metadata: { name, namespace },
  spec,
})
const sourceRef = { kind: 'GitRepository', name: 'flux-system' }

test('image automation needs the reflector too, and a kind of another group needs nothing', () => {
  const automation = object('image.toolkit', 'ImageUpdateAutomation')
  expect(componentsFor([automation])).toEqual(['image-reflector-controller', 'image-automation-controller'])
  expect(componentsFor([{ ...object('', 'ImagePolicy'), apiVersion: 'config.openshift.io/v1' }])).toEqual([])
})

test.each([
  [object('source.extensions', 'ArtifactGenerator', { sources: [{ alias: 'repo', ...sourceRef }] }), true],
  [object('helm.toolkit', 'HelmRelease', { chart: { spec: { sourceRef } } }), true],
  [object('kustomize.toolkit', 'Kustomization', { sourceRef: { ...sourceRef, namespace: 'flux-system' } }, 'a'), true],
  [object('kustomize.toolkit', 'Kustomization', { sourceRef }, 'a'), false],
  [object('kustomize.toolkit', 'Kustomization', { sourceRef: { ...sourceRef, kind: 'OCIRepository' } }), false],
])('whether %j expects the source flux-system', (referrer, isExpected) => {
  expect(expectsAlias([referrer])).toBe(isExpected)
  expect(expectsAlias([referrer, object('source.toolkit', 'GitRepository', {}, 'flux-system', 'flux-system')])).toBe(
    false,
  )
})
