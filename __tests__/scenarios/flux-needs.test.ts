// A repository that was written for `flux bootstrap`: it names the source `flux-system`, and uses optional controllers.
import { beforeAll, describe, expect, test } from '@jest/globals'
import { stringify } from 'yaml'
import { problemOf } from '../e2e/operator-story.ts'
import { addFlux } from '../sandbox/controllers/flux/flux.ts'
import { useCluster } from '../sandbox/jest.ts'
import { nightlyInputs } from '../sandbox/verify-role.ts'
import { core, layer, note, ROOT } from './flux-cluster.ts'

const BUNDLED = ['source-controller', 'kustomize-controller', 'helm-controller', 'notification-controller']
const sourceRef = { kind: 'GitRepository', name: 'flux-system' }
const GENERATOR = {
  ...core('ArtifactGenerator', 'flux-system/apps', {
    spec: {
      sources: [{ alias: 'repo', ...sourceRef }],
      artifacts: [{ name: 'apps', copy: [{ from: '@repo/layers/**', to: '@artifact/' }] }],
    },
  }),
  apiVersion: 'source.extensions.fluxcd.io/v1beta1',
}

describe('a repository that was written for flux bootstrap', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const run = (inputs = {}) => cluster.run({ inputs: { engine: 'flux', 'cluster-outputs-path': '', ...inputs } })
  const components = async () => (await cluster.get('FluxInstance', 'flux-system/flux')).spec.components
  const textOf = async (name) => (await cluster.get('ConfigMap', `default/${name}`))?.data.text
  let repository, flux, given

  beforeAll(() => {
    repository = cluster.git.create('org/fleet', {
      'clusters/public/apps.yaml': stringify(layer('apps', { sourceRef })),
      'layers/apps/note.yaml': stringify(note('apps', 'one')),
    })
    given = { 'gitops-repo': repository.url, 'gitops-source-root': 'clusters' }
  })

  test('hears that the Flux Operator is limited by OpenShift version, where the catalog lacks it', async () => {
    await cluster.olm.addPackage({ name: 'other', catalog: 'community-operators' })
    const refused = await run(given)
    expect(problemOf(refused, 'PACKAGE_MISSING').cause).toContain('limited by OpenShift version')
    expect(refused.writes).toEqual([])
  })

  test('has its children rendered and synced from a source named flux-system', async () => {
    flux = await addFlux(cluster)
    const first = await run(given)
    expect(first).toSucceed()
    expect(first.log).not.toContain('Not rendered')
    expect(await textOf('apps')).toBe('one')
    expect(await components()).toEqual(BUNDLED)
    expect(await run()).toMatchObject({ exitCode: 0, writes: [] })
  })

  test('takes that source along to another revision', async () => {
    repository.commit({ 'layers/apps/note.yaml': stringify(note('apps', 'two')) }, 'next')
    expect(await run({ 'gitops-revision': 'next' })).toSucceed()
    expect(await textOf('apps')).toBe('two')
  })

  test('gets source-watcher for a commit that Flux has already failed on, and keeps it', async () => {
    repository.commit({ 'clusters/public/artifacts.yaml': stringify(GENERATOR) }, 'next')
    await flux.source.passInterval()
    await cluster.until(() => JSON.stringify(cluster.peek('Kustomization', ROOT).status).includes('ArtifactGenerator'))

    expect(await run()).toSucceed()
    expect(await components()).toEqual([...BUNDLED, 'source-watcher'])
    expect(await cluster.kubectl(['get', 'artifactgenerators', '-A', '-o', 'name'])).toContain('/apps')
    expect(await run()).toMatchObject({ exitCode: 0, writes: [] })
    expect(await run(await nightlyInputs(cluster))).toSucceed()
  })

  test('is told which component its own FluxInstance lacks, before any write', async () => {
    const instance = cluster.git.own.read('gitops/flux/bootstrap/fluxinstance.yaml')
    repository.commit({ 'clusters/public/instance.yaml': instance }, 'next')
    const refused = await run()
    expect(problemOf(refused, 'KIND_UNKNOWN').fix).toContain(
      'Add source-watcher to its spec.components in your overlay',
    )
    expect(refused.writes).toEqual([])
  })
})
