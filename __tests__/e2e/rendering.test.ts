import { once } from 'node:events'
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from '@jest/globals'
import { stringify } from 'yaml'
import { application, note, object } from '../scenarios/argocd-cluster.ts'
import { layer, source } from '../scenarios/flux-cluster.ts'
import { addFlux } from '../sandbox/controllers/flux/flux.ts'
import { output } from '../sandbox/execute.ts'
import { startGitHost } from '../sandbox/git/https-server.ts'
import { useCluster } from '../sandbox/jest.ts'
import { scratch, tool } from '../sandbox/run-folder.ts'
import { matching } from './baseline.ts'
import { predictedBy } from './sync-plan-story.ts'
import { createdBy, teamRepositories, yamlOf } from './team-repository.ts'

const PLAN = { mode: 'plan' }
const PASSWORD = 'a-password-in-the-repository'
const CHART = 'apiVersion: v2\nname: demo\nversion: 1.0.0\n'
const WITH_CHARTS = 'helmGlobals: {chartHome: charts}\nhelmCharts: [{name: demo, releaseName: demo}]'

const inProd = (files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`clusters/prod/${name}`, text]))
const notesOf = (run) => matching(createdBy(run), /^ConfigMap default\//).map((name) => name.split('/')[1])
const subscriptionsOf = (run) => matching(createdBy(run), /^Subscription/).map((name) => name.split('/')[1])
const child = (url, name, source = {}, more = {}) => application(name, { source: { repoURL: url, ...source }, ...more })

describe('what Argo CD will sync', () => {
  const cluster = useCluster()
  const { run, create, runOn } = teamRepositories(cluster)

  test('a Kustomize folder is rendered with its remote base, and only its operators are installed', async () => {
    const base = 'https://github.com/org/aro-gitops-bootstrap.git//gitops/bootstrap?ref=v1'
    const kustomization = stringify({
      resources: [base],
      configMapGenerator: [{ name: 'made', namespace: 'default', files: ['a.conf'] }],
    })
    const plan = await run(inProd({ 'kustomization.yaml': kustomization, 'a.conf': 'a=b' }), PLAN)
    expect(plan).toSucceed()
    expect(subscriptionsOf(plan)).toEqual(['openshift-gitops-operator'])
    expect(notesOf(plan)).toEqual([expect.stringMatching(/^made-\w{10}$/)])
    expect(matching(plan.notices, /Git does not list/)).toEqual([])
    expect(matching(readdirSync(plan.temp), /render/)).toEqual([])
  })

  test('a plain folder needs git alone, and gets the operator that it lacks', async () => {
    const files = {
      'a.yaml': yamlOf(note('a')),
      'b.json': JSON.stringify(note('b')),
      'values.yaml': 'replicas: 2',
      'skipped.yaml': `# +argocd:skip-file-rendering\n${yamlOf(note('skipped'))}`,
      'below/c.yaml': yamlOf(note('c')),
    }
    const plan = await run(inProd(files), PLAN, { tools: [] })
    expect(plan).toSucceed()
    expect(notesOf(plan).sort()).toEqual(['a', 'b'])
    expect(subscriptionsOf(plan)).toEqual(['openshift-gitops-operator'])
    expect(plan.notices.join()).toContain('Git does not list the operator of Argo CD, so the action adds it')
  })

  test("a chart is rendered with the root's name and the cluster's APIs", async () => {
    const has = (api) => `{{ .Capabilities.APIVersions.Has "${api}" }}`
    const name = `{{ .Release.Name }}-{{ .Values.tier }}-${has('operators.coreos.com/v1alpha1/Subscription')}-${has('none/v1')}`
    const template = `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  namespace: default\n  name: ${name}`
    const plan = await run(
      inProd({ 'Chart.yaml': CHART, 'values.yaml': 'tier: gold', 'templates/a.yaml': template }),
      PLAN,
    )
    expect(plan).toSucceed()
    expect(notesOf(plan)).toEqual(['cluster-config-gold-true-false'])
  })

  test("a chart's dependency has the version in Chart.lock", async () => {
    const folder = scratch('charts')
    const helm = (...args) => output(tool('helm'), args, { cwd: folder, env: { HOME: folder } })
    const server = createServer(({ url }, response) => response.end(readFileSync(join(folder, url))))
    await once(server.listen(0, '127.0.0.1'), 'listening')
    const repository = `http://127.0.0.1:${server.address().port}`
    async function publish(version) {
      mkdirSync(join(folder, 'part/templates'), { recursive: true })
      writeFileSync(join(folder, 'part/Chart.yaml'), stringify({ apiVersion: 'v2', name: 'part', version }))
      writeFileSync(join(folder, 'part/templates/a.yaml'), yamlOf(note(`of-${version}`)))
      await helm('package', 'part')
      await helm('repo', 'index', '.', '--url', repository)
    }
    const chart = `${CHART}${stringify({ dependencies: [{ name: 'part', version: '^1.0.0', repository }] })}`
    try {
      await publish('1.0.0')
      mkdirSync(join(folder, 'demo'))
      writeFileSync(join(folder, 'demo/Chart.yaml'), chart)
      await helm('dependency', 'update', 'demo')
      await publish('1.4.0')
      const lock = readFileSync(join(folder, 'demo/Chart.lock'), 'utf8')
      expect(notesOf(await run(inProd({ 'Chart.yaml': chart, 'Chart.lock': lock }), PLAN))).toEqual(['of-1.0.0'])
      expect(notesOf(await run(inProd({ 'Chart.yaml': chart }), PLAN))).toEqual(['of-1.4.0'])
    } finally {
      server.close().closeAllConnections()
    }
  })

  test.each([
    ['is in one', { clusters: { submodule: '1'.repeat(40) } }, 'its path is in a submodule'],
    ['holds one', inProd({ 'a.yaml': yamlOf(note('a')), vendor: { submodule: '1'.repeat(40) } }), 'holds a submodule'],
    [
      'builds on one',
      { ...inProd({ 'kustomization.yaml': 'resources: [../../vendor/base]' }), vendor: { submodule: '1'.repeat(40) } },
      'it reads vendor',
    ],
  ])('submodules are not fetched, so a path that %s is left to the sync', async (_, files, reason) => {
    const plan = await run(files, PLAN)
    expect(plan).toSucceed()
    expect(matching(plan.notices, /was not rendered/)).toEqual([expect.stringContaining(reason)])
  })

  test("the repository's root is a path like any other", async () => {
    const plan = await run(
      { 'a.yaml': yamlOf(note('top')) },
      { ...PLAN, 'gitops-source-root': '.', 'gitops-overlay': '.' },
    )
    expect(plan).toSucceed()
    expect(notesOf(plan)).toEqual(['top'])
  })

  test('a remote base on the same host gets the credential', async () => {
    const repository = create({
      'base/kustomization.yaml': 'resources: [a.yaml]',
      'base/a.yaml': yamlOf(note('private')),
    })
    const host = await startGitHost(repository.path)
    repository.commit(inProd({ 'kustomization.yaml': `resources: ['${host.url}//base?ref=main']` }))
    const inputs = { ...PLAN, 'gitops-repo-token': host.token, 'gitops-repo-ca': host.ca }
    const plan = await runOn(host, inputs, { secrets: [host.token] }).finally(() => host.stop())
    expect(plan).toSucceed()
    expect(notesOf(plan)).toEqual(['private'])
  })

  test('what follows an earlier wave, and every child, is left to the sync', async () => {
    const inWave = (name, wave) => ({
      ...object('v1', 'LimitRange', `default/${name}`, {
        metadata: { annotations: { 'argocd.argoproj.io/sync-wave': wave } },
      }),
    })
    const files = (url) => ({
      ...inProd({ 'a.yaml': yamlOf(inWave('first', '-1'), inWave('second', '0'), child(url, 'team')) }),
      'apps/team/a.yaml': yamlOf(note('of-the-child')),
    })
    const plan = await run(files, PLAN)
    expect(plan).toSucceed()
    expect(matching(createdBy(plan), /LimitRange|team|child/)).toEqual(['LimitRange default/first'])
  })

  test('a hook with generateName and a repeated key pass, as they do in Argo CD', async () => {
    const hook =
      'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  generateName: hook-\n  namespace: default\n  annotations: {argocd.argoproj.io/hook: PostSync}'
    const plan = await run(inProd({ 'hook.yaml': hook, 'a.yaml': `${yamlOf(note('a'))}kind: ConfigMap\n` }), PLAN)
    expect(plan).toSucceed()
    expect(notesOf(plan)).toEqual(['a'])
  })

  test("a commit cannot build a folder of the runner, or read the runner's variables through Helm", async () => {
    const files = { 'private/kustomization.yaml': 'resources: [a.yaml]', 'private/a.yaml': yamlOf(note('private')) }
    const folder = await run(inProd({ 'kustomization.yaml': 'resources: [../../../../../workspace/private]' }), PLAN, {
      files,
    })
    expect(folder.notices.join()).toContain('may read files outside the repository')
    expect(notesOf(folder)).toEqual([])

    const helm = { releaseName: '{{ env "HOME" }}' }
    const chart = await run(
      (url) => ({ ...inProd({ 'a.yaml': yamlOf(child(url, 'chart', { helm })) }), 'apps/chart/Chart.yaml': CHART }),
      PLAN,
    )
    expect(chart.log).toContain('its release name is a template')
  })

  test('a renderer that hangs is ended after half the timeout, and the plan goes on without it', async () => {
    const options = { tools: [], programs: { kustomize: '#!/bin/sh\nsleep 600\n' } }
    const plan = await run(inProd({ 'kustomization.yaml': 'namePrefix: a-' }), { ...PLAN, timeout: '20s' }, options)
    expect(plan).toSucceed()
    expect(plan.notices.join()).toContain('fetching and rendering took more than 10 s')
  })

  test('a channel from the inputs is checked for a root that cannot be rendered', async () => {
    const inputs = { ...PLAN, 'operator-channels': 'openshift-gitops-operator=gitops-9' }
    const refused = await run(inProd({ 'kustomization.yaml': 'namePrefix: a-' }), inputs, { tools: [] })
    expect(refused).toFailWith('CHANNEL_MISSING')
  })

  const brokenPatch = {
    resources: ['a.yaml'],
    patches: [{ patch: `kind: Secret\nstringData: {password: ${PASSWORD}}` }],
  }
  test.each([
    [
      'a missing path',
      { 'envs/prod/kustomization.yaml': '', 'envs/dev/kustomization.yaml': '', 'clusters/x/a.yaml': '' },
      /the path is not in the repository.*revision: envs\/prod, clusters\/x, envs\/dev\./s,
    ],
    [
      'a folder with only a README',
      { ...inProd({ 'README.md': 'Soon' }), 'apps/a.yaml': '' },
      /renders no objects.*: apps\./s,
    ],
    [
      'a missing resource',
      inProd({ 'kustomization.yaml': 'resources: [gone.yaml]' }),
      /clusters\/prod\/gone.yaml: no such file/,
    ],
    [
      'a broken patch',
      inProd({ 'kustomization.yaml': stringify(brokenPatch), 'a.yaml': yamlOf(note('a')) }),
      /unable to parse SM/,
    ],
    [
      'a manifest that is no YAML',
      inProd({ 'a.yaml': `${yamlOf(note('a'))}stringData: "${PASSWORD}` }),
      /a.yaml: line \d+ is not valid/,
    ],
    [
      'a broken template',
      inProd({ 'Chart.yaml': CHART, 'templates/a.yaml': `{{ ${PASSWORD}` }),
      /parse error at \(demo\/templates\/a.yaml:1\)/,
    ],
    [
      'helmCharts',
      inProd({ 'kustomization.yaml': WITH_CHARTS }),
      /has helmCharts.*--enable-helm.*kustomizeBuildOptions/s,
    ],
    [
      'a file outside its folder',
      { ...inProd({ 'kustomization.yaml': 'resources: [../a.yaml]' }), 'clusters/a.yaml': yamlOf(note('a')) },
      /outside its folder.*LoadRestrictionsNone/s,
    ],
    [
      "a child's missing path",
      (url) => ({
        ...inProd({ 'a.yaml': yamlOf(child(url, 'team')) }),
        'apps/team/a.yaml': yamlOf(child(url, 'gone')),
      }),
      /Application openshift-gitops\/gone.*apps\/gone.*cluster-config > team/s,
    ],
  ])('%s stops the run before its first write', async (_, files, told) => {
    const failed = await run(files, {}, { secrets: [PASSWORD] })
    expect(failed).toFailWith('SYNC_PATH_INVALID')
    expect(failed.errors).toEqual([expect.stringMatching(told)])
    expect(failed.writes).toEqual([])
  })

  test('children are rendered with their own settings and revision, and those that cannot be are named', async () => {
    const repository = create(undefined)
    const { url } = repository
    const children = [
      child(url, 'deep', { directory: { recurse: true, exclude: '*broken*' } }),
      child(url, 'chart', { helm: { valueFiles: ['/values/prod.yaml'], parameters: [{ name: 'b.c', value: 'x,y' }] } }),
      child(url, 'patched', { kustomize: { images: ['a=b:1'], namespace: 'default' } }),
      child(url, 'later', { targetRevision: 'next' }),
      child(url, 'loop', { path: 'clusters/prod' }),
      child(url, 'by-hand', {}, { syncPolicy: {} }),
      child(url, 'ignored'),
      child(url, 'plugin', { path: 'apps/deep', plugin: { name: 'vault' } }),
      child(url, 'charts'),
      child('https://github.com/team/other.git', 'elsewhere'),
    ]
    repository.commit({
      ...inProd({ 'a.yaml': yamlOf(...children) }),
      'apps/deep/below/broken.yaml': `${yamlOf(note('a'))}"`,
      'apps/deep/below/a.yaml': yamlOf(child('https://github.com/team/other.git', 'found-below')),
      'apps/chart/Chart.yaml': CHART,
      'apps/chart/templates/a.yaml': '# {{ .Values.a.b }} {{ .Values.b.c }}',
      'values/prod.yaml': 'a: {b: 1}',
      'apps/patched/kustomization.yaml': 'resources: [a.yaml]',
      'apps/patched/a.yaml': yamlOf(note('patched')),
      'apps/charts/kustomization.yaml': WITH_CHARTS,
    })
    repository.commit({ 'apps/later/a.yaml': yamlOf(note('later')) }, 'next')

    const plan = await runOn(repository, { ...PLAN, 'ignore-health': 'ignored' })
    expect(plan).toSucceed()
    expect(matching(plan.warnings, /cannot sync/)).toEqual([expect.stringContaining('openshift-gitops/ignored')])
    const [line] = matching(plan.log.split('\n'), /^Not rendered/)
    expect(line.match(/(?<=openshift-gitops\/)[\w-]+/g)).toEqual([
      'charts',
      'elsewhere',
      'found-below',
      'ignored',
      'plugin',
    ])
  })

  test.each([
    [
      'kustomize',
      inProd({ 'kustomization.yaml': 'namePrefix: a-' }),
      [],
      /none of kustomize, kubectl and oc is on PATH/,
    ],
    ['helm', inProd({ 'Chart.yaml': CHART }), ['kustomize'], /helm is not on PATH/],
    [
      'a route to a remote base',
      inProd({ 'kustomization.yaml': "resources: ['https://example.com/a/b//c']" }),
      ['kustomize'],
      /kustomize cannot build it/,
    ],
  ])(
    'without %s, a plan says what went unchecked, and has only the operator of Argo CD',
    async (_, files, tools, reason) => {
      const plan = await run(files, PLAN, { tools })
      expect(plan).toSucceed()
      expect(subscriptionsOf(plan)).toEqual(['openshift-gitops-operator'])
      expect(matching(plan.notices, /was not rendered.*Only the operator of Argo CD/)).toEqual([
        expect.stringMatching(reason),
      ])
    },
  )

  test('a dry run fetches nothing, and says so', async () => {
    const dry = await run(inProd({ 'a.yaml': yamlOf(note('a')) }), { 'dry-run': 'true' })
    expect(dry).toSucceed()
    const manifests = readFileSync(dry.outputs['manifests-path'], 'utf8')
    expect(manifests).toContain('# A dry run does not read gitops-repo')
    expect(manifests.match(/^kind: Subscription/gm)).toHaveLength(1)
    expect(dry.log).not.toContain('Fetching')
  })
})

describe('what Flux will sync', () => {
  const cluster = useCluster()
  const { run, create, runOn } = teamRepositories(cluster)
  const FLUX = { ...PLAN, engine: 'flux' }
  beforeAll(() => addFlux(cluster))

  test('a plain folder is read to any depth, with its kustomizations and without what is ignored', async () => {
    const files = {
      'a.yaml': yamlOf(note('a')),
      'deep/er/b.yml': yamlOf(note('b')),
      'built/kustomization.yaml': 'namePrefix: built-\nresources: [c.yaml, ../../../shared/d.yaml]',
      'built/c.yaml': yamlOf(note('c')),
      'built/unlisted.yaml': yamlOf(note('unlisted')),
      '.sops.yaml': 'creation_rules: []',
      'docs/values.yaml': 'replicas: 2',
    }
    const plan = await run({ ...inProd(files), '.sourceignore': 'docs/', 'shared/d.yaml': yamlOf(note('d')) }, FLUX)
    expect(plan).toSucceed()
    expect(notesOf(plan).sort()).toEqual(['a', 'b', 'built-c', 'built-d'])
    expect(subscriptionsOf(plan)).toEqual(['flux-operator'])
  })

  test.each([
    [
      'a file that was not fetched',
      { configMapGenerator: [{ name: 'a', files: ['../../scripts/run.sh'] }] },
      /scripts/,
    ],
    [
      'a Secret that is named after ciphertext',
      { secretGenerator: [{ name: 'a', literals: ['a=ENC[AES256_GCM,data:x]'] }] },
      /SOPS/,
    ],
  ])('%s is left to Flux', async (_, kustomization, reason) => {
    const plan = await run(
      { ...inProd({ 'kustomization.yaml': stringify(kustomization) }), 'scripts/run.sh': 'true' },
      FLUX,
    )
    expect(plan).toSucceed()
    expect(matching(plan.notices, /was not rendered/)).toEqual([expect.stringMatching(reason)])
  })

  test("a layer's version range is read by Flux's rules, which skip a tag of two parts", async () => {
    const repository = create(undefined)
    for (const tag of ['v1.2.5', 'v1.3']) {
      repository.commit({ 'layers/shop/a.yaml': yamlOf(note(`of-${tag}`)) })
      repository.tag(tag)
    }
    const releases = source('GitRepository', 'flux-system/releases', { url: repository.url, ref: { semver: '1.*' } })
    const shop = layer('shop', { sourceRef: { kind: 'GitRepository', name: 'releases' } })
    repository.commit(inProd({ 'a.yaml': yamlOf(releases, shop) }))
    const planned = Object.keys(predictedBy(await runOn(repository, FLUX)))
    expect(matching(planned, /^ConfigMap/)).toEqual(['ConfigMap default/of-v1.2.5'])
  })

  test('a commit cannot bring a file of the runner into the plan', async () => {
    const generator = { name: 'stolen', namespace: 'default', files: [`copy=${cluster.kubeconfigPath}`] }
    const plan = await run(inProd({ 'kustomization.yaml': stringify({ configMapGenerator: [generator] }) }), FLUX)
    expect(plan).toSucceed()
    expect(notesOf(plan)).toEqual([])
    expect(plan.notices.join()).toContain('clusters/prod/kustomization.yaml may read files outside the repository')
  })

  test.each([
    ['helmCharts', inProd({ 'kustomization.yaml': WITH_CHARTS }), /Flux never builds.*HelmRelease/s],
    [
      'YAML that is no manifest',
      inProd({ 'values.yaml': 'replicas: 2' }),
      /values.yaml: document 1 needs a string for apiVersion/,
    ],
    [
      "a layer's missing path",
      inProd({ 'a.yaml': yamlOf(layer('gone')) }),
      /Kustomization flux-system\/gone.*layers\/gone/,
    ],
  ])('%s stops the run before its first write', async (_, files, told) => {
    const failed = await run(files, { engine: 'flux' })
    expect(failed).toFailWith('SYNC_PATH_INVALID')
    expect(failed.errors).toEqual([expect.stringMatching(told)])
    expect(failed.writes).toEqual([])
  })
})
