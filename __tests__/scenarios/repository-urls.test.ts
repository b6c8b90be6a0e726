import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { matching, ROOT } from '../e2e/baseline.ts'
import { problemOf } from '../e2e/operator-story.ts'
import { certificateFor } from '../sandbox/api/pki.ts'
import { startGitHost } from '../sandbox/git/https-server.ts'
import { ENGINES, operatorFiles, useEngine } from './source-cluster.ts'

describe.each(ENGINES)('the URL of a repository under $engine', (traits) => {
  const { cluster, run: runWith } = useEngine(traits)
  let repo, certificates, azure, gitlab, short

  const run = (host, inputs) =>
    runWith({
      'gitops-repo-token': host.token,
      'gitops-repo-ca': host.ca,
      'gitops-source-root': 'overlays',
      ...inputs,
    })

  async function expectNewCommitSynced(host, inputs) {
    const commit = repo.commit({ 'note.txt': repo.head() })
    const done = await run(host, inputs)
    expect(done).toSucceed()
    expect(done.result.sync.revision).toBe(commit)
    return done
  }

  beforeAll(async () => {
    repo = cluster.git.create('org/config', operatorFiles(traits, 'overlays/public'))
    certificates = { ca: cluster.ca, ...certificateFor('git', ['127.0.0.1']) }
    azure = await startGitHost(repo.path, { certificates, name: 'org/My%20Project%20(EU)/_git/[config]' })
    gitlab = await startGitHost(repo.path, { certificates, redirects: true })
    short = gitlab.url.replace(/\.git$/, '')
    cluster.secrets.push(azure.token, gitlab.token)
  })
  afterAll(() => Promise.all([azure.stop(), gitlab.stop()]))

  test('may have spaces and brackets, and is the same with %20', async () => {
    const encoded = azure.url.replace(/\.git$/, '')
    const done = await expectNewCommitSynced(azure, { 'gitops-repo': encoded.replaceAll('%20', ' ') })
    expect(done.result).toMatchObject({ source: { repo: encoded }, sync: { confirmed: true } })
    expect((await run(azure, { 'gitops-repo': encoded })).writes).toEqual([])
  })

  if (traits.engine === 'flux') {
    test('that redirects works, and gets a notice with the right one', async () => {
      const done = await expectNewCommitSynced(gitlab, { 'gitops-repo': short })
      expect(matching(done.notices, /redirects/)).toEqual([expect.stringContaining(`gitops-repo to ${gitlab.url}`)])
      const corrected = await expectNewCommitSynced(gitlab, { 'gitops-repo': gitlab.url })
      expect(matching(corrected.notices, /redirects/)).toEqual([])
    })
    return
  }

  const ourSecret = () =>
    cluster.peekAll('Secret', traits.namespace).find(({ data }) => atob(data?.url ?? '').startsWith(short))
  const spellSecret = (url) =>
    cluster.patch('Secret', `${traits.namespace}/${ourSecret().metadata.name}`, { data: { url: btoa(url) } })

  test('that redirects is named before the first write, with the right one', async () => {
    const failed = await run(gitlab, { 'gitops-repo': short })
    expect(failed.writes).toEqual([])
    expect(problemOf(failed, 'GIT_REDIRECTED').fix).toBe(`Set gitops-repo to ${gitlab.url}`)
  })

  test('that redirects fails in Argo CD if the runner cannot see that, and works once it is corrected', async () => {
    // Without the CA the runner cannot read the host. Argo CD has it from this first run.
    await expectNewCommitSynced(azure, { 'gitops-repo': azure.url })
    expect(await run(gitlab, { 'gitops-repo': short, 'gitops-repo-ca': '', wait: 'false' })).toSucceed()
    const conditions = () => cluster.peek('Application', ROOT).status.conditions ?? []
    await cluster.until(() => conditions().some(({ message }) => /status code: 301/.test(message)))
    await expectNewCommitSynced(gitlab, { 'gitops-repo': gitlab.url })
    expect(atob(ourSecret().data.url)).toBe(gitlab.url)
  })

  test('that has begun to redirect gets a warning, since Argo CD has synced from it', async () => {
    const moving = await startGitHost(repo.path, { certificates })
    const inputs = { 'gitops-repo': moving.url.replace(/\.git$/, '') }
    try {
      await expectNewCommitSynced(moving, inputs)
      moving.redirects = true
      const planned = await run(moving, { ...inputs, mode: 'plan' })
      expect(planned).toSucceed()
      expect(matching(planned.warnings, /follows no redirect/)).toEqual([expect.stringContaining(moving.url)])
    } finally {
      await moving.stop()
    }
  })

  test('is corrected in the Secret by a run without the credential, and is no drift there until then', async () => {
    await expectNewCommitSynced(gitlab, { 'gitops-repo': gitlab.url })
    await spellSecret(short)
    const verified = await run(gitlab, { 'gitops-repo': gitlab.url, mode: 'verify' })
    expect(verified).toSucceed()
    expect(matching(verified.notices, /^Secret .* an earlier release/)).toHaveLength(1)

    const done = await run(gitlab, { 'gitops-repo': gitlab.url, 'gitops-repo-token': '' })
    expect(done).toSucceed()
    expect(done.writes).toEqual([`patch secrets ${traits.namespace}/${ourSecret().metadata.name}`])
    expect(ourSecret().data).toMatchObject({ url: btoa(gitlab.url), password: btoa(gitlab.token) })
  })
})
