import { beforeAll, describe, expect, test } from '@jest/globals'
import { stringify } from 'yaml'
import { application, note, operator } from '../scenarios/argocd-cluster.ts'
import { addFlux } from '../sandbox/controllers/flux/flux.ts'
import { smallestFiles } from '../sandbox/git/example.ts'
import { useCluster } from '../sandbox/jest.ts'
import { ARGOCD, GITOPS, matching } from './baseline.ts'
import { phasesOf, withInputs } from './operator-story.ts'
import { editsOf } from './sync-plan-story.ts'
import { createdBy, teamRepositories, yamlOf } from './team-repository.ts'

const BOOTSTRAP = 'https://github.com/org/aro-gitops-bootstrap.git//gitops/bootstrap?ref=v1'
const OLDER = {
  target: { name: 'openshift-gitops-operator', kind: 'Subscription' },
  patch: '- {op: replace, path: /spec/channel, value: gitops-1.18}',
}

describe('a repository that pins an older channel, without overlays-path', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const { create, runOn } = teamRepositories(cluster)
  const kustomization = { resources: [BOOTSTRAP, 'theirs.yaml'], patches: [OLDER] }
  let repository, first

  beforeAll(async () => {
    await cluster.olm.addPackage({ name: 'theirs' })
    repository = create({
      'clusters/prod/kustomization.yaml': stringify(kustomization),
      'clusters/prod/theirs.yaml': yamlOf(...operator('theirs')),
    })
    first = await runOn(repository)
  })

  test('gets its own operators on its own channels, and no others', async () => {
    expect(first).toSucceed()
    expect(phasesOf(first)).toEqual({ 'openshift-gitops-operator': 'Succeeded', theirs: 'Succeeded' })
    expect(createdBy(first)).toContain('Subscription theirs/theirs')
    expect(await cluster.list('Subscription')).toHaveLength(2)
    expect(cluster.olm.runningVersion('openshift-gitops-operator')).toBe('1.18.3')
    expect(matching(first.warnings, /git/i)).toEqual([])
  })

  test.each(['apply', 'plan', 'verify'])('is not fetched again in mode %s', async (mode) => {
    const again = await runOn(repository, { mode })
    expect(again).toSucceed()
    expect(again.writes).toEqual([])
    expect([first, again].map(({ log }) => log.includes('Fetching commit'))).toEqual([true, false])
  })

  test('may use helmCharts once the printed command has allowed them', async () => {
    const helmCharts = [{ name: 'demo', releaseName: 'demo' }]
    repository.commit(
      {
        'clusters/prod/kustomization.yaml': stringify({ ...kustomization, helmCharts }),
        'clusters/prod/charts/demo/Chart.yaml': 'apiVersion: v2\nname: demo\nversion: 1.0.0\n',
        'clusters/prod/charts/demo/values.yaml': '{}',
        'clusters/prod/charts/demo/templates/a.yaml': yamlOf(note('from-the-chart')),
      },
      'charts',
    )
    const plan = () => runOn(repository, { mode: 'plan', 'gitops-revision': 'charts' })
    const refused = await plan()
    expect(refused).toFailWith('SYNC_PATH_INVALID')

    const [, command, patch] = /oc (patch .*) '(.*)'/.exec(refused.errors[0])
    await cluster.kubectl([...command.split(' '), patch])
    await cluster.until(
      () => cluster.peek('ConfigMap', `${ARGOCD.split('/')[0]}/argocd-cm`).data['kustomize.buildOptions'],
    )
    const allowed = await plan()
    expect(allowed).toSucceed()
    expect(allowed.result.changes).toContainEqual(
      expect.objectContaining({ object: 'ConfigMap default/from-the-chart' }),
    )

    // A chart can make Helm print its environment, so this Helm does just that.
    const helm = `#!/bin/sh
      [ "$1" = version ] && echo v3.19.0 && exit
      echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: seen, namespace: default}, data: {names: $(env | cut -d= -f1 | tr '\\n' ' ')}}"`
    const options = { tools: ['kustomize'], programs: { helm } }
    const seen = await runOn(repository, { mode: 'plan', 'gitops-revision': 'charts' }, options)
    const diff = editsOf(seen, 'ConfigMap default/seen').join()
    expect(diff).toContain('HELM_CACHE_HOME')
    expect(diff).not.toMatch(/INPUT_|GIT_|GITHUB_/)
  })

  test("gets git's channel back, not the bundled one, after the engine's Subscription was deleted", async () => {
    cluster.argo.pause()
    await cluster.remove('Subscription', GITOPS)
    const plan = await runOn(repository, { mode: 'plan' })
    expect(plan.log).toContain('Fetching commit')
    expect(plan.log).not.toContain('gitops-1.19')
  })
})

describe('a runner with git alone', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const { create, runOn } = teamRepositories(cluster)
  const base = BOOTSTRAP.replace('bootstrap?', 'base?')
  let repository, first

  beforeAll(async () => {
    repository = create({
      'clusters/prod/kustomization.yaml': stringify({ resources: [base] }),
      'clusters/empty/kustomization.yaml': 'namePrefix: none-\nresources: []',
    })
    first = await runOn(repository, {}, { tools: [] })
  })

  test('installs only the operator of Argo CD, and checks those that git brings', () => {
    expect(first).toSucceed()
    expect(matching(createdBy(first), /^Subscription/)).toEqual([`Subscription ${GITOPS}`])
    expect(phasesOf(first)).toMatchObject({ 'web-terminal': 'Succeeded', 'compliance-operator': 'Succeeded' })
    expect(first.summary).toContain('was not rendered')
  })

  test('does not call a path without objects a success, nor advise to delete the operators', async () => {
    const failed = await runOn(repository, { 'gitops-overlay': 'empty' }, { tools: [] })
    expect(failed).toFailWith('SYNC_PATH_INVALID')
    expect(failed.errors[0]).toContain('renders no objects')
    expect(matching(failed.warnings, /Delete them/)).toEqual([])
  })
})

describe('Flux and a runner with git alone', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const { create, runOn } = teamRepositories(cluster)

  test('connects the External Secrets that the sync brings, in the same run', async () => {
    await addFlux(cluster)
    const base = BOOTSTRAP.replace('bootstrap?', 'flux/base?')
    const repository = create({ 'clusters/prod/kustomization.yaml': stringify({ resources: [base] }) })
    const run = () => runOn(repository, { engine: 'flux', 'cluster-outputs-path': 'outputs.json' }, { tools: [] })
    const first = await run()
    expect(first).toSucceed()
    expect(createdBy(first)).toContain('ClusterSecretStore customer-key-vault')
    expect((await run()).writes).toEqual([])
  })
})

describe("an app of apps with the engine's operator in a child", () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const { run } = teamRepositories(cluster)

  test("starts on that child's channel, is not told to delete it, and leaves a refused object to the sync", async () => {
    const files = Object.values(smallestFiles()).filter((text) => !text.includes('kind: Kustomization'))
    const manifests = files
      .join('---\n')
      .replace('1.19', '1.18')
      .replaceAll(/^ +namespace: .*\n/gm, '')
    const destination = { server: 'https://kubernetes.default.svc', namespace: 'openshift-gitops-operator' }
    const misspelt = { ...note('misspelt'), date: {} }
    const done = await run((repoURL) => ({
      'clusters/prod/a.yaml': yamlOf(application('gitops', { source: { repoURL }, destination }), misspelt),
      'apps/gitops/a.yaml': manifests,
    }))
    expect(done).toSucceed()
    expect(cluster.olm.runningVersion('openshift-gitops-operator')).toBe('1.18.3')
    expect(matching([...done.warnings, ...done.notices], /git does not list/i)).toEqual([])
    expect(done.result.changes).toContainEqual({
      object: 'ConfigMap default/misspelt',
      action: 'skipped',
      note: 'left to the sync',
    })
  })
})

describe('overlays-path', () => {
  const cluster = useCluster()
  const { run } = teamRepositories(cluster)
  const plan = (files, inputs = {}) =>
    cluster.run({
      ...withInputs({ mode: 'plan', 'overlays-path': 'overlays', ...inputs }),
      files,
      tools: ['kustomize'],
    })
  const overlay = (fields) => ({
    'overlays/public/kustomization.yaml': stringify(fields),
    'overlays/public/a.yaml': yamlOf(note('extra')),
  })
  const base = BOOTSTRAP.replace('bootstrap?', 'base?')

  test.each([
    ['changes a channel', { resources: [base], patches: [OLDER] }, GITOPS],
    ['leaves operators out', { resources: [BOOTSTRAP] }, 'openshift-operators/web-terminal'],
  ])('is refused without gitops-repo if it %s', async (_, fields, undone) => {
    const refused = await plan(overlay(fields))
    expect(refused).toFailWith('INPUT_INVALID')
    expect(refused.errors[0]).toContain(`Subscription ${undone}`)
    expect(refused.errors[0]).toContain('operator-channels and skip-operators')
  })

  test('is refused without gitops-repo if the action has no overlay of its name', async () => {
    const files = { 'overlays/prod/kustomization.yaml': stringify({ resources: [base] }) }
    const refused = await plan(files, { 'gitops-overlay': 'prod' })
    expect(refused).toFailWith('INPUT_INVALID')
    expect(refused.errors[0]).toMatch(/has no gitops.overlays.prod.*Give the gitops-repo/s)
  })

  test('is taken without gitops-repo if it only adds', async () => {
    const added = await plan(overlay({ resources: [base, 'a.yaml'] }))
    expect(added).toSucceed()
    expect(createdBy(added)).toContain('ConfigMap default/extra')
  })

  test('adds its objects to those of git, but does not outrank them', async () => {
    const inGit = smallestFiles()
    inGit['overlays/public/subscription.yaml'] = inGit['overlays/public/subscription.yaml'].replace('1.19', '1.18')
    const inputs = {
      mode: 'plan',
      'overlays-path': 'overlays',
      'gitops-source-root': 'overlays',
      'gitops-overlay': 'public',
    }
    const done = await run(inGit, inputs, { files: overlay({ resources: [BOOTSTRAP, 'a.yaml'] }) })
    expect(done).toSucceed()
    expect(createdBy(done)).toContain('ConfigMap default/extra')
    expect(done.result.changes.find(({ object }) => object === `Subscription ${GITOPS}`).diff).toContain('gitops-1.18')
  })
})

describe("a later release of the action's own", () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const verify = () => cluster.run(withInputs({ mode: 'verify' }))

  test('is drift only if it renders something else', async () => {
    const { own } = cluster.git
    const path = 'gitops/operators/web-terminal/subscription.yaml'
    const bundled = own.read(path)
    const release = (files) => {
      own.commit(files)
      own.tag('v1')
    }
    expect(await cluster.run(withInputs())).toSucceed()
    release({ 'README.md': 'A typo less' })
    const same = await verify()
    expect(same).toSucceed()
    expect(same.notices.join()).toContain('renders the same')

    release({ [path]: bundled.replace('metadata:', 'metadata:\n  labels: {older: release}') })
    expect(await cluster.run(withInputs())).toSucceed()
    release({ [path]: bundled })
    expect(await verify()).toFailWith('DRIFT')
  })
})
