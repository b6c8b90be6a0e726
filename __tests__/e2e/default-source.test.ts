import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { OWN_REPOSITORY } from '../sandbox/git-host.ts'
import { startGitHost } from '../sandbox/git/https-server.ts'
import { generateSshKey } from '../sandbox/git/sshd.ts'
import { ENGINES, useEngine } from '../scenarios/source-cluster.ts'
import { problemOf } from './operator-story.ts'

describe.each(ENGINES)('a run without gitops-repo under $engine', (traits) => {
  const { cluster, run } = useEngine(traits)
  let enterprise, privateKey

  const onEnterprise = (inputs) =>
    run({ 'gitops-repo-ca': enterprise.ca, ...inputs }, { env: { GITHUB_SERVER_URL: new URL(enterprise.url).origin } })

  beforeAll(async () => {
    enterprise = await startGitHost(cluster.git.own.path)
    ;({ privateKey } = generateSshKey(join(cluster.folder, 'deploy-key')))
    cluster.secrets.push(privateKey.split('\n')[3])
  })
  afterAll(() => enterprise.stop())

  test("does not pair an SSH key with the action's HTTPS URL", async () => {
    const refused = await run({ 'gitops-repo-ssh-key': privateKey })
    expect(refused.result.problems).toMatchObject([
      { code: 'INPUT_INVALID', object: 'input gitops-repo', cause: expect.stringContaining('an SSH key cannot open') },
    ])
    expect(refused.writes).toEqual([])
  })

  test('says so in a dry run, which cannot know what the cluster syncs', async () => {
    const printed = await run({ 'gitops-repo-ssh-key': privateKey, 'dry-run': 'true' })
    expect(printed).toSucceed()
    expect(printed.log).toContain('# A first run would stop at input gitops-repo')
  })

  test('on a GitHub Enterprise server that lacks the action asks for it, with values that work', async () => {
    const refused = await onEnterprise()
    expect(refused.writes).toEqual([])
    const { cause, fix } = problemOf(refused, 'GIT_ACCESS_DENIED')
    expect(cause).toMatch(/gitops-repo is not given.*GitHub Enterprise/)
    expect(refused.errors.join()).toContain("More: the action's docs/")

    const [, repo, revision] = /that is (\S+) with gitops-revision (\w+)/.exec(fix)
    expect(repo).toBe(`https://github.com/${OWN_REPOSITORY}.git`)
    expect(await onEnterprise({ 'gitops-repo': repo, 'gitops-revision': revision, mode: 'plan' })).toSucceed()
  })
})
