import { expect, test } from '@jest/globals'
import { needingSync } from '../../../../src/engines/flux/rendering.ts'

test.each(['labels', 'annotations'])('an object with a policy for applying in its %s waits for the sync', (place) => {
  const plain = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'plain' } }
  const ignored = { ...plain, metadata: { name: 'ignored', [place]: { 'kustomize.toolkit.fluxcd.io/ssa': 'Ignore' } } }
  expect(needingSync([plain, ignored])).toEqual([ignored])
})
