import { beforeAll, describe, expect, test } from '@jest/globals'
import { addFlux } from '../sandbox/controllers/flux/flux.ts'
import { PULL_REQUEST, startGitHubApi } from '../sandbox/github/api.ts'
import { useCluster } from '../sandbox/jest.ts'
import { WORKFLOW_TOKEN } from '../sandbox/runner/action.ts'
import { application, deployment, note, object, operator, treeOf } from '../scenarios/argocd-cluster.ts'
import { changesOf, commitOverlay, matching } from './baseline.ts'
import { codesOf } from './operator-story.ts'
import { editsOf, predictedBy } from './sync-plan-story.ts'
import { yamlOf } from './team-repository.ts'

const PIN = 'gitops/bootstrap/subscription.yaml'
const widget = object('example.com/v1', 'Widget', 'default/one')
const widgetCrd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'widgets.example.com', {
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
})

describe('the commit for a new cluster', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const { run, commitRoot, commitFolders } = treeOf(cluster)

  test.each(['public', 'private', 'aro-virt'])('gives no warning, and no object twice, for %s', async (overlay) => {
    const plan = await run({ mode: 'plan', 'gitops-overlay': overlay })
    expect(plan).toSucceed()
    expect([...plan.warnings, ...matching(plan.notices, /The sync fails/)]).toEqual([])
    expect(changesOf(plan)).toContain('Namespace openshift-compliance')
    expect(predictedBy(plan)).toEqual({ 'Job external-secrets-operator/eso-from-metadata': 'run' })
  })

  test('gives no warning, and no object twice, under Flux', async () => {
    await addFlux(cluster)
    const plan = await run({ mode: 'plan', engine: 'flux' })
    expect(plan).toSucceed()
    expect(plan.warnings).toEqual([])
    expect(plan.result.syncPlan).toEqual({ upgrades: [], changes: [], unchecked: [] })
  })

  test("fails before any write on a child's package and on a built-in kind that does not exist", async () => {
    commitFolders({ 'apps/team': [...operator('no-such-package'), object('apps/v2', 'Deployment', 'default/web')] })
    commitRoot([application('team')])
    const done = await run()
    expect(codesOf(done)).toEqual(['KIND_UNKNOWN', 'PACKAGE_MISSING'])
    expect(done.writes).toEqual([])
  })

  test('gives a notice for a namespace or a kind that only the first install may bring', async () => {
    commitOverlay(cluster.git.own, [object('v1', 'ConfigMap', 'typo/settings'), widget], [])
    const plan = await run({ mode: 'plan' })
    expect(plan).toSucceed()
    expect(matching(plan.notices, /as Subscription openshift-gitops-operator/).sort()).toEqual([
      expect.stringMatching(/^ConfigMap typo\/settings: its namespace does not exist yet/),
      expect.stringMatching(/^Widget default\/one/),
    ])
  })

  test('shows no secret in the first part either', async () => {
    const pin = 'in-a-secret-in-a-template'
    commitRoot([object('v1', 'ConfigMap', 'default/template', { data: { file: `kind: Secret\ndata: {pin: ${pin}}` } })])
    const plan = await cluster.run({ inputs: { mode: 'plan', 'gitops-revision': 'main' }, secrets: [pin] })
    expect(plan.result.changes.find(({ object }) => object === 'ConfigMap default/template').diff).toContain('(hidden)')
  })

  test("only warns of what the operator's default rights do not cover", async () => {
    const labels = { 'argocd.argoproj.io/managed-by': 'openshift-gitops' }
    const accounts = ['default', 'shop'].map((namespace) => object('v1', 'ServiceAccount', `${namespace}/robot`))
    commitRoot([object('v1', 'Namespace', 'shop', { metadata: { labels } }), ...accounts, note('banner'), widget])
    const plan = await run({ mode: 'plan' })
    expect(plan).toSucceed()
    expect(plan.warnings).toEqual([expect.stringMatching(/^ServiceAccount default\/robot: .*kind: RoleBinding/s)])
    expect(plan.notices).toContainEqual(expect.stringMatching(/^Widget default\/one: .*unless something brings it/))
  })
})

describe('the commit for a cluster that is handed over', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const { run, commitRoot, commitFolders } = treeOf(cluster)
  /** Commits another channel for OpenShift GitOps, on a branch of that name. */
  const pin = (channel) => {
    cluster.git.own.commit({ [PIN]: cluster.git.own.read(PIN).replace(/channel: .*/, `channel: ${channel}`) }, channel)
    return { 'gitops-revision': channel }
  }

  beforeAll(async () => expect(await run()).toSucceed())

  test('has no second part, and no access review of Argo CD, while the cluster is at it', async () => {
    const plan = await run({ mode: 'plan' })
    expect(plan.result.syncPlan).toBeUndefined()
    expect(plan.requests.filter(({ resource }) => resource === 'subjectaccessreviews')).toEqual([])
  })

  test('changes nothing if it renders the same', async () => {
    cluster.git.own.commit({ 'README.md': 'A typo less' })
    const plan = await run({ mode: 'plan' })
    expect(plan.result.syncPlan).toEqual({ upgrades: [], changes: [], unchecked: [] })
    expect(plan.warnings).toEqual([])
  })

  test.each([
    ['gitops-1.18', 'CHANNEL_UNREACHABLE'],
    ['gitops-9.9', 'CHANNEL_MISSING'],
  ])('with the channel %s fails before any write', async (channel, code) => {
    const done = await run(pin(channel))
    expect(done).toFailWith(code)
    expect(done.writes).toEqual([])
  })

  test('with a newer channel is planned as an upgrade, ahead of the objects', async () => {
    const plan = await run({ ...pin('gitops-1.20'), mode: 'plan' })
    expect(plan.result.syncPlan.upgrades).toEqual([
      expect.objectContaining({ package: 'openshift-gitops-operator', from: '1.19.2', to: '1.20.1' }),
    ])
    const subscription = 'Subscription openshift-gitops-operator/openshift-gitops-operator'
    expect(editsOf(plan, subscription)).toEqual(['-channel: gitops-1.19', '+channel: gitops-1.20'])
    expect(plan.summary).toMatch(/What the sync will change.*not reversible.*1\.19\.2 \| 1\.20\.1.*\+ +channel/s)
    expect(plan.log).toMatch(/What the sync will change\n.*from 1\.19\.2 to 1\.20\.1\. Not reversible/)
  })

  test('lists no change for empty keys, or for what the API server spells in its own way', async () => {
    const web = (cpu, more = {}) => {
      const result = deployment('web', 'quay.io/team/web:1')
      Object.assign(result.spec.template.spec.containers[0], { resources: { requests: { cpu } }, ...more })
      return result
    }
    await cluster.create(web('500m'))
    commitFolders({ 'apps/web': [{ ...web(0.5, { env: null }), metadata: { ...web().metadata, annotations: null } }] })
    commitRoot([application('web', { ignoreDifferences: [{ kind: '*', group: '*', jsonPointers: null }] })])
    expect(predictedBy(await run({ mode: 'plan' }))).toMatchObject({ 'Deployment openshift-gitops/web': 'adopted' })
  })

  test('may bring the catalog of its Subscription', async () => {
    const tracing = operator('tracing', { source: 'own' })
    commitRoot(tracing)
    expect(await run({ mode: 'plan' })).toFailWith('CATALOG_UNAVAILABLE')

    const spec = { sourceType: 'grpc', image: 'quay.io/team/index:1' }
    commitRoot([
      ...tracing,
      object('operators.coreos.com/v1alpha1', 'CatalogSource', 'openshift-marketplace/own', { spec }),
    ])
    expect(await run({ mode: 'plan' })).toSucceed()
  })

  test('fails on a kind only if nothing can bring it', async () => {
    commitRoot([widget])
    const done = await run()
    expect(done).toFailWith('KIND_UNKNOWN')
    expect(done.writes).toEqual([])

    await cluster.olm.addPackage({ name: 'tracing' })
    const foreign = application('crds', { source: { repoURL: 'https://github.com/org/crds.git' } })
    for (const installer of [operator('tracing'), [deployment('installer', 'quay.io/team/installer:1')], [foreign]]) {
      commitRoot([widget, ...installer])
      const plan = await run({ mode: 'plan' })
      expect(plan).toSucceed()
      expect(plan.notices).toContainEqual(expect.stringContaining('does not serve Widget in example.com/v1 yet'))
    }

    commitRoot([widget, widgetCrd])
    expect((await run({ mode: 'plan' })).result.problems.map(({ code, object }) => `${code} ${object}`)).toEqual([
      'SYNC_FORBIDDEN CustomResourceDefinition widgets.example.com',
    ])
  })

  test('fails on a namespace only if nothing can create it', async () => {
    const settings = ['one', 'two'].map((name) => object('v1', 'ConfigMap', `shop/${name}`))
    commitRoot(settings)
    const done = await run()
    expect(done).toFailWith('SYNC_FAILED')
    expect(done.errors).toEqual([expect.stringMatching(/shop\/one.*same for ConfigMap shop\/two.*Namespace shop/s)])
    expect(done.writes).toEqual([])

    const web = deployment('web', 'quay.io/team/web:1')
    commitRoot([{ ...web, metadata: { name: 'web', namespace: 'shop' } }])
    expect(codesOf(await run({ mode: 'plan' }))).toEqual(['SYNC_FAILED'])

    commitRoot([...settings, deployment('installer', 'quay.io/team/installer:1')])
    const doubtful = await run({ mode: 'plan' })
    expect(doubtful).toSucceed()
    expect(doubtful.notices).toContainEqual(expect.stringMatching(/^ConfigMap shop\/one: .*installer may/))

    commitRoot([...settings, object('v1', 'Namespace', 'shop')])
    const whole = await run({ mode: 'plan' })
    expect(whole).toSucceed()
    expect(matching(whole.notices, /namespace/)).toEqual([])
  })

  test('fails on an object without a namespace, unless its Application gives it one', async () => {
    commitFolders({ 'apps/team': [object('v1', 'ConfigMap', 'settings')] })
    commitRoot([application('team')])
    const plan = await run({ mode: 'plan' })
    expect(plan).toFailWith('SYNC_FAILED')
    expect(plan.errors).toEqual([
      expect.stringMatching(/ConfigMap settings: it names no namespace.*cluster-config > team/),
    ])

    commitRoot([
      application('team', { destination: { server: 'https://kubernetes.default.svc', namespace: 'default' } }),
    ])
    expect(predictedBy(await run({ mode: 'plan' }))).toMatchObject({ 'ConfigMap default/settings': 'created' })
  })

  test('that points a catalog at another image is planned as an upgrade of its operators', async () => {
    const catalog = object('operators.coreos.com/v1alpha1', 'CatalogSource', 'openshift-marketplace/redhat-operators', {
      spec: { sourceType: 'grpc', image: 'quay.io/team/index:2' },
    })
    commitRoot([catalog])
    const { upgrades } = (await run({ mode: 'plan' })).result.syncPlan
    const gitops = upgrades.find((upgrade) => upgrade.package === 'openshift-gitops-operator')
    expect([gitops.from, gitops.to]).toEqual(['1.19.2', undefined])
  })

  test("is shown in the pull request's comment, with a child that follows the branch as not checked", async () => {
    commitFolders({ 'apps/team': [note('team')] })
    commitRoot([application('team')])
    expect(await run()).toSucceed()
    const head = cluster.git.own.commit(
      { 'gitops/overlays/public/0.yaml': yamlOf(application('team'), note('proposed')), 'apps/team/all.yaml': '"' },
      'proposal',
    )

    const github = await startGitHubApi(WORKFLOW_TOKEN)
    const plan = await cluster
      .run({
        inputs: { mode: 'plan', 'gitops-revision': head, 'pr-comment': 'true' },
        files: { 'event.json': JSON.stringify({ pull_request: { number: PULL_REQUEST } }) },
        env: { GITHUB_API_URL: github.url, GITHUB_EVENT_NAME: 'pull_request', GITHUB_EVENT_PATH: 'event.json' },
      })
      .finally(github.stop)
    expect(plan).toSucceed()
    expect(github.comments.map(({ body }) => body)).toEqual([
      expect.stringMatching(/What the sync will change.*default\/proposed.*Not checked.*team.*it follows main/s),
    ])
  })

  test('shows no secret, wherever it is, and names what was not checked', async () => {
    const secrets = ['in-a-misspelt-secret', 'in-a-nested-secret', 'in-the-values-of-a-chart']
    const nested = `apiVersion: v1\nkind: Secret\ndata:\n  pin: ${secrets[1]}\n`
    const helm = { valuesObject: { database: { password: secrets[2] } } }
    commitFolders({ 'apps/team': [object('v1', 'Secrets', 'default/typo', { data: { pin: secrets[0] } })] })
    commitRoot([
      application('team'),
      object('v1', 'ConfigMap', 'default/template', { data: { 'secret.yaml': nested } }),
      application('chart', { source: { repoURL: 'https://github.com/org/charts.git', helm } }),
    ])
    const inputs = { mode: 'plan', 'gitops-revision': 'main', 'cluster-outputs-path': '', 'ignore-health': 'team' }
    const plan = await cluster.run({ inputs, secrets })
    expect(plan).toSucceed()
    expect(editsOf(plan, 'Secrets default/typo')).toContain('+pin: (hidden)')
    expect(editsOf(plan, 'ConfigMap default/template')).toContain('+secret.yaml: (hidden)')
    expect(editsOf(plan, 'Application openshift-gitops/chart')).toContain('+password: (hidden)')
    expect(plan.summary).toMatch(/Not checked.*Application openshift-gitops\/chart/s)
  })
})
