// The engines honour the patches that `operator-channels` and `skip-operators` put on the root.
import { beforeAll, describe, expect, test } from '@jest/globals'
import { matching } from '../e2e/baseline.ts'
import { follow, operatorOf, phasesOf } from '../e2e/operator-story.ts'
import { addFlux } from '../sandbox/controllers/flux/flux.ts'
import { EXTERNAL_SECRETS } from '../sandbox/controllers/olm/packages.ts'
import { useCluster } from '../sandbox/jest.ts'
import { nightlyInputs } from '../sandbox/verify-role.ts'

const COMPLIANCE = 'openshift-compliance/compliance-operator'
const WEB_TERMINAL = 'openshift-operators/web-terminal'
const THEIR_PATCH = {
  target: { kind: 'Namespace', name: 'openshift-compliance' },
  patch: '[{"op": "add", "path": "/metadata/labels/team", "value": "security"}]',
}
const ENGINES = [
  {
    engine: 'argocd',
    root: ['Application', 'openshift-gitops/cluster-config'],
    patchesIn: (spec) => spec.source.kustomize?.patches,
    specWith: (patches) => ({ source: { kustomize: { patches } } }),
  },
  {
    engine: 'flux',
    root: ['Kustomization', 'flux-system/cluster-config'],
    patchesIn: (spec) => spec.patches,
    specWith: (patches) => ({ patches }),
  },
]

describe.each(ENGINES)('a cluster that is not hosted, with choices, under $engine', (engineTraits) => {
  const { engine, root, patchesIn, specWith } = engineTraits
  const cluster = useCluster({ platform: 'classic' })
  const run = (inputs = {}) =>
    cluster.run({ inputs: { engine, 'cluster-outputs-path': '', ...inputs }, tools: ['kustomize'] })
  const rootSpec = async () => (await cluster.get(...root)).spec
  const specOf = async (id) => (await cluster.get('Subscription', id))?.spec

  beforeAll(async () => {
    if (engine === 'flux') await addFlux(cluster)
    const compliance = cluster.olm.packages.get('compliance-operator')
    const channels = { stable: ['1.8.2'], '1.10': ['1.7.0'], next: ['1.9.0'] }
    await cluster.olm.addPackage({ ...compliance, channels })
  })

  test('gets the chosen channel from the start, nothing of a skipped operator, and no PLATFORM', async () => {
    const inputs = { 'operator-channels': 'compliance-operator=1.10', 'skip-operators': EXTERNAL_SECRETS }
    const first = await run(inputs)
    expect(first).toSucceed()
    expect(first.warnings).toEqual([])
    expect(first.outputs['sync-status']).toBe('Synced')
    expect(operatorOf(first, 'compliance-operator')).toMatchObject({ channel: '1.10', version: '1.7.0' })
    expect((await specOf(COMPLIANCE)).config).toEqual({ nodeSelector: { 'node-role.kubernetes.io/worker': '' } })
    expect(await cluster.get('Namespace', 'external-secrets-operator')).toBeUndefined()
    expect((await run(inputs)).writes).toEqual([])
  })

  test('keeps them in a run that is not told, and verify reports others as drift', async () => {
    expect(await run()).toMatchObject({ exitCode: 0, writes: [] })
    const nightly = await nightlyInputs(cluster)
    expect(await run(nightly)).toSucceed()
    const drifted = await run({ ...nightly, 'operator-channels': 'compliance-operator=next' })
    expect(drifted).toFailWith('DRIFT')
    expect(drifted.errors).toEqual([
      expect.stringContaining('lacks the choice operator-channels compliance-operator=next'),
    ])
  })

  test("moves to another channel at the same commit, and keeps a user's patch", async () => {
    await cluster.patch(...root, { spec: specWith([...patchesIn(await rootSpec()), THEIR_PATCH]) })
    const moved = await run({ 'operator-channels': 'compliance-operator=next' })
    expect(moved).toSucceed()
    expect(operatorOf(moved, 'compliance-operator')).toMatchObject({ channel: 'next', version: '1.9.0' })
    expect(matching(moved.writes, /subscriptions/)).toEqual([])
    expect(patchesIn(await rootSpec())).toContainEqual(THEIR_PATCH)
    expect((await cluster.get('Namespace', 'openshift-compliance')).metadata.labels.team).toBe('security')
  })

  test('says what remains of an operator that is skipped later, which stays away once it is uninstalled', async () => {
    const skipped = await run({ 'skip-operators': `${EXTERNAL_SECRETS}, web-terminal` })
    expect(skipped).toSucceed()
    expect(skipped.warnings).toEqual([])
    expect(phasesOf(skipped)).not.toHaveProperty('web-terminal')
    const [notice] = matching(skipped.notices, /web-terminal is skipped/)
    expect(notice).toContain(`What remains: Subscription ${WEB_TERMINAL}, ClusterServiceVersion`)

    await follow(cluster, { fix: / (operator: oc .*)/.exec(notice)[1] })
    const after = await run()
    expect(after).toMatchObject({ exitCode: 0, writes: [] })
    expect(matching(after.notices, /is skipped/)).toEqual([])
    expect(await specOf(WEB_TERMINAL)).toBeUndefined()
  })

  test('gets its choices back with a deleted root', async () => {
    const ours = patchesIn(await rootSpec()).filter(({ patch }) => patch !== THEIR_PATCH.patch)
    await cluster.remove(...root)
    await cluster.until(() => !cluster.peek(...root))
    expect(await run()).toSucceed()
    expect(patchesIn(await rootSpec())).toEqual(ours)
    expect(await specOf(WEB_TERMINAL)).toBeUndefined()
  })

  test('gets the skipped operators with none', async () => {
    const restored = await run({ 'skip-operators': 'none' })
    expect(restored).toSucceed()
    expect(phasesOf(restored)).toMatchObject({ 'web-terminal': 'Succeeded', [EXTERNAL_SECRETS]: 'Succeeded' })
    expect((await specOf(COMPLIANCE)).channel).toBe('next')
  })
})

describe.each(ENGINES)('a cluster of an earlier release, under $engine', ({ engine, root, patchesIn, specWith }) => {
  const cluster = useCluster({ externalAuth: 'none' })
  const run = (inputs = {}) => cluster.run({ inputs: { engine, 'cluster-outputs-path': '', ...inputs } })
  const rootSpec = async () => (await cluster.get(...root)).spec
  let earlier

  beforeAll(async () => {
    if (engine === 'flux') await addFlux(cluster)
    const terminal = cluster.olm.packages.get('web-terminal')
    await cluster.olm.addPackage({ ...terminal, channels: { fast: ['1.15.0'], slow: ['1.14.0'] } })
    const path = 'gitops/operators/web-terminal/subscription.yaml'
    earlier = cluster.git.own.commit({ [path]: cluster.git.own.read(path).replace('fast', 'slow') }, 'earlier')
    expect(await run({ 'gitops-revision': earlier })).toSucceed()
  })

  test('stays on its channel when the release moves a pin, and is told', async () => {
    const upgraded = await run()
    expect(upgraded).toSucceed()
    expect(upgraded.outputs['synced-revision']).toBe(cluster.git.own.head('v1'))
    expect(operatorOf(upgraded, 'web-terminal')).toMatchObject({ channel: 'slow', version: '1.14.0' })
    expect(upgraded.notices).toContainEqual(
      expect.stringContaining('web-terminal stays on channel slow, although git has fast'),
    )
    expect((await run()).writes).toEqual([])
  })

  test('loses the patch, and no more, on a commit that has that channel', async () => {
    const back = await run({ 'gitops-revision': earlier })
    expect(operatorOf(back, 'web-terminal')).toMatchObject({ channel: 'slow', version: '1.14.0' })
    expect(patchesIn(await rootSpec())).toBeUndefined()
    expect((await rootSpec()).source?.kustomize).toBeUndefined()
  })

  test("stays on it too where a user's patch keeps the runner from rendering", async () => {
    await cluster.patch(...root, { spec: specWith([THEIR_PATCH]) })
    const upgraded = await run()
    expect(upgraded.notices).toContainEqual(expect.stringContaining('was not rendered'))
    expect(operatorOf(upgraded, 'web-terminal')).toMatchObject({ channel: 'slow', version: '1.14.0' })
  })

  test('follows git with none, even after someone else has edited the list', async () => {
    const [theirs, ...ours] = patchesIn(await rootSpec())
    expect(theirs).toEqual(THEIR_PATCH)
    await cluster.patch(...root, { spec: specWith(ours) })

    const followed = await run({ 'operator-channels': 'none' })
    expect(followed).toSucceed()
    expect(operatorOf(followed, 'web-terminal')).toMatchObject({ channel: 'fast', version: '1.15.0' })
    expect(patchesIn(await rootSpec())).toBeUndefined()
    expect((await rootSpec()).source?.kustomize).toBeUndefined()
    expect((await run({ 'operator-channels': 'none' })).writes).toEqual([])
  })
})
