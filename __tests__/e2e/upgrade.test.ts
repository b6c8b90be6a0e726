// Today's action on the clusters that a release left behind. The fixtures' README says how those are recorded.
import { globSync } from 'node:fs'
import { dirname } from 'node:path'
import { beforeAll, describe, expect, test } from '@jest/globals'
import { idOf } from '../sandbox/api/mirror.ts'
import { useAzure } from '../sandbox/azure/jest.ts'
import { READ_ONLY } from '../sandbox/cluster.ts'
import { useCluster } from '../sandbox/jest.ts'
import { randomSecret } from '../sandbox/openshift.ts'
import { releasedRightsInputs } from '../sandbox/released-rights.ts'
import { nightlyInputs } from '../sandbox/verify-role.ts'
import { matching, pullSecretOn } from './baseline.ts'
import { nameOf, recordedOwnersOf, RELEASED, restore, runWorkflow } from './recording.ts'

const RECORDINGS = globSync('*/*/cluster.yaml', { cwd: RELEASED }).map(dirname).sort()

/** Flux applies its objects again at once, and how its fields are then listed depends on the schemas of the CRDs. */
const lastingOwnersOf = (object) =>
  recordedOwnersOf(object).map((owner) => (owner.manager === 'kustomize-controller' ? owner.manager : owner))

describe.each(RECORDINGS)('a cluster that a release left (%s)', (folder) => {
  const cluster = useCluster()
  const azure = useAzure(cluster)
  let setup, objects, repository, restored

  const run = (inputs = {}, outputs = {}) => runWorkflow(azure, setup, inputs, outputs)
  const verify = async () =>
    run({ mode: 'verify', kubeconfig: cluster.kubeconfig({ token: await cluster.tokenFor(READ_ONLY) }) })
  const liveOf = (object) => cluster.peek(object.kind, idOf(object))
  const byName = (list, valueOf) => Object.fromEntries(list.map((object) => [nameOf(object), valueOf(object)]))
  const isArgoCd = () => setup.inputs.engine === 'argocd'

  /** All that a restart, a deletion or a change of a Subscription would alter, whoever made it. */
  async function continuity() {
    await cluster.settle()
    // The console's own operator replaces its pod when a test rotates the secret.
    const pods = cluster
      .peekAll('Pod')
      .filter(
        ({ metadata }) => metadata.ownerReferences?.[0].kind !== 'Job' && metadata.namespace !== 'openshift-console',
      )
    return {
      argoCdServerStarts: cluster.gitops.serverStarts.length,
      signInWorks: cluster.gitops.signInWorks,
      kubeletRestarts: cluster.pullSecrets.kubeletRestarts,
      uids: byName([...objects, ...pods], (object) => liveOf(object)?.metadata.uid),
      subscriptions: byName(cluster.peekAll('Subscription'), ({ metadata, spec }) => [metadata.generation, spec]),
    }
  }

  beforeAll(async () => {
    ;({ setup, objects, repository } = await restore(cluster, folder))
    restored = await continuity()
  })

  test('is restored with its managed fields, and is at rest', () => {
    expect(byName(objects.map(liveOf), lastingOwnersOf)).toEqual(byName(objects, lastingOwnersOf))
    const managers = objects.flatMap((object) => liveOf(object).metadata.managedFields ?? []).map((one) => one.manager)
    const engine = isArgoCd() ? 'argocd-controller' : 'kustomize-controller'
    expect(managers).toEqual(expect.arrayContaining(['aro-gitops-bootstrap', engine]))
    expect(cluster.argo.syncs).toEqual([])
    expect(restored).toMatchObject({
      argoCdServerStarts: isArgoCd() ? 1 : 0,
      signInWorks: isArgoCd(),
      kubeletRestarts: 1,
    })
  })

  test('passes verify', async () => {
    const verified = await verify()
    expect(verified).toSucceed()
    expect(verified.result.sync).toMatchObject({ status: 'Synced', revision: repository.head(), confirmed: true })
  })

  test('passes a nightly check, which reads no Secret', async () => {
    expect(await run(await nightlyInputs(cluster))).toSucceed()
  })

  test('passes verify with only the rights that the release asked for, and says what those leave out', async () => {
    const verified = await run(await releasedRightsInputs(cluster, setup.inputs.engine))
    expect(verified).toSucceed()
    expect(verified.result.sync).toMatchObject({ status: 'Synced', revision: repository.head(), confirmed: true })
    expect(matching(verified.notices, /may not read/)).toEqual([
      expect.stringMatching(/Lease external-secrets\/external-secrets-controller.*aro-gitops-bootstrap-verify/),
      ...(isArgoCd() ? [] : [expect.stringContaining("the console's client secret")]),
    ])
    expect(verified.summary).toMatch(/Exceptions: .*that the credential may not read/)
  })

  test('gets an apply that restarts nothing, deletes nothing and touches no Subscription', async () => {
    const applied = await run()
    expect(applied).toSucceed()
    expect(applied.result.converged).toBe(true)
    expect(matching(applied.writes, /^delete|^\w+ subscriptions\b/)).toEqual([])
    expect(await continuity()).toEqual(restored)
  })

  test('needs no second apply', async () => {
    const second = await run()
    expect(second).toSucceed()
    expect(second.writes).toEqual([])
  })

  test('follows rotations of the client secret with no restart', async () => {
    for (let rotation = 0; rotation < (isArgoCd() ? 2 : 0); rotation++) {
      await cluster.setExternalAuth('ready', randomSecret())
      expect((await run()).writes).toEqual(['patch secrets openshift-gitops/argocd-secret'])
    }
    expect(await verify()).toSucceed()
    expect(await continuity()).toEqual(restored)
  })

  test('follows a new identity, vault and token, whichever manager owned those fields', async () => {
    const [clientId, vaultUrl] = ['66666666-6666-4666-8666-666666666666', 'https://moved-kv.vault.azure.net/']
    const [token, pullSecret] = ['made-up-rotated-token', cluster.makePullSecret()]
    cluster.secrets.push(token)
    cluster.externalSecrets.clientIds = new Set([clientId])
    cluster.externalSecrets.vaults = new Map([[vaultUrl, new Map([['moved-pull-secret', pullSecret]])]])
    const moved = await run(
      { 'gitops-repo-token': token, 'pull-secret-key-vault-secret-name': 'moved-pull-secret' },
      { eso_client_id: clientId, key_vault_name: 'moved-kv', key_vault_uri: vaultUrl },
    )
    expect(moved).toSucceed()
    await cluster.settle()
    expect(await pullSecretOn(cluster)).toEqual(JSON.parse(pullSecret))
    const credential = objects.find(({ stringData }) => stringData?.password === setup.inputs['gitops-repo-token'])
    expect(await cluster.secretData(idOf(credential))).toMatchObject({ password: token })
  })
})
