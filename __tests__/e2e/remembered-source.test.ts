import { beforeAll, describe, expect, test } from '@jest/globals'
import { nightlyInputs } from '../sandbox/verify-role.ts'
import { ENGINES, operatorFiles, useEngine } from '../scenarios/source-cluster.ts'
import { changesOf, matching } from './baseline.ts'

const THEIRS = { repo: 'https://github.com/team/config.git', revision: 'trial', path: 'clusters/edge' }
const NAMING_THEIRS = {
  'gitops-repo': 'team/config',
  'gitops-revision': 'trial',
  'gitops-source-root': 'clusters',
  'gitops-overlay': 'edge',
}

describe.each(ENGINES)('under $engine', (traits) => {
  const { engine, namespace, tree, rootKinds } = traits
  const METADATA = `${namespace}/aro-platform-metadata`
  const rootObjects = (kinds = rootKinds) => kinds.map((kind) => `${kind} ${namespace}/cluster-config`)

  describe("a cluster on a repository of the user's", () => {
    const { cluster, run, removeRoot } = useEngine(traits)
    const forget = () => cluster.patch('ConfigMap', METADATA, { metadata: { annotations: null } })

    beforeAll(async () => {
      cluster.git.create('team/config', operatorFiles(traits, THEIRS.path)).commit({ 'note.txt': 'trial' }, 'trial')
      expect(await run(NAMING_THEIRS)).toSucceed()
    })

    const deletions = rootKinds.length > 1 ? [rootKinds, ...rootKinds.map((kind) => [kind])] : [rootKinds]
    test.each(deletions.map((kinds) => [kinds]))('gets its source back after the deletion of %j', async (kinds) => {
      await removeRoot(kinds)
      const restored = await run()
      expect(restored).toSucceed()
      expect(restored.result).toMatchObject({ source: THEIRS, sync: { confirmed: true } })
      expect(changesOf(restored)).toEqual(rootObjects(kinds))
    })

    test('is warned of by a verify whose inputs do not name its revision', async () => {
      const nightly = await nightlyInputs(cluster)
      const unnamed = await run({ ...nightly, ...NAMING_THEIRS, 'gitops-revision': '' })
      expect(unnamed).toSucceed()
      expect(matching(unnamed.warnings, /left on the revision trial/)).toHaveLength(1)
      expect(matching((await run({ ...nightly, ...NAMING_THEIRS })).warnings, /revision/)).toEqual([])
    })

    test('without a record passes verify with a notice, and gets one from an apply that writes nothing else', async () => {
      await forget()
      const { data } = await cluster.get('ConfigMap', METADATA)
      const verified = await run({ ...NAMING_THEIRS, mode: 'verify' })
      expect(verified).toSucceed()
      expect(matching(verified.notices, /does not record the source/)).toHaveLength(1)

      expect((await run()).writes).toEqual([`patch configmaps ${METADATA}`])
      const recorded = await cluster.get('ConfigMap', METADATA)
      expect(recorded.data).toEqual(data)
      expect(Object.values(recorded.metadata.annotations).sort()).toEqual(Object.values(THEIRS).sort())
    })

    test('has its drift named once, at the root', async () => {
      const verified = await run({ 'gitops-revision': 'main', mode: 'verify' })
      expect(verified.result.problems).toMatchObject([{ code: 'DRIFT', object: rootObjects()[0] }])
    })

    test('that syncs over SSH is not given a token', async () => {
      const repo = 'git@github.com:team/config.git'
      await cluster.patch('ConfigMap', METADATA, { metadata: { annotations: { 'aro-gitops-bootstrap/repo': repo } } })
      await removeRoot()
      const refused = await run({ 'gitops-repo-token': 'made-up-token' })
      expect(refused.errors.join()).toContain(`the cluster syncs ${repo}, which only an SSH key can open`)
      expect(refused.writes).toEqual([])
      expect(await run(NAMING_THEIRS)).toSucceed()
    })

    if (engine === 'argocd') {
      test('has no token from the URL of its root copied into the record', async () => {
        const token = 'made-up-token-in-the-url'
        const repoURL = THEIRS.repo.replace('//', `//robot:${token}@`)
        await cluster.patch('Application', `${namespace}/cluster-config`, { spec: { source: { repoURL } } })
        await forget()
        expect(await run({ wait: 'false' }, { secrets: [token] })).toSucceed()
        const { annotations } = (await cluster.get('ConfigMap', METADATA)).metadata
        expect(annotations['aro-gitops-bootstrap/repo']).toBe(THEIRS.repo)
      })
    } else {
      test('is not restored from a record that the remaining half of the root contradicts', async () => {
        await cluster.patch('GitRepository', `${namespace}/cluster-config`, { spec: { ref: { branch: 'main' } } })
        await removeRoot(['Kustomization'])
        const refused = await run()
        expect(refused).toFailWith('INPUT_INVALID')
        expect(refused.writes).toEqual([])
      })
    }

    test('with neither a root nor a record is told that it would move', async () => {
      expect(await run(NAMING_THEIRS)).toSucceed()
      await forget()
      await removeRoot()
      const planned = await run({ mode: 'plan' })
      expect(matching(planned.warnings, /no source is recorded.*give gitops-repo/)).toHaveLength(1)
    })
  })

  describe("a private cluster on the action's repository", () => {
    const { run, removeRoot } = useEngine(traits)
    const overlayOf = ({ result }) => result.source.path.replace(`${tree}/overlays/`, '')

    beforeAll(async () => expect(await run({ 'api-visibility': 'private' })).toSucceed())

    test('keeps its overlay through a run without outputs', async () => {
      const done = await run()
      expect(done).toSucceed()
      expect([overlayOf(done), done.result.overlay]).toEqual(['private', 'private'])
      expect([...done.writes, ...done.warnings]).toEqual([])
    })

    test('has that overlay of overlays-path rendered by such a run', async () => {
      const files = {
        'overlays/public/kustomization.yaml': 'resources: []',
        'overlays/private/kustomization.yaml': 'resources: []',
      }
      const plan = await run({ mode: 'plan', 'overlays-path': 'overlays' }, { files, tools: ['kustomize'] })
      expect(plan).toSucceed()
      expect(plan.log).toMatch(/Rendering with kustomize build \S+overlays\/private/)
    })

    test('gets that overlay back after its root is deleted', async () => {
      await removeRoot()
      const restored = await run()
      expect(restored).toSucceed()
      expect(overlayOf(restored)).toBe('private')
    })

    test('moves when the run is told another visibility', async () => {
      expect(overlayOf(await run({ 'api-visibility': 'public', mode: 'plan' }))).toBe('public')
    })
  })
})
