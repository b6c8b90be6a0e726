import { beforeAll, describe, expect, test } from '@jest/globals'
import { matching } from '../e2e/baseline.ts'
import { ENGINES, useEngine } from './source-cluster.ts'

/** In the order of their commits. The last of the version 3.0.0 is neither the first nor the last by name. */
const TAGS = 'v1.1.0 v1.2.0 v1.2.5 v1.3 v2.0.0 v2.1.0-rc.1 release-1.x 3.0.0+a 3.0.0+c 3.0.0+b'.split(' ')

describe.each(ENGINES)('a version range under $engine', (traits) => {
  const { cluster, run } = useEngine(traits)
  const isFlux = traits.engine === 'flux'

  async function expectSynced(range, ref, confirmed = true) {
    const done = await run({ 'gitops-revision': range })
    expect(done).toSucceed()
    expect(done.result.source.revision).toBe(range)
    expect(done.result.sync).toMatchObject({ revision: cluster.git.own.head(ref), confirmed })
    return done
  }

  beforeAll(() => {
    for (const [index, tag] of TAGS.entries()) {
      cluster.git.own.commit({ 'version.txt': tag }, 'main', index + 1)
      cluster.git.own.tag(tag)
    }
    cluster.git.own.commit({ 'version.txt': 'a branch' }, '1.x')
  })

  test('that holds no tag stops the run before its first write', async () => {
    const failed = await run({ 'gitops-revision': '^9.1' })
    expect(failed).toFailWith('GIT_REVISION_MISSING')
    expect(failed.errors.join()).toMatch(/no tag that .* finds in that range/)
    expect(failed.writes).toEqual([])
  })

  test.each([
    ['1.*', isFlux ? 'v1.2.5' : 'v1.3'],
    ['>=1.0.0 <1.2.0', 'v1.1.0'],
    ['~1.2', 'v1.2.5'],
    ['>=1.0, <1.3, !=1.2.5', 'v1.2.0'],
    ['>=1.0.0-0 <3.0.0-0', 'v2.1.0-rc.1'],
    ['release-1.x', 'release-1.x'],
  ])('%s is the tag %s', async (range, tag) => {
    expect((await expectSynced(range, tag)).warnings).toEqual([])
  })

  test('follows a new tag, and a second run writes nothing', async () => {
    await expectSynced('^1.1.0 <1.2.0', 'v1.1.0')
    cluster.git.own.tag('v1.1.1', 'v2.0.0')
    await expectSynced('^1.1.0 <1.2.0', 'v1.1.1')
    expect((await expectSynced('^1.1.0 <1.2.0', 'v1.1.1')).writes).toEqual([])
  })

  test('that is also the name of a branch is the branch to Flux, and a range with a warning to Argo CD', async () => {
    const done = await expectSynced('1.x', isFlux ? '1.x' : 'v1.3')
    expect(matching(done.warnings, /as a version range.*refs\/heads\/1\.x/)).toHaveLength(isFlux ? 0 : 1)
    expect((await expectSynced('refs/heads/1.x', '1.x')).warnings).toEqual([])
  })

  test('with equal versions is the latest commit to Flux, and any of them to Argo CD', async () => {
    const done = await run({ 'gitops-revision': '3.x' })
    expect(done).toSucceed()
    const possible = isFlux ? ['3.0.0+b'] : ['3.0.0+a', '3.0.0+b', '3.0.0+c']
    expect(possible.map((tag) => cluster.git.own.head(tag))).toContain(done.result.sync.revision)
    expect(done.result.sync.confirmed).toBe(isFlux)
    expect(matching(done.warnings, /any of the tags 3\.0\.0\+a, 3\.0\.0\+b, 3\.0\.0\+c/)).toHaveLength(isFlux ? 0 : 1)
  })

  test('stays a range when the runner cannot read the repository', async () => {
    cluster.git.own.unreachableFor('runner')
    await expectSynced('2.x', 'v2.0.0', false).finally(() => cluster.git.own.unreachableFor())
  })
})
