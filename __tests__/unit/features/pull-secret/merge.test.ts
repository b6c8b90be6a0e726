import { expect, test } from '@jest/globals'
import { mergeVerdict, pullSecretManifest } from '../../../../src/features/pull-secret/merge.ts'

const written = (second) => ({ managedFields: [{ time: `2030-01-01T00:00:0${second}Z` }] })
const secret = (auths) => ({ ...pullSecretManifest(JSON.stringify({ auths })), metadata: written(5) })
const syncer = ({ hash = 'other', at = 5, volumes = [{ name: 'global-pull-secret' }], ...status } = {}) => ({
  metadata: {
    generation: 2,
    managedFields: [...written(at).managedFields, { subresource: 'status', time: '2030-01-01T00:00:09Z' }],
  },
  spec: {
    template: { metadata: { labels: { 'hypershift.openshift.io/globalps-config-hash': hash } }, spec: { volumes } },
  },
  status: {
    observedGeneration: 2,
    desiredNumberScheduled: 2,
    updatedNumberScheduled: 2,
    numberAvailable: 2,
    ...status,
  },
})
const original = secret({ azure: 'theirs' })
const done = {
  original,
  additional: secret({ azure: 'ours', redhat: 'new' }),
  merged: secret({ azure: 'theirs', redhat: 'new' }),
  syncer: syncer(),
}
/** FNV-1a of `[123 34 97 …]`, the bytes of `done.merged`. */
const HASH = 'a83f3f48'

test.each([
  ['the original wins a registry that both have', {}, 'ready'],
  ['the merge is of the old secret', { merged: secret({ azure: 'theirs', redhat: 'old' }) }, 'waiting'],
  ['the merge has a removed registry', { merged: secret({ azure: 'theirs', redhat: 'new', quay: 'x' }) }, 'waiting'],
  ['a removed registry stays as the original has it', { additional: secret({ redhat: 'new' }) }, 'ready'],
  ['the template is of the old merge', { syncer: syncer({ at: 4 }) }, 'waiting'],
  ['the template is older than an equal merge', { syncer: syncer({ at: 4, hash: HASH }) }, 'ready'],
  ['the template lacks the merge', { syncer: syncer({ hash: HASH, volumes: [] }) }, 'waiting'],
  ['the status is of the old template', { syncer: syncer({ observedGeneration: 1 }) }, 'waiting'],
  ['a node is behind', { syncer: syncer({ updatedNumberScheduled: 1 }) }, 'waiting'],
  [
    'no node runs it',
    { syncer: syncer({ desiredNumberScheduled: 0, updatedNumberScheduled: 0, numberAvailable: 0 }) },
    'waiting',
  ],
])('%s', (_, change, state) => {
  expect(mergeVerdict({ ...done, ...change }, []).state).toBe(state)
})

test('a node that is down holds nothing up', () => {
  const down = { metadata: { labels: { 'hypershift.openshift.io/nodepool-globalps-enabled': 'true' } } }
  expect(mergeVerdict({ ...done, syncer: syncer({ numberAvailable: 1 }) }, [down]).state).toBe('ready')
})

test('a first merge that adds no registry is done', () => {
  expect(mergeVerdict({ original, additional: original, merged: original, syncer: syncer() }, []).state).toBe('ready')
})
