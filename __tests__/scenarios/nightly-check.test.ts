// Mode verify with the shipped ClusterRole, which may not read Secrets, and what verify says about drift.
import { readFileSync } from 'node:fs'
import { beforeAll, describe, expect, test } from '@jest/globals'
import { ADMIN_GROUP, ARGOCD, matching, METADATA, PULL_SECRET, ROOT } from '../e2e/baseline.ts'
import { useAzure } from '../sandbox/azure/jest.ts'
import { timeoutOf } from '../sandbox/back-end.ts'
import { addFlux } from '../sandbox/controllers/flux/flux.ts'
import { useCluster } from '../sandbox/jest.ts'
import { randomSecret } from '../sandbox/openshift.ts'
import { newAgeKey } from '../sandbox/sops.ts'
import { NIGHTLY_USER, nightlyInputs } from '../sandbox/verify-role.ts'

const OTHER_GROUP = '88888888-8888-4888-8888-888888888888'
const SYNCER = 'kube-system/global-pull-secret-syncer'

const driftOf = (run) =>
  Object.fromEntries(
    run.result.problems.flatMap(({ code, object, cause }) => (code === 'DRIFT' ? [[object, cause]] : [])),
  )

/** A cluster that is bootstrapped from a branch, with a token for it, and with the inputs that `prepare` gives. */
function useBootstrapped(prepare) {
  const cluster = useCluster()
  const azure = useAzure(cluster)
  let applied
  const newToken = () => cluster.secrets[cluster.secrets.push(randomSecret()) - 1]
  const run = (inputs = {}) => cluster.run(azure.route({ inputs: { ...applied, ...inputs } }))

  /** Whatever its outcome, the run asks for no Secret, and the role allows every read that it makes. */
  async function nightly(inputs = {}) {
    const done = await run({ ...(await nightlyInputs(cluster)), ...inputs })
    const isRefusedRead = ({ code, dryRun }) => code === 403 && !dryRun
    expect(done.requests.filter((request) => request.resource === 'secrets' || isRefusedRead(request))).toEqual([])
    expect(done.requests.map(({ user }) => user)).toContain(NIGHTLY_USER)
    expect(done.writes).toEqual([])
    return done
  }

  beforeAll(async () => {
    const git = { 'gitops-repo': cluster.git.own.url, 'gitops-revision': 'main', 'gitops-repo-token': newToken() }
    applied = { kubeconfig: cluster.kubeconfig(), ...git, ...(await prepare(cluster)) }
    expect(await run()).toSucceed()
  })
  return { cluster, azure, run, nightly, newToken }
}

function expectVerified(cluster, run, leftOut) {
  expect(run).toSucceed()
  expect(run.warnings).toEqual([])
  expect(matching(run.notices, /Secret/)).toEqual([
    `Not checked, because the credential may not read Secrets: ${leftOut.join('; ')}.`,
  ])
  expect(run.summary).toContain('Not checked, because the credential may not read Secrets')
  expect(run.result).toMatchObject({ converged: true, sync: { revision: cluster.git.own.head(), confirmed: true } })
  expect(run.result.operators.map(({ phase }) => phase)).toContain('Succeeded')
  const secrets = run.result.changes.filter(({ object }) => object.startsWith('Secret '))
  expect(new Set(secrets.map(({ note }) => note))).toEqual(new Set(['not compared']))
}

describe('Argo CD with sign-in and the Bridge, and a pull secret from Key Vault', () => {
  const { cluster, azure, run, nightly, newToken } = useBootstrapped(() => ({
    'argocd-admin-groups': ADMIN_GROUP,
    'gitops-bridge': 'true',
    sso: 'required',
  }))

  test('is verified without Azure, with one notice of what was left out', async () => {
    const verified = await nightly({ 'azure-client-id': '' })
    expectVerified(cluster, verified, [
      "Argo CD's client secret and whether Entra accepts it",
      "the GitOps Bridge's labels and annotations",
      "the console's client secret",
      "the pull secret's content",
      'the repository credential',
    ])
    expect(verified.outputs['sso-status']).toBe('configured')
    expect(azure.requests).toEqual([])
    expect(
      matching(
        verified.requests.map(({ resource }) => resource),
        /reviews$/,
      ).length,
    ).toBeLessThan(10)
  })

  test('gets one line per phase for what is left as it is, and every entry in the result', async () => {
    const again = await run()
    const inGit = again.result.changes.filter(({ note }) => note === 'owned by git')
    expect(inGit.length).toBeGreaterThan(20)
    expect(again.log).not.toMatch(/: (unchanged|skipped)/)
    expect(again.log.match(/^(::group::|Objects left).*/gm).slice(3)).toEqual([
      '::group::Cluster sign-in',
      '::group::Pull secret',
      'Objects left as they are: 1 unchanged',
      '::group::Operators',
      `Objects left as they are: ${inGit.length} owned by git`,
      '::group::Argo CD',
      expect.stringMatching(/^Objects left as they are: \d+ unchanged$/),
      '::group::Converge',
    ])
  })

  test('has its drift named, and diagnostics with nothing unreadable', async () => {
    cluster.git.own.tag('stable')
    const drifted = await nightly({
      'argocd-admin-groups': OTHER_GROUP,
      'gitops-revision': 'stable',
      'pull-secret-key-vault-secret-name': 'other',
    })
    expect(drifted).toFailWith('DRIFT')
    expect(driftOf(drifted)).toEqual({
      [`ArgoCD ${ARGOCD}`]: `the admins lack ${OTHER_GROUP}; the admins include ${ADMIN_GROUP}, whom the inputs do not list`,
      [`Application ${ROOT}`]: 'the cluster syncs another source: the revision main instead of stable',
      [`ConfigMap ${METADATA}`]: 'data.pullSecretKeyVaultSecretName is "redhat-pull-secret" instead of "other"',
      [`ExternalSecret ${PULL_SECRET}`]: 'spec.data[0].remoteRef.key is "redhat-pull-secret" instead of "other"',
    })
    expect(drifted.outputs['sso-status']).toBe('configured')
    expect(matching(drifted.notices, /^Not checked, because/)).toHaveLength(1)
    const diagnostics = JSON.parse(readFileSync(drifted.outputs['diagnostics-path'], 'utf8'))
    expect(diagnostics.unreadable).toEqual([])
    expect(diagnostics.objects.map(({ object }) => object)).toContain(`Application ${ROOT}`)
  })

  test('has drift in its Secrets named only to a credential that may read them', async () => {
    const inputs = { mode: 'verify', 'gitops-repo-token': newToken(), 'gitops-bridge-labels': 'tier=gold' }
    expect(Object.values(driftOf(await run(inputs))).sort()).toEqual([
      "the GitOps Bridge's labels and annotations differ in tier",
      'the repository credential in the inputs was rotated, or this copy was changed',
    ])
    expect(await nightly(inputs)).toSucceed()
  })

  test('is not called configured while only a Secret could tell whether its server is owed a restart', async () => {
    const annotate = (kind, id, annotations) => cluster.patch(kind, id, { metadata: { annotations } })
    await annotate('ArgoCD', ARGOCD, { 'aro-gitops-bootstrap/sign-in-changes': '7' })
    await annotate('ConfigMap', 'openshift-gitops/argocd-cm', { touched: 'after the server started' })
    const unproved = await nightly()
    expect(unproved).toSucceed()
    expect(unproved.outputs).not.toHaveProperty('sso-status')
    expect(unproved.notices).toContainEqual(expect.stringContaining("whether Argo CD's server was restarted"))
  })

  test('fails once its sign-in settings are gone', async () => {
    await cluster.patch('ArgoCD', ARGOCD, { spec: { oidcConfig: null } })
    const drifted = await nightly()
    expect(driftOf(drifted)).toEqual({ [`ArgoCD ${ARGOCD}`]: 'Entra sign-in is not set up' })
    expect(drifted.outputs['sso-status']).toBe('skipped')
  })

  test('is not said to have drifted if its sign-in was never set up', async () => {
    const annotations = { 'aro-gitops-bootstrap/sign-in-changes': null }
    await cluster.patch('ArgoCD', ARGOCD, { metadata: { annotations }, spec: { oidcConfig: null } })
    const refused = await nightly()
    expect(refused).toFailWith('SSO_NOT_READY')
    expect(refused.errors).toEqual([expect.stringContaining('it was never set up')])
  })
})

describe('Flux with an age key and a Secret in git, and a pull secret from an input', () => {
  const SOURCE = 'GitRepository flux-system/cluster-config'
  const LEFT_OUT = [
    'the age key',
    "the console's client secret",
    "the pull secret's content",
    "the repository's credential and trust",
  ]
  const { cluster, run, nightly, newToken } = useBootstrapped(async (cluster) => {
    await addFlux(cluster)
    cluster.git.own.commit({
      'gitops/flux/overlays/public/kustomization.yaml': 'resources: [../../base, secret.yaml]',
      'gitops/flux/overlays/public/secret.yaml':
        '{apiVersion: v1, kind: Secret, metadata: {name: theirs, namespace: default}}',
    })
    return { engine: 'flux', 'sops-age-key': newAgeKey(), 'pull-secret': cluster.pullSecret }
  })

  test.each([
    ['with the inputs of the apply', {}],
    ['by a job that has none of those secrets', { 'sops-age-key': '', 'pull-secret': '', 'gitops-repo-token': '' }],
  ])('is verified %s', async (_, inputs) => {
    expectVerified(cluster, await nightly(inputs), LEFT_OUT)
  })

  test('has another source named, with diagnostics', async () => {
    cluster.git.own.tag('stable')
    const drifted = await nightly({ 'gitops-revision': 'stable' })
    expect(driftOf(drifted)).toEqual({
      [SOURCE]: 'the cluster syncs another source: the revision main instead of stable',
    })
    expect(JSON.parse(readFileSync(drifted.outputs['diagnostics-path'], 'utf8')).unreadable).toEqual([])
  })

  test('has each rotated secret named once to a credential that may read them', async () => {
    const rotated = {
      'sops-age-key': newAgeKey(),
      'pull-secret': cluster.makePullSecret(),
      'gitops-repo-token': newToken(),
    }
    expect(Object.values(driftOf(await run({ mode: 'verify', ...rotated }))).sort()).toEqual([
      'the age key in the inputs was rotated, or this copy was changed',
      'the pull secret in the inputs was rotated, or this copy was changed',
      'the repository credential in the inputs was rotated, or this copy was changed',
    ])
  })

  test('fails once the nodes have lost the pull secret', async () => {
    await cluster.remove('Secret', PULL_SECRET)
    await cluster.until(() => cluster.peek('DaemonSet', SYNCER).spec.template.spec.volumes.length === 1)
    expect(await nightly({ timeout: timeoutOf(8) })).toFailWith('PULL_SECRET_MISSING')
    expect(driftOf(await run({ mode: 'verify' }))).toEqual({ [`Secret ${PULL_SECRET}`]: 'it is missing' })
  })
})
