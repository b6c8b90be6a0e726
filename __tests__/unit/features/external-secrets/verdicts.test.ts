import { describe, expect, jest, test } from '@jest/globals'
import { Nudges } from '../../../../src/features/external-secrets/nudges.ts'
import { explain, refreshFault, storeFault } from '../../../../src/features/external-secrets/verdicts.ts'
import { isOurs, managerOfPullSecret, STORE } from '../../../../src/features/external-secrets/wiring.ts'

const METADATA = {
  esoClientId: 'client',
  azureTenantId: 'tenant',
  keyVaultName: 'kv',
  pullSecretKeyVaultSecretName: 'pull',
}
const minutesAgo = (minutes) => ({ ageOf: () => minutes * 60_000 })

function synced({ reason = 'SecretSynced', syncedResourceVersion = '2-abc', spec = {} } = {}) {
  const status = { syncedResourceVersion, conditions: [{ type: 'Ready', status: 'True', reason }] }
  return { metadata: { generation: 2 }, spec, status }
}

test.each([
  ['SecretSynced', '2-abc', undefined],
  ['SecretSynced', '1-abc', 'pending'],
  ['SecretSynced', '22-abc', 'pending'],
  ['SecretSynced', '2-outdated', 'pending'],
  ['SecretMissing', '2-abc', 'secret missing'],
])('generation 2 with %s at %s has the fault %s', (reason, syncedResourceVersion, state) => {
  expect(refreshFault(synced({ reason, syncedResourceVersion }), minutesAgo(1), '2-outdated')?.state).toBe(state)
})

test.each([
  [{}, 125, undefined],
  [{}, 135, 'overdue'],
  [{ refreshInterval: '6h0m0s' }, 700, undefined],
  [{ refreshInterval: '1m30s' }, 12, undefined],
  [{ refreshInterval: '1m30s' }, 14, 'overdue'],
  [{ refreshInterval: '0s' }, 99_999, undefined],
  [{ refreshPolicy: 'OnChange' }, 99_999, undefined],
])('with %j, a refresh %d minutes ago has the fault %s', (spec, minutes, state) => {
  expect(refreshFault(synced({ spec }), minutesAgo(minutes))?.state).toBe(state)
})

describe('the cause of a failure', () => {
  const at = (second) => `2030-01-01T00:00:${second}Z`
  const warning = (message, second = 30) => ({ type: 'Warning', message, lastTimestamp: at(second) })
  const failing = (message) => ({
    status: { conditions: [{ type: 'Ready', status: 'False', message, lastTransitionTime: at(20) }] },
  })
  const inRefresh = (events, message = 'could not get secret data from provider') =>
    explain(refreshFault(failing(message), minutesAgo(1)), events, METADATA)
  const denied = (code) => `StatusCode=403 Code="Forbidden" InnerError={"code":"${code}"}`

  test.each([
    ['AADSTS70021: No record.', 'no federated credential', true],
    ['AADSTS700211: No record for the issuer.', 'no federated credential', true],
    ['AADSTS700016: Not found.', 'no identity with the client ID client', true],
    ['AADSTS90002: Not found.', 'does not know the tenant tenant', false],
    ['{"error_description":"AADSTS7000112: It is disabled. Trace ID: 1"}', /AADSTS7000112: It is disabled\.$/, true],
    [denied('ForbiddenByRbac'), 'may not read the secret pull in the vault kv', true],
    [denied('ForbiddenByFirewall'), 'network rules', false],
    [denied('ForbiddenByConnection'), 'network rules', false],
    [denied('SecretDisabled'), 'is disabled', false],
    ['err: Secret does not exist', 'the vault kv has no secret pull', false],
    ['dial tcp: lookup kv.vault.azure.net: no such host', /cannot reach .*no such host/, true],
    ['something\nnew', 'Key Vault: something new', true],
  ])('%j', (message, cause, mayHeal) => {
    expect(inRefresh([warning(message)])).toMatchObject({ problem: { cause: expect.stringMatching(cause) }, mayHeal })
  })

  test('is in the latest warning since the failure began', () => {
    const events = [warning('latest', 40), warning('earlier'), { ...warning('normal', 50), type: 'Normal' }]
    expect(inRefresh(events).problem.cause).toMatch(/: latest$/)
    expect(inRefresh([warning('of another failure', 10)]).problem.cause).toMatch(/from provider$/)
  })

  test('is not a store that has recovered, nor what went wrong before that', () => {
    const events = [warning('Secret does not exist'), warning('ClusterSecretStore "a" is not ready', 40)]
    expect(inRefresh(events)).toMatchObject({
      problem: { cause: expect.stringMatching(/from provider$/) },
      mayHeal: true,
    })
  })

  test('puts no shell syntax from the metadata into a command', () => {
    const fault = refreshFault(failing('could not update secret'), minutesAgo(1))
    const { fix } = explain(fault, [], { ...METADATA, keyVaultName: 'a; b' }).problem
    expect(fix).toContain('--vault-name VAULT --name pull --file')
  })

  test('never quotes the Event of a refused value', () => {
    expect(JSON.stringify(inRefresh([warning('hunter2')], 'could not update secret'))).not.toContain('hunter2')
    expect(JSON.stringify(inRefresh([warning('unable to mutate secret a: hunter2')]))).not.toContain('hunter2')
  })

  test('is left to the events of the store, when none can be read', () => {
    expect(explain(storeFault(failing('unable to create client')), [], METADATA).problem).toMatchObject({
      cause: 'it is not Ready: unable to create client',
      fix: 'See its events: oc describe clustersecretstore customer-key-vault',
    })
  })
})

test('nudges slow down, and end before the controller would drop Events', async () => {
  jest.useFakeTimers()
  const seconds = []
  const writer = { requestReconcile: () => seconds.push(performance.now() / 1000) }
  const nudges = new Nudges({ writer, policy: { nudges: true } })
  for (let second = 0; second < 3600; second++) {
    await nudges.ask(STORE, 'asked')
    jest.advanceTimersByTime(1000)
  }
  jest.useRealTimers()
  expect(seconds).toEqual([0, 10, 30, 70, 130, 190, 250, 290])
})

test("someone's own ExternalSecret for the pull secret is found, and is not taken for ours", () => {
  const theirs = { metadata: { name: 'mine' }, spec: { target: { name: 'additional-pull-secret' } } }
  expect(managerOfPullSecret([{ metadata: { name: 'unrelated' } }, theirs])).toBe(theirs)
  expect(isOurs(theirs)).toBe(false)
})
