import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from '@jest/globals'
import { refuseCreation } from '../sandbox/admission.ts'
import { useAzure } from '../sandbox/azure/jest.ts'
import { useCluster } from '../sandbox/jest.ts'
import { dockerSecret } from '../sandbox/openshift.ts'
import { matching, METADATA, PULL_SECRET, pullSecretOn } from './baseline.ts'

describe('the pull secret', () => {
  const cluster = useCluster()
  const azure = useAzure(cluster)
  const run = (inputs = {}) => cluster.run(azure.route({ inputs: { kubeconfig: cluster.kubeconfig(), ...inputs } }))
  const invalid = JSON.stringify({ auths: { 'registry.redhat.io': { auth: btoa('no colon in here') } } })

  test('is not written from a vault that holds one which the cluster would ignore', async () => {
    cluster.vault.set('redhat-pull-secret', invalid)
    const refused = await run()
    expect(refused).toFailWith('PULL_SECRET_INVALID')
    expect(refused.errors[0]).toContain('Key Vault secret redhat-pull-secret')
    expect(refused.writes).toEqual([])
  })

  test.each([
    ['lost its quotes', () => cluster.pullSecret.replaceAll('"', '')],
    ['has an empty entry', () => cluster.pullSecret.replace('{"auths":{', '{"auths":{"empty.test":{},')],
  ])('is not written from the vault or an input if it %s', async (_fault, text) => {
    cluster.vault.set('redhat-pull-secret', text())
    for (const inputs of [{}, { 'pull-secret': text() }]) {
      const refused = await run({ mode: 'apply', wait: 'false', ...inputs })
      expect(refused).toFailWith('PULL_SECRET_INVALID')
      expect(refused.writes).toEqual([])
    }
  })

  test('on the cluster may have an empty entry, as the cluster takes that', async () => {
    const { auths } = JSON.parse(cluster.pullSecret)
    cluster.vault.set('redhat-pull-secret', cluster.pullSecret)
    await cluster.create(dockerSecret(PULL_SECRET, JSON.stringify({ auths: { ...auths, 'empty.test': {} } })))
    const planned = await run({ mode: 'plan' })
    await cluster.remove('Secret', PULL_SECRET)
    expect(planned).toSucceed()
  })

  test('draws warnings if the vault holds it encoded, or without the Red Hat registry', async () => {
    cluster.vault.set('redhat-pull-secret', btoa(cluster.makePullSecret(['quay.io'])))
    const planned = await run({ mode: 'plan' })
    expect(matching(planned.warnings, /not plain JSON/)).toHaveLength(1)
    expect(planned.log).toContain('+  pullSecretRefresh: "false"')
    expect(matching(planned.warnings, /no entry for registry.redhat.io/)).toHaveLength(1)
  })

  test('is named if the one on the cluster is invalid', async () => {
    await cluster.create({ ...dockerSecret(PULL_SECRET, invalid), type: 'Opaque' })
    expect(await run()).toFailWith('PULL_SECRET_INVALID')
    expect(azure.identityRequests).toEqual([])
  })

  test('from an input replaces the one on the cluster, and a timeout names the merge that was pending', async () => {
    await cluster.olm.setCatalog('redhat-operators', 'needs-pull-secret')
    cluster.pullSecrets.hold('merge')
    const late = await run({ 'pull-secret': cluster.pullSecret, timeout: '4s' })
    expect(late).toFailWith('TIMEOUT')
    expect(late.errors[0]).toContain('has not merged it')
    expect(late.writes).toEqual([`patch secrets ${PULL_SECRET}`])
    expect(await pullSecretOn(cluster)).toEqual(JSON.parse(cluster.pullSecret))
  })

  test('is on every node before an operator is planted, and a stuck catalog alone is restarted', async () => {
    cluster.pullSecrets.release()
    cluster.pullSecrets.hold('rollout')
    const running = cluster.start({ inputs: { wait: 'false' } })
    await running.waitForLog(/it is on \d of 2 nodes/)
    expect(await cluster.list('Subscription')).toEqual([])
    cluster.pullSecrets.release()

    const done = await running.done
    expect(done).toSucceed()
    expect(matching(done.writes, /^delete/)).toEqual([
      expect.stringMatching(/^delete pods openshift-marketplace\/redhat-operators/),
    ])
    expect(done.result.phases.at(-1).name).toBe('Argo CD')
    expect(done.result.converged).toBe(false)
  })

  test('from an input gets a store but no ExternalSecret, and can be rotated', async () => {
    const rotated = cluster.makePullSecret()
    expect(await run({ 'pull-secret': rotated })).toSucceed()
    expect((await pullSecretOn(cluster, 'kube-system/global-pull-secret')).auths).toMatchObject(
      JSON.parse(rotated).auths,
    )
    expect(await cluster.get('ClusterSecretStore', 'customer-key-vault')).toBeDefined()
    expect(await cluster.get('ExternalSecret', PULL_SECRET)).toBeUndefined()
    expect(azure.identityRequests).toEqual([])
  })

  test('that loses a registry is not rolled out before the nodes have lost it, whichever run began that', async () => {
    const { auths } = await pullSecretOn(cluster)
    const fewer = { 'pull-secret': JSON.stringify({ auths: { ...auths, 'quay.io': undefined } }) }
    const restarts = cluster.pullSecrets.kubeletRestarts
    cluster.pullSecrets.hold('merge')
    const first = cluster.start({ inputs: fewer })
    await Promise.race([first.waitForLog('has not merged it'), first.done])
    cluster.pullSecrets.hold('template')
    await cluster.until(async () => !(await pullSecretOn(cluster, 'kube-system/global-pull-secret')).auths['quay.io'])
    const second = await run({ ...fewer, mode: 'verify', timeout: '6s' })
    const endedEarly = await Promise.race([first.done.then(() => true), sleep(0, false)])
    cluster.pullSecrets.release()
    expect(await first.done).toSucceed()
    expect(endedEarly).toBe(false)
    expect(cluster.pullSecrets.kubeletRestarts).toBe(restarts + 1)
    expect(second).toFailWith('TIMEOUT')
    expect(second.errors[0]).toContain('the rollout to the nodes has not started yet')
  })

  test('from an input is not replaced from the vault when a run lacks that input', async () => {
    const without = await run()
    expect(without).toSucceed()
    expect(without.writes).toEqual([])
  })

  test('is refreshed from the vault once the metadata allows it, and a refusal of that wiring is named', async () => {
    cluster.vault.set('redhat-pull-secret', cluster.pullSecret)
    await cluster.patch('ConfigMap', METADATA, { data: { pullSecretRefresh: null } })
    const lift = await refuseCreation(cluster, 'external-secrets.io', 'externalsecrets')
    const refused = await run({ timeout: '6s' })
    expect(refused).toFailWith('EXTERNAL_SECRETS_WIRING_FAILED')
    expect(refused.errors[0]).toContain('not in this cluster')

    await lift()
    expect(await run()).toSucceed()
    expect(await pullSecretOn(cluster)).toEqual(JSON.parse(cluster.pullSecret))
  })
})

describe('a classic cluster, with no identity for External Secrets', () => {
  const cluster = useCluster({ platform: 'classic' })
  const azure = useAzure(cluster)

  test('needs no sign-in to Azure for a pull secret that nothing would merge', async () => {
    const run = await cluster.run(azure.route({ inputs: { mode: 'plan', kubeconfig: cluster.kubeconfig() } }))
    expect(run).toSucceed()
    expect(azure.requests).toEqual([])
    expect(run.log).toContain('Key Vault is not asked')
  })

  test('is told that nothing merges the pull secret, and is bootstrapped with its own sign-in', async () => {
    const run = await cluster.run({ files: { 'outputs.json': cluster.outputs({ eso_client_id: undefined }) } })
    expect(run).toSucceed()
    expect(matching(run.notices, /no controller that merges/)).toHaveLength(1)
    expect(run.warnings).toEqual([])
    expect(run.outputs['sso-status']).toBe('skipped')
    expect((await cluster.get('ArgoCD', 'openshift-gitops/openshift-gitops')).spec.sso.provider).toBe('dex')
    expect(cluster.jobs.runs).toEqual([
      {
        job: 'external-secrets-operator/eso-from-metadata',
        exitCode: 0,
        log: expect.stringContaining('nothing to do'),
      },
    ])
  })
})

describe('a classic cluster, with External Secrets and no pull secret in its vault', () => {
  const cluster = useCluster({ platform: 'classic', vault: new Map() })

  test('gets its store, and nobody asks the vault for what nothing would merge', async () => {
    const run = () => cluster.run({ inputs: { 'pull-secret': '' } })
    const first = await run()
    expect(first).toSucceed()
    expect(matching(first.warnings, /pull.secret/)).toEqual([])
    expect(await cluster.get('ClusterSecretStore', 'customer-key-vault')).toBeDefined()
    expect(await cluster.get('ExternalSecret', PULL_SECRET)).toBeUndefined()
    expect((await run()).writes).toEqual([])
  })
})

describe('a pull secret that the nodes got after the run had ended', () => {
  const cluster = useCluster()

  test('has the next run restart the catalog that is still stuck', async () => {
    await cluster.olm.setCatalog('redhat-operators', 'needs-pull-secret')
    cluster.pullSecrets.hold('merge')
    expect(await cluster.run({ inputs: { timeout: '4s' } })).toFailWith('TIMEOUT')
    cluster.pullSecrets.release()
    await cluster.until(() => cluster.pullSecrets.canPull('registry.redhat.io/redhat/redhat-operators-index'))
    await cluster.settle()

    const next = await cluster.run({ inputs: { wait: 'false' } })
    expect(next).toSucceed()
    expect(matching(next.writes, /^delete/)).toEqual([
      expect.stringMatching(/^delete pods openshift-marketplace\/redhat-operators/),
    ])
  })
})
