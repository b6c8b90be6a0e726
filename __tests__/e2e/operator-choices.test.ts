import { readFileSync } from 'node:fs'
import { beforeAll, describe, expect, test } from '@jest/globals'
import { parseAllDocuments, stringify } from 'yaml'
import { operator } from '../scenarios/argocd-cluster.ts'
import { addFlux } from '../sandbox/controllers/flux/flux.ts'
import { EXTERNAL_SECRETS, GITOPS } from '../sandbox/controllers/olm/packages.ts'
import { useCluster } from '../sandbox/jest.ts'
import { changesOf, matching, ROOT } from './baseline.ts'
import { codesOf, operatorOf, problemOf, withInputs } from './operator-story.ts'

const yamlOf = (objects) => objects.map((object) => stringify(object)).join('---\n')
const diffOf = (run, object) => run.result.changes.find((change) => change.object === object)?.diff
const GITOPS_SUBSCRIPTION = `Subscription ${GITOPS}/${GITOPS}`

describe('choices on a cluster that is not bootstrapped yet', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const run = (inputs) => cluster.run(withInputs(inputs))
  let plain

  beforeAll(async () => {
    await addFlux(cluster)
    const repository = cluster.git.create('org/plain', {
      'public/all.yaml': yamlOf(operator('web-terminal', { channel: 'slow' })),
    })
    plain = { 'gitops-repo': repository.url, 'gitops-source-root': '.', 'operator-channels': 'web-terminal=fast' }
  })

  test.each(['argocd', 'flux'])('show in a dry run under %s, in the objects and on the root', async (engine) => {
    const inputs = { 'operator-channels': 'web-terminal=slow', 'skip-operators': EXTERNAL_SECRETS }
    const dry = await cluster.run({ inputs: { engine, 'dry-run': 'true', ...inputs } })
    expect(dry).toMatchObject({ exitCode: 0, requests: [] })
    const objects = parseAllDocuments(readFileSync(dry.outputs['manifests-path'], 'utf8')).map((one) => one.toJS())
    const root = objects.findLast(({ metadata }) => metadata.name === 'cluster-config')
    expect(JSON.stringify(objects.filter((object) => object !== root))).not.toMatch(/external-secrets|eso-from/)
    expect(objects.find(({ metadata }) => metadata.name === 'web-terminal').spec.channel).toBe('slow')
    const { patches } = root.spec.source?.kustomize ?? root.spec
    expect(patches).toContainEqual({
      target: { group: 'operators.coreos.com', kind: 'Subscription', name: 'web-terminal' },
      patch:
        '# aro-gitops-bootstrap: operator-channels web-terminal=slow\n- op: add\n  path: /spec/channel\n  value: slow\n',
    })
  })

  test.each([{}, { 'dry-run': 'true' }])('are refused for a package that the overlay lacks (%j)', async (inputs) => {
    const refused = await run({ ...inputs, 'operator-channels': 'logging=stable', 'skip-operators': 'webterminal' })
    expect(refused).toMatchObject({ exitCode: 1, writes: [] })
    expect(refused.result.problems).toMatchObject([
      { code: 'INPUT_INVALID', object: 'input operator-channels', cause: expect.stringContaining('to logging') },
      { code: 'INPUT_INVALID', object: 'input skip-operators', fix: expect.stringContaining(', web-terminal.') },
    ])
  })

  test("cannot skip the engine's operator", async () => {
    const refused = await run({ 'skip-operators': GITOPS })
    expect(refused).toMatchObject({ exitCode: 1, writes: [] })
    expect(problemOf(refused, 'INPUT_INVALID').cause).toContain('without which Argo CD cannot run')
  })

  test('are checked against the catalog before the first write', async () => {
    const refused = await run({ 'operator-channels': 'web-terminal=slow' })
    expect([codesOf(refused), refused.writes]).toEqual([['CHANNEL_MISSING'], []])
  })

  test('are refused on a plain folder or a chart, which Argo CD cannot patch', async () => {
    cluster.git.find('org/plain').commit({ 'chart/Chart.yaml': 'apiVersion: v2\nname: chart\nversion: 1.0.0\n' })
    for (const overlay of ['public', 'chart']) {
      const refused = await run({ ...plain, 'gitops-overlay': overlay })
      expect(refused).toMatchObject({ exitCode: 1, writes: [] })
      expect(problemOf(refused, 'INPUT_INVALID').cause).toContain(`${overlay} has no kustomization.yaml`)
    }
  })

  test('are taken on a plain folder by Flux, which builds every folder with Kustomize', async () => {
    const planned = await run({ ...plain, engine: 'flux', mode: 'plan' })
    expect(planned).toSucceed()
    expect(diffOf(planned, 'Subscription web-terminal/web-terminal')).toContain('channel: fast')
  })

  test('leave a hosted cluster of a documented version without patches', async () => {
    const planned = await run({ mode: 'plan' })
    expect(diffOf(planned, GITOPS_SUBSCRIPTION)).toContain('channel: gitops-1.19')
    expect(diffOf(planned, 'Subscription openshift-compliance/compliance-operator')).toContain('HyperShift')
    expect(diffOf(planned, 'Application openshift-gitops/cluster-config')).not.toContain('patches')
  })

  test('include the newest numbered channel where the catalog lacks the pin', async () => {
    const channels = { latest: ['1.102.0'], 'gitops-1.100': ['1.100.0'], 'gitops-1.20': ['1.20.1'] }
    await cluster.olm.addPackage({ ...cluster.olm.packages.get(GITOPS), channels })
    const planned = await run({ mode: 'plan' })
    expect(planned).toSucceed()
    expect(diffOf(planned, GITOPS_SUBSCRIPTION)).toContain('channel: gitops-1.100')
    expect(planned.summary).toContain('the catalog has no gitops-1.19')
    expect(codesOf(await run({ 'operator-channels': 'none' }))).toEqual(['CHANNEL_MISSING'])
  })
})

describe('a new cluster that is newer than the bundled pin', () => {
  const cluster = useCluster({ externalAuth: 'none', version: '4.22.1' })
  const run = (inputs = {}) => cluster.run(withInputs(inputs))

  test('plans the newest numbered channel, unless an input names one', async () => {
    expect(diffOf(await run({ mode: 'plan' }), GITOPS_SUBSCRIPTION)).toContain('channel: gitops-1.20')
    const named = await run({ mode: 'plan', 'operator-channels': `${GITOPS}=gitops-1.18` })
    expect(diffOf(named, GITOPS_SUBSCRIPTION)).toContain('channel: gitops-1.18')
  })

  test('gets it from the start although the catalog needs the pull secret first, and says so', async () => {
    await cluster.olm.setCatalog('redhat-operators', 'needs-pull-secret')
    const first = await run()
    expect(first).toSucceed()
    expect(operatorOf(first, GITOPS)).toMatchObject({ channel: 'gitops-1.20', version: '1.20.1' })
    expect((await cluster.get('Subscription', `${GITOPS}/${GITOPS}`)).metadata.generation).toBe(1)
    expect(first.summary).toContain('gitops-1.19 is documented only up to OpenShift 4.21')
  })

  test('stays there when the catalog gains a channel, and when an input names another package', async () => {
    const gitops = cluster.olm.packages.get(GITOPS)
    await cluster.olm.addPackage({ ...gitops, channels: { ...gitops.channels, 'gitops-1.21': ['1.21.0'] } })
    expect(await run()).toMatchObject({ exitCode: 0, writes: [] })
    const other = await run({ 'operator-channels': 'web-terminal=fast' })
    expect(operatorOf(other, GITOPS).channel).toBe('gitops-1.20')
  })

  test('refuses to take a choice along to a folder that cannot be patched, until it is cleared', async () => {
    const { url } = cluster.git.create('org/plain', { 'public/all.yaml': yamlOf(operator('compliance-operator')) })
    const moved = { 'gitops-repo': url, 'gitops-source-root': '.', mode: 'plan' }
    expect(problemOf(await run(moved), 'INPUT_INVALID').fix).toContain('give operator-channels: none')
    expect(codesOf(await run({ ...moved, 'operator-channels': 'none' }))).not.toContain('INPUT_INVALID')
  })

  test('fails when a patch has missed its Subscription in an overlay that the runner could not render', async () => {
    await cluster.olm.addPackage({ name: 'logging', channels: { stable: ['1.0.0'], next: ['2.0.0'] } })
    const objects = operator('logging')
    objects[2].metadata.name = 'our-logging'
    const folder = 'gitops/overlays/public'
    cluster.git.own.commit({
      [`${folder}/all.yaml`]: yamlOf(objects),
      [`${folder}/kustomization.yaml`]: stringify({
        resources: ['../../base', 'all.yaml'],
        commonAnnotations: { a: 'b' },
      }),
    })
    const inputs = { 'gitops-revision': 'main', 'operator-channels': 'logging=next' }
    const missed = await run(inputs)
    expect(matching(missed.warnings, /only the sync .* can show/)).toHaveLength(1)
    expect(missed.result.problems).toMatchObject([{ code: 'SYNC_FAILED', object: 'Subscription logging/our-logging' }])

    const again = await run(inputs)
    expect(again).toSucceed()
    expect(operatorOf(again, 'logging').channel).toBe('next')
  })

  test('refuses other choices once git owns the root', async () => {
    const annotations = { 'argocd.argoproj.io/tracking-id': `other:argoproj.io/Application:${ROOT}` }
    await cluster.patch('Application', ROOT, { metadata: { annotations } })
    const refused = await run({ 'gitops-revision': 'main', 'skip-operators': 'web-terminal' })
    expect(problemOf(refused, 'ENGINE_CONFLICT').cause).toContain('cannot change its patches')
    expect(refused.writes).toEqual([])
  })
})

describe('a cluster that is not hosted, on a repository of its own', () => {
  const cluster = useCluster({ platform: 'classic' })

  test('is warned of a PLATFORM that only a commit can remove', async () => {
    const config = { env: [{ name: 'PLATFORM', value: 'HyperShift' }] }
    const { url } = cluster.git.create('org/config', {
      'public/all.yaml': yamlOf(operator('compliance-operator', { config })),
    })
    const planned = await cluster.run(withInputs({ mode: 'plan', 'gitops-repo': url, 'gitops-source-root': '.' }))
    expect(planned).toSucceed()
    expect(changesOf(planned)).toContain('Subscription compliance-operator/compliance-operator')
    expect(matching(planned.warnings, /PLATFORM=HyperShift, but this cluster is not hosted/)).toHaveLength(1)
  })
})
