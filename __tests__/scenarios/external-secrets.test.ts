import { readFileSync } from 'node:fs'
import { afterEach, beforeAll, describe, expect, test } from '@jest/globals'
import { parse } from 'yaml'
import { conditionOf } from '../sandbox/api/objects.ts'
import { useAzure } from '../sandbox/azure/jest.ts'
import { azureError, entraError } from '../sandbox/azure/replies.ts'
import { ageLease } from '../sandbox/controllers/external-secrets-lease.ts'
import { useCluster } from '../sandbox/jest.ts'
import { changesOf, commitOverlay, matching, METADATA, PULL_SECRET, pullSecretOn } from '../e2e/baseline.ts'
import { application } from './argocd-cluster.ts'

const STORE = ['ClusterSecretStore', 'customer-key-vault']
const EXTERNAL_SECRET = ['ExternalSecret', PULL_SECRET]
const CONTROLLER = ['Deployment', 'external-secrets/external-secrets']
const WEBHOOK = ['Deployment', 'external-secrets/external-secrets-webhook']
const SECRET_NAME = 'redhat-pull-secret'
const DAY_MS = 86_400_000
const NO_ROLE = azureError(403, 'Forbidden', 'Caller is not authorized.', 'ForbiddenByRbac')
const NO_CREDENTIAL = entraError(700213, 'No matching federated identity record found for the subject.')
/** No test here waits for a controller to heal, so the real back end needs no longer. */
const SHORT = { timeout: '7s' }

function toolsFor(cluster) {
  const ready = (object) => conditionOf(cluster.peek(...object), 'Ready') ?? {}
  const wake = (object) => cluster.patch(...object, { metadata: { annotations: { woken: String(Date.now()) } } })
  /** Has the controller try now and waits for that outcome, unless it is there: a needless try would outlast the test. */
  const tryUntil = async (object, status) => {
    const isThere = () => ready(object).status === status && ready(object).reason !== 'SecretMissing'
    if (!isThere()) await wake(object)
    await cluster.until(isThere)
  }
  /** Runs the `oc` command that ends a fix. */
  const follow = ({ fix }) => cluster.kubectl(fix.split(': oc ').at(-1).replaceAll("'", '').split(' '))
  return { ready, tryUntil, follow }
}

function onlyProblem(run, code) {
  expect(run).toFailWith(code)
  expect(run.result.problems).toHaveLength(1)
  return run.result.problems[0]
}

describe('External Secrets that refreshes the pull secret', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const azure = useAzure(cluster)
  const { externalSecrets } = cluster
  const { ready, tryUntil, follow } = toolsFor(cluster)
  const withAzure = (inputs = {}) => cluster.run(azure.route({ inputs }))
  const start = (inputs = {}) => cluster.start({ inputs: { 'pull-secret': '', ...inputs } })
  const run = (inputs) => start(inputs).done
  /** With the role that we ship, which may not read Secrets. */
  const verify = () => run({ mode: 'verify', kubeconfig: auditor, ...SHORT })
  let auditor

  beforeAll(async () => {
    expect(await withAzure()).toSucceed()
    const { rules } = parse(readFileSync('gitops/verify/clusterrole.yaml', 'utf8'))
    auditor = cluster.kubeconfig({ token: await cluster.tokenFor(rules) })
  })
  afterEach(async () => {
    externalSecrets.thaw()
    externalSecrets.admit()
    externalSecrets.clientIds.add(cluster.facts.eso_client_id)
    cluster.vault.set(SECRET_NAME, (await cluster.secretData(PULL_SECRET))['.dockerconfigjson'])
    await tryUntil(STORE, 'True')
    await tryUntil(EXTERNAL_SECRET, 'True')
  })

  // The real controller drops an object's Events after 25, so the tests that need them come first.
  test('plan warns of a failing refresh, and so does verify beside a drift', async () => {
    externalSecrets.refuse('vault', NO_ROLE)
    await tryUntil(EXTERNAL_SECRET, 'False')
    const plan = await run({ mode: 'plan' })
    const nameVault = (keyVaultName) => cluster.patch('ConfigMap', METADATA, { data: { keyVaultName } })
    const { keyVaultName } = cluster.peek('ConfigMap', METADATA).data
    await nameVault('edited')
    const drifted = await run({ mode: 'verify' }).finally(() => nameVault(keyVaultName))
    expect(plan).toSucceed()
    expect(drifted).toFailWith('DRIFT')
    for (const { warnings, writes } of [plan, drifted]) {
      expect(warnings).toEqual([expect.stringMatching(/^ExternalSecret .*may not read the secret/)])
      expect(writes).toEqual([])
    }
  })

  const store = (value) => () => cluster.vault.set(SECRET_NAME, value())
  test.each([
    {
      fault: 'a wrong federated credential',
      cause: () => externalSecrets.refuse('entra', NO_CREDENTIAL),
      object: STORE,
      words: /no federated credential .*AADSTS700213.*\n.*subject system:serviceaccount:external-secrets-operator:/,
    },
    {
      fault: 'a wrong client ID',
      cause: () => externalSecrets.clientIds.clear(),
      object: STORE,
      words: /no identity with the client ID .*AADSTS700016.*\nSet eso-client-id/,
    },
    {
      fault: 'a missing role',
      cause: () => externalSecrets.refuse('vault', NO_ROLE),
      words: /may not read the secret redhat-pull-secret .*\n.*Key Vault Secrets User/,
    },
    {
      fault: 'a missing secret',
      cause: () => cluster.vault.delete(SECRET_NAME),
      words: /has no secret redhat-pull-secret\n.*az keyvault secret set/,
    },
    {
      fault: 'truncated JSON',
      cause: store(() => cluster.pullSecret.slice(0, -9)),
      words: /not a pull secret in plain JSON.*\n.*the whole file/,
    },
    { fault: 'base64', cause: store(() => btoa(cluster.pullSecret)), words: /in plain JSON.*\n.*not in base64/ },
  ])('verify names $fault, with its own fix', async ({ cause, object = EXTERNAL_SECRET, words }) => {
    cause()
    await tryUntil(object, 'False')
    const failed = await verify()
    const problem = onlyProblem(failed, 'EXTERNAL_SECRET_NOT_SYNCED')
    expect(problem.object).toBe(object.join(' '))
    expect(`${problem.cause}\n${problem.fix}`).toMatch(words)
    expect(failed.writes).toEqual([])
  })

  test('apply nudges the store and then the ExternalSecret, so a repair during the run counts', async () => {
    externalSecrets.refuse('entra', NO_CREDENTIAL)
    await tryUntil(STORE, 'False')
    await tryUntil(EXTERNAL_SECRET, 'False')
    const running = start()
    await running.waitForLog('no federated credential').finally(() => externalSecrets.admit())
    const mended = await running.done
    expect(mended).toSucceed()
    expect(mended.warnings).toEqual([])
    expect([ready(STORE).status, ready(EXTERNAL_SECRET).status]).toEqual(['True', 'True'])
    expect(mended.writes[0]).toContain('clustersecretstores')
    expect(mended.writes.length).toBeLessThanOrEqual(3)
    expect((await run()).writes).toEqual([])
  })

  test('a rotation in the vault reaches the nodes in the run that sees it', async () => {
    const next = cluster.makePullSecret()
    cluster.vault.set(SECRET_NAME, next)
    expect(changesOf(await withAzure({ mode: 'plan' }))).toEqual([EXTERNAL_SECRET.join(' ')])
    expect(await withAzure()).toSucceed()
    expect((await pullSecretOn(cluster, 'kube-system/global-pull-secret')).auths).toMatchObject(JSON.parse(next).auths)
    expect((await withAzure()).writes).toEqual([])
  })

  test('a rotation that would lose registry.redhat.io is not hastened', async () => {
    cluster.vault.set(SECRET_NAME, cluster.makePullSecret(['quay.io']))
    const warned = await withAzure()
    expect(warned.warnings).toEqual([expect.stringContaining('no entry for registry.redhat.io')])
    expect(warned.writes).toEqual([])
  })

  test('SecretMissing is no success', async () => {
    const { type, data } = await cluster.get('Secret', PULL_SECRET)
    await cluster.remove('Secret', PULL_SECRET)
    await cluster.until(() => ready(EXTERNAL_SECRET).reason === 'SecretMissing')
    // A reconcile that is still queued would take the new Secret up.
    externalSecrets.freeze()
    await cluster.create({
      kind: 'Secret',
      metadata: { name: 'additional-pull-secret', namespace: 'kube-system' },
      type,
      data,
    })
    const failed = await run({ mode: 'verify', timeout: '12s' })
    expect(onlyProblem(failed, 'EXTERNAL_SECRET_NOT_SYNCED').cause).toContain('SecretMissing')
  })

  test('a refresh that is three weeks old fails verify, and apply asks for a new one', async () => {
    const refreshTime = new Date(Date.now() - 21 * DAY_MS).toISOString().replace(/\.\d+/, '')
    externalSecrets.freeze()
    await cluster.patchStatus(...EXTERNAL_SECRET, { refreshTime })
    const problem = onlyProblem(await verify(), 'EXTERNAL_SECRET_NOT_SYNCED')
    expect(problem.cause).toContain(`its last refresh was at ${refreshTime}`)

    const running = start()
    await running.waitForLog('asked to try again').finally(() => externalSecrets.thaw())
    expect((await running.done).warnings).toEqual([])
    expect(cluster.peek(...EXTERNAL_SECRET).status.refreshTime).not.toBe(refreshTime)
  })

  test('a frozen controller fails apply although its statuses are good, and its fix restarts it', async () => {
    externalSecrets.freeze()
    await ageLease(cluster, DAY_MS)
    const problem = onlyProblem(await run(SHORT), 'CONTROLLER_DOWN')
    expect(problem.cause).toContain('its Lease was last renewed at')

    expect(await follow(problem)).toMatch(/^pod "external-secrets-\w+-\w+" deleted[^\n]*\n?$/)
    externalSecrets.thaw()
    const verified = await run({ mode: 'verify', kubeconfig: auditor })
    expect(verified).toSucceed()
    expect(verified.summary).toContain('Exceptions: the comparisons that need a Secret.')
  })
})

describe('External Secrets beside a pull secret that is an input', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const { tryUntil, follow } = toolsFor(cluster)
  const run = (inputs = {}) => cluster.run({ inputs })

  test('gives no second error when its operator cannot start', async () => {
    cluster.olm.fail('openshift-external-secrets-operator', 'image-pull')
    const failed = await run({ timeout: '50s' }).finally(() => cluster.olm.heal('openshift-external-secrets-operator'))
    onlyProblem(failed, 'IMAGE_PULL_FAILED')
    expect(matching(failed.warnings, /External ?Secret|external-secrets/)).toEqual([])
    expect(failed.log).not.toMatch(/external-secrets-webhook.*a failure if it lasts/)
  })

  test('fails verify when its store is not Ready, and apply warns', async () => {
    expect(await run()).toSucceed()
    cluster.externalSecrets.refuse('entra', NO_CREDENTIAL)
    await tryUntil(STORE, 'False')
    const [failed, warned] = [await run({ mode: 'verify', ...SHORT }), await run({ timeout: '10s' })]
    cluster.externalSecrets.admit()
    await tryUntil(STORE, 'True')

    const problem = onlyProblem(failed, 'EXTERNAL_SECRET_NOT_SYNCED')
    expect(problem.object).toBe(STORE.join(' '))
    await cluster.patch('Authentication', 'cluster', { spec: { serviceAccountIssuer: 'https://issuer.test' } })
    expect(await follow(problem)).toBe('https://issuer.test')
    expect(warned).toSucceed()
    expect(warned.warnings).toEqual([expect.stringContaining('it is not Ready: no federated credential')])
  })

  test('neither blames nor nudges a failing store until the webhook serves', async () => {
    expect(await run()).toSucceed()
    cluster.externalSecrets.refuse('entra', NO_CREDENTIAL)
    await tryUntil(STORE, 'False')
    await cluster.patch(...WEBHOOK, { spec: { replicas: 0 } })
    const failed = await run(SHORT).finally(() => cluster.externalSecrets.admit())
    const problem = onlyProblem(failed, 'EXTERNAL_SECRETS_WIRING_FAILED')
    expect([failed.warnings, failed.writes]).toEqual([[], []])

    await follow(problem)
    const mended = await run()
    expect(mended).toSucceed()
    expect(mended.warnings).toEqual([])
  })

  test('fails when it is scaled to zero, unless its health is ignored, and its fix starts it', async () => {
    expect(await run()).toSucceed()
    await cluster.patch(...CONTROLLER, { spec: { replicas: 0 } })
    const problem = onlyProblem(await run({ mode: 'verify', ...SHORT }), 'CONTROLLER_DOWN')
    expect(problem).toMatchObject({ object: CONTROLLER.join(' '), cause: 'it is scaled to zero' })
    const ignored = await run({ 'ignore-health': 'openshift-external-secrets-operator', ...SHORT })
    expect(ignored).toSucceed()
    expect(ignored.warnings).toEqual([expect.stringContaining('it is scaled to zero')])

    await follow(problem)
    expect(await run({ mode: 'verify' })).toSucceed()
  })
})

describe('an External Secrets webhook that cannot start', () => {
  const cluster = useCluster({ externalAuth: 'none' })

  test('is named, in place of the store that it would refuse', async () => {
    cluster.kubelet.rules.unshift(
      ({ metadata }) => metadata.namespace === 'external-secrets' && { fault: 'image-pull' },
    )
    const first = cluster.start({ inputs: { wait: 'false' } })
    await first.waitForLog(/external-secrets-webhook.*cannot be pulled/)
    first.kill()
    await first.done

    const run = await cluster.run({ inputs: { wait: 'false', timeout: '8s' } })
    expect(run).toFailWith('IMAGE_PULL_FAILED')
    expect(run.result.problems[0].object).toMatch(/^Pod external-secrets\/external-secrets-webhook/)
  })
})

describe('External Secrets that a child installs', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const run = (inputs = {}) => cluster.run({ inputs: { 'gitops-revision': 'main', ...inputs } })

  test('is connected by the first run, and proved by every later one', async () => {
    const child = application('secrets', { source: { path: 'gitops/operators/external-secrets' } })
    commitOverlay(cluster.git.own, [child], ['../../bootstrap'])
    expect(await run()).toSucceed()
    expect(cluster.peek(...STORE)).toBeDefined()
    expect((await run()).writes).toEqual([])

    await cluster.patch(...CONTROLLER, { spec: { replicas: 0 } })
    const verified = await run({ mode: 'verify', ...SHORT })
    expect(verified.result.problems).toMatchObject([{ code: 'CONTROLLER_DOWN', object: CONTROLLER.join(' ') }])
  })
})
