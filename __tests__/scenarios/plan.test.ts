// A plan's second part is a prediction, so each test has the engine sync the commit, and compares.
import { beforeAll, describe, expect, test } from '@jest/globals'
import { stringify } from 'yaml'
import { ARGOCD, ROOT } from '../e2e/baseline.ts'
import { withInputs } from '../e2e/operator-story.ts'
import { editsOf, predictedBy, watchChanges } from '../e2e/sync-plan-story.ts'
import { base64 } from '../sandbox/api/objects.ts'
import { podTemplate } from '../sandbox/controllers/kubelet.ts'
import { useCluster } from '../sandbox/jest.ts'
import { newAgeKey, sopsFile } from '../sandbox/sops.ts'
import { application, deployment, NAMESPACE, note, object, treeOf } from './argocd-cluster.ts'
import { core, layer, useFluxCluster, workload } from './flux-cluster.ts'

const PASSWORDS = ['first-password-of-the-shop', 'second-password-of-the-shop']
const isArgoCds = ({ metadata }) => metadata.annotations?.['argocd.argoproj.io/tracking-id'] !== undefined
const isFluxs = ({ metadata }) => metadata.labels?.['kustomize.toolkit.fluxcd.io/name'] !== undefined
const stream = (objects) => objects.map((one) => stringify(one)).join('---\n')

/** Two versions of an application. Some objects stay as they are, though the server has added to them. */
function shop(name, isNext) {
  const at = (suffix) => `${NAMESPACE}/${name}-${suffix}`
  const workload = (suffix, image, env) => {
    const result = deployment(`${name}-${suffix}`, image)
    Object.assign(result.spec.template.spec.containers[0], { env, resources: { requests: { cpu: '500m' } } })
    return result
  }
  const [level, debug] = [
    { name: 'LEVEL', value: 'info' },
    { name: 'DEBUG', value: 'all' },
  ]
  return [
    object('v1', 'ConfigMap', at('same'), { data: { text: 'one' } }),
    object('v1', 'ConfigMap', at('trimmed'), { data: { kept: 'one', ...(!isNext && { dropped: 'two' }) } }),
    object('v1', 'ConfigMap', at(isNext ? 'new' : 'old'), { data: { text: 'one' } }),
    object('v1', 'Secret', at('rotated'), { stringData: { password: PASSWORDS[Number(isNext)] } }),
    object('v1', 'Secret', at('steady'), { stringData: { password: PASSWORDS[0] } }),
    object('v1', 'Service', at('web'), { spec: { selector: { app: name }, ports: [{ port: 80 }] } }),
    workload('web', `quay.io/team/web:${isNext ? 2 : 1}`, isNext ? [level] : [level, debug]),
    deployment(`${name}-worker`, 'quay.io/team/worker:1'),
  ]
}

const FORMATS = {
  kustomize: (objects) => ({
    'all.yaml': stream(objects),
    'kustomization.yaml': stringify({ resources: ['all.yaml'], labels: [{ pairs: { team: 'shop' } }] }),
  }),
  plain: (objects) => Object.fromEntries(objects.map((one, index) => [`${index}.yaml`, stringify(one)])),
  helm: (objects) => ({
    'Chart.yaml': stringify({ apiVersion: 'v2', name: 'shop', version: '1.0.0' }),
    'values.yaml': stringify({ objects }),
    'templates/all.yaml': '{{- range .Values.objects }}\n---\n{{ toYaml . }}\n{{- end }}\n',
  }),
}

describe('what a plan predicts is what Argo CD changes', () => {
  const cluster = useCluster({ externalAuth: 'none' })

  test.each(Object.keys(FORMATS))('for a %s folder', async (format) => {
    const commit = (isNext, branch) => {
      const files = Object.entries(FORMATS[format](shop(format, isNext)))
      cluster.git.own.commit(
        Object.fromEntries(files.map(([name, text]) => [`${format}/public/${name}`, text])),
        branch,
      )
    }
    const run = (revision, mode) =>
      cluster.run({
        ...withInputs({ mode, 'gitops-revision': revision, 'gitops-source-root': format }),
        tools: ['kustomize', 'helm'],
        secrets: PASSWORDS,
      })
    const id = (kind, suffix) => `${kind} ${NAMESPACE}/${format}-${suffix}`
    commit(false, 'main')
    expect(await run('main', 'apply')).toSucceed()
    await cluster.patch('ConfigMap', `${NAMESPACE}/${format}-same`, { data: { foreign: 'set by hand' } })

    commit(true, format)
    const changes = await watchChanges(cluster, isArgoCds)
    const plan = await run(format, 'plan')
    expect(plan).toSucceed()
    expect(plan.writes).toEqual([])
    expect(plan.result.syncPlan.unchecked).toEqual([])
    expect(editsOf(plan, id('ConfigMap', 'trimmed'))).toEqual(['-dropped: two'])
    expect(editsOf(plan, id('Secret', 'rotated'))).toEqual(['-password: (hidden)', '+password: (hidden, changed)'])
    expect(editsOf(plan, id('Deployment', 'web'))).toEqual([
      '-- name: DEBUG',
      '-value: all',
      '-image: quay.io/team/web:1',
      '+image: quay.io/team/web:2',
    ])

    expect(await run(format, 'apply')).toSucceed()
    const observed = await changes()
    expect(Object.keys(observed)).toHaveLength(4)
    expect(predictedBy(plan)).toEqual({ ...observed, [id('ConfigMap', 'old')]: 'left over' })
  })
})

describe("what a plan predicts for Argo CD's children", () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const { run, commitRoot, commitFolders, textOf } = treeOf(cluster)
  const hook = (name) =>
    object('batch/v1', 'Job', `${NAMESPACE}/${name}`, {
      metadata: { annotations: { 'argocd.argoproj.io/hook': 'Sync' } },
      spec: { template: podTemplate('work', 'quay.io/team/work:1', { labels: { app: name }, restartPolicy: 'Never' }) },
    })
  const ignoring = {
    ignoreDifferences: [{ kind: 'ConfigMap', name: 'tuned', jsonPointers: ['/data/text'] }],
    syncPolicy: { automated: { prune: true, selfHeal: true }, syncOptions: ['RespectIgnoreDifferences=true'] },
  }

  test('is what they prune, adopt and ignore', async () => {
    commitFolders({ 'apps/shop': [note('tuned'), note('gone')], 'apps/idle': [note('idle')] })
    commitRoot([application('shop', ignoring), application('idle')])
    expect(await run()).toSucceed()
    await cluster.patch('ConfigMap', 'default/tuned', { data: { text: 'by hand' } })
    await cluster.create(note('found'))

    // A sync rewrites the last-applied annotation of `tuned`, so that one is judged by its text.
    const isWatched = ({ kind, metadata }) =>
      kind === 'ConfigMap' && metadata.namespace === 'default' && metadata.name !== 'tuned'
    const changes = await watchChanges(cluster, isWatched)
    commitFolders({
      'apps/shop': [note('tuned'), note('found'), hook('migrate')],
      'apps/idle': [note('idle'), hook('idle')],
    })
    const plan = await run({ mode: 'plan' })
    expect(predictedBy(plan)).toEqual({
      'ConfigMap default/gone': 'pruned',
      'ConfigMap default/found': 'adopted',
      [`Job ${NAMESPACE}/migrate`]: 'run',
    })
    expect(plan.outputs.changed).toBe('true')

    const running = cluster.start(withInputs({ 'gitops-revision': 'main' }))
    await cluster.until(() => cluster.peek('Job', `${NAMESPACE}/migrate`))
    expect(await running.done).toSucceed()
    expect(await changes()).toEqual({ 'ConfigMap default/gone': 'pruned', 'ConfigMap default/found': 'changed' })
    expect(textOf('tuned')).toBe('by hand')
    expect(cluster.peek('Job', `${NAMESPACE}/idle`)).toBeUndefined()
  })
})

describe("what a plan predicts under Argo CD's options", () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const { run, commitRoot, commitFolders } = treeOf(cluster)
  const withOptions = (...syncOptions) => ({ syncPolicy: { automated: { prune: true, selfHeal: true }, syncOptions } })
  const settings = (data) => object('v1', 'ConfigMap', 'default/settings', { data })
  const isOurs = ({ kind, metadata: { name, namespace } }) =>
    (kind === 'ConfigMap' && ['default', 'fresh'].includes(namespace) && name !== 'kube-root-ca.crt') ||
    (kind === 'Namespace' && name === 'fresh')

  /** Returns the plan, once the sync has changed just the ConfigMaps and the Namespace that it predicts. */
  async function expectPredicted(count) {
    const changes = await watchChanges(cluster, isOurs)
    const plan = await run({ mode: 'plan' })
    expect(plan).toSucceed()
    const predicted = Object.entries(predictedBy(plan)).filter(([id]) => /^(ConfigMap|Namespace) /.test(id))
    expect(predicted).toHaveLength(count)
    expect(await run()).toSucceed()
    expect(await changes()).toEqual(Object.fromEntries(predicted))
    return plan
  }

  const children = [application('server-side', withOptions('ServerSideApply=true')), application('teams')]
  beforeAll(async () => {
    const finalizers = ['resources-finalizer.argocd.argoproj.io']
    commitFolders({
      'apps/server-side': [settings({ kept: 'one', dropped: 'two' }), note('steady')],
      'apps/teams': [application('leaving', { metadata: { finalizers } }), application('orphaning'), note('team')],
      'apps/leaving': [note('goes-along')],
      'apps/orphaning': [note('stays')],
    })
    commitRoot(children)
    expect(await run()).toSucceed()
  })

  test('ServerSideApply drops the field that has left git, and keeps one of someone else', async () => {
    await cluster.patch('ConfigMap', 'default/settings', { data: { foreign: 'set by hand' } })
    commitFolders({ 'apps/server-side': [settings({ kept: 'one' }), note('steady')] })
    expect(editsOf(await expectPredicted(1), 'ConfigMap default/settings')).toEqual(['-dropped: two'])
    expect(cluster.peek('ConfigMap', 'default/settings').data).toEqual({ kept: 'one', foreign: 'set by hand' })
  })

  test('a pruned child takes its objects with it only if it has the finalizer', async () => {
    commitFolders({ 'apps/teams': [note('team')] })
    expect(predictedBy(await expectPredicted(1))).toEqual({
      [`Application ${NAMESPACE}/leaving`]: 'pruned',
      [`Application ${NAMESPACE}/orphaning`]: 'pruned',
      'ConfigMap default/goes-along': 'pruned',
    })
  })

  test("CreateNamespace brings the destination's namespace", async () => {
    const destination = { server: 'https://kubernetes.default.svc', namespace: 'fresh' }
    commitFolders({ 'apps/fresh': [object('v1', 'ConfigMap', 'first')] })
    commitRoot([
      ...children,
      application('fresh', { destination, ...withOptions('CreateNamespace=false', 'CreateNamespace=true') }),
    ])
    expect(predictedBy(await expectPredicted(2))).toMatchObject({ 'Namespace fresh': 'created' })
  })

  test('the label by which Argo CD tracks is no change', async () => {
    const labelOf = () => cluster.peek('ConfigMap', 'default/team').metadata.labels?.['app.kubernetes.io/instance']
    await cluster.patch('ArgoCD', ARGOCD, { spec: { resourceTrackingMethod: 'annotation+label' } })
    await cluster.until(
      () =>
        cluster.peek('ConfigMap', `${NAMESPACE}/argocd-cm`).data['application.resourceTrackingMethod'] ===
        'annotation+label',
    )
    commitFolders({ 'apps/teams': [note('team', 'two')] })
    expect(await run()).toSucceed()
    expect(labelOf()).toBe('teams')

    commitFolders({ 'apps/teams': [note('team', 'three')] })
    expect(editsOf(await expectPredicted(1), 'ConfigMap default/team')).toEqual(['-text: two', '+text: three'])
  })
})

describe('a commit that Argo CD has read and cannot sync', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const { run, commitRoot } = treeOf(cluster)

  test('is still planned, and judged', async () => {
    expect(await run()).toSucceed()
    const head = commitRoot([object('v1', 'ConfigMap', 'nowhere/settings')])
    const refresh = { annotations: { 'argocd.argoproj.io/refresh': 'normal' } }
    await cluster.patch('Application', ROOT, { metadata: refresh })
    await cluster.until(() => cluster.peek('Application', ROOT).status.sync.revision === head)

    const plan = await run({ mode: 'plan' })
    expect(predictedBy(plan)).toMatchObject({ 'ConfigMap nowhere/settings': 'created' })
    expect(plan.warnings.join()).toMatch(/has already begun. Commit the Namespace nowhere/)
    await cluster.until(() =>
      JSON.stringify(cluster.peek('Application', ROOT).status.operationState ?? {}).includes('nowhere\\" not found'),
    )
  })
})

describe('what a plan predicts is what Flux changes', () => {
  const { cluster, commitTree, expectSynced } = useFluxCluster()
  const ageKey = newAgeKey()
  const inputs = { 'sops-age-key': ageKey }
  const settings = (data) => core('ConfigMap', 'default/settings', { data })
  const once = (text) =>
    core('ConfigMap', 'default/once', {
      metadata: { annotations: { 'kustomize.toolkit.fluxcd.io/ssa': 'IfNotPresent' } },
      data: { text },
    })
  const token = (index) => core('Secret', 'default/token', { data: { token: base64(PASSWORDS[index]) } })
  const sealed = sopsFile(core('Secret', 'default/sealed', { stringData: { password: PASSWORDS[0] } }), ageKey)
  const steady = [sealed, workload('steady', 'quay.io/team/web:1'), layer('shop', { prune: true })]

  beforeAll(async () => {
    const objects = [...steady, settings({ kept: 'one', dropped: 'two' }), once('one'), token(0), note('old')]
    await expectSynced(commitTree(objects, { shop: [note('gone'), note('stays')] }), inputs)
  })

  test('in the root and in a layer, but for what is encrypted', async () => {
    const changes = await watchChanges(cluster, (live) => isFluxs(live) && live.metadata.namespace === 'default')
    const objects = [...steady, settings({ kept: 'one' }), once('two'), token(1)]
    const head = commitTree(objects, { shop: [note('new'), note('stays')] })
    const plan = await cluster.run({
      inputs: { ...inputs, engine: 'flux', 'gitops-revision': 'main', mode: 'plan' },
      secrets: [...PASSWORDS, 'ENC[AES256_GCM'],
    })
    expect(plan).toSucceed()
    expect(editsOf(plan, 'ConfigMap default/settings')).toEqual(['-dropped: two'])
    expect(plan.result.syncPlan.unchecked).toEqual([
      { object: 'Secret default/sealed', reason: expect.stringContaining('encrypted') },
    ])

    await expectSynced(head, inputs)
    const observed = await changes()
    expect(Object.keys(observed)).toHaveLength(4)
    expect(predictedBy(plan)).toEqual({ ...observed, 'ConfigMap default/old': 'left over' })
  })
})
