import { afterAll, expect, test } from '@jest/globals'
import { spawnSync } from 'node:child_process'
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { COMMIT, sampleResult } from './sample-result.ts'

const SECRET = 'hunter2_*hunter2'
const source = (file) => new URL(`../../../src/${file}`, import.meta.url)
const folder = mkdtempSync(join(tmpdir(), 'publish-'))
afterAll(() => rmSync(folder, { recursive: true }))

/** Publishes in a process of its own, with the runner's files. */
function publish(result, attachments = {}, env = {}) {
  const temp = mkdtempSync(join(folder, 'step-'))
  const names = ['GITHUB_OUTPUT', 'GITHUB_ENV', 'GITHUB_STATE', 'GITHUB_STEP_SUMMARY']
  for (const name of names) writeFileSync(join(temp, name), '')
  const script = `
    import { ActionsLog } from '${source('report/actions-log.ts')}'
    import { publish } from '${source('report/publish.ts')}'
    const [result, attachments, secret] = ${JSON.stringify([result, attachments, SECRET])}
    const log = new ActionsLog()
    log.recordIn(result)
    log.mask(secret)
    log.warning('said twice')
    log.warning('said twice')
    const manifests = attachments.manifests && ((redact) => redact(attachments.manifests))
    await publish(result, { ...attachments, manifests }, { jobSummary: true, prComment: false }, log)`
  const { status, stdout } = spawnSync(process.execPath, ['--input-type=module'], {
    input: script,
    encoding: 'utf8',
    env: {
      GITHUB_ACTIONS: 'true',
      RUNNER_TEMP: temp,
      ...Object.fromEntries(names.map((name) => [name, join(temp, name)])),
      ...env,
    },
  })
  const files = names.map((name) => readFileSync(join(temp, name), 'utf8'))
  const [outputs, exported, state] = files.map((file) =>
    Object.fromEntries([...file.matchAll(/^(.+)<<(.+)\n([^]*?)\n\2$/gm)].map(([, name, , value]) => [name, value])),
  )
  return { status, lines: stdout.trim().split('\n'), outputs, exported, state, summary: files[3] }
}

test('a success sets the outputs, and the post step removes the exported kubeconfig', () => {
  const { status, outputs, exported, state } = publish(sampleResult(), { kubeconfig: `token: ${SECRET}` })
  expect(status).toBe(0)
  expect(outputs).toEqual({
    status: 'succeeded',
    changed: 'true',
    'cluster-name': 'prod-eu',
    'api-url': 'https://api.prod-eu.test',
    overlay: 'public',
    'argocd-url': 'https://argocd.apps.prod-eu.test',
    'sso-status': 'configured',
    'sync-status': 'Synced',
    'health-status': 'Healthy',
    'synced-revision': COMMIT,
    operators: JSON.stringify(sampleResult().operators),
    'result-path': expect.stringContaining(folder),
    'kubeconfig-path': exported.KUBECONFIG,
  })
  expect(JSON.parse(readFileSync(outputs['result-path'], 'utf8'))).toEqual(sampleResult({ warnings: ['said twice'] }))
  expect(readFileSync(exported.KUBECONFIG, 'utf8')).toBe(`token: ${SECRET}`)
  expect(statSync(exported.KUBECONFIG).mode & 0o777).toBe(0o600)

  spawnSync(process.execPath, [source('post.ts').pathname], { env: { STATE_kubeconfig: state.kubeconfig } })
  expect(existsSync(exported.KUBECONFIG)).toBe(false)
})

test('a failure has one annotation per problem, and no secret anywhere', () => {
  const problems = [
    { code: 'API_REJECTED', object: 'Secret a/b', cause: `bad ${SECRET}\n::error::forged`, fix: 'Mend it.' },
    { code: 'TIMEOUT', object: 'the run', cause: 'x'.repeat(9000), fix: 'Wait.' },
  ]
  const attachments = { manifests: `a: ${SECRET}`, diagnostics: { log: Buffer.from(SECRET).toString('base64') } }
  const { status, lines, outputs, summary } = publish(sampleResult({ status: 'failed', problems }), attachments)
  expect(status).toBe(1)
  expect(outputs).toMatchObject({ status: 'failed', 'error-code': 'API_REJECTED' })
  expect(lines).toEqual([
    `::add-mask::${SECRET}`,
    '::warning::said twice',
    "::error title=API_REJECTED::API_REJECTED: Secret a/b: bad ***%0A: :error::forged%0AFix: Mend it.%0AMore: the action's docs/troubleshooting.md#api_rejected",
    expect.stringMatching(/^::error title=TIMEOUT::.{2000,4000}Fix: Wait\./),
    expect.stringMatching(/^Bootstrap failed\. 2 problems\./),
  ])
  const read = (name) => readFileSync(outputs[`${name}-path`], 'utf8')
  expect(read('manifests')).toBe('a: ***')
  expect(JSON.parse(read('diagnostics'))).toEqual({ log: '***' })
  expect(read('result') + summary).not.toContain('hunter2')
})

test.each([
  ['GITHUB_OUTPUT', 'set the outputs'],
  ['GITHUB_STEP_SUMMARY', 'write the job summary'],
  ['RUNNER_TEMP', 'write the result file'],
])('an unusable %s is a warning, and the rest is still reported', (variable, what) => {
  const { status, lines, outputs, summary } = publish(sampleResult(), {}, { [variable]: join(folder, 'no/such') })
  expect(status).toBe(0)
  expect(lines).toContainEqual(expect.stringContaining(`::warning::Could not ${what}`))
  expect(outputs.status).toBe(variable === 'GITHUB_OUTPUT' ? undefined : 'succeeded')
  expect(summary.includes('Bootstrapped')).toBe(variable !== 'GITHUB_STEP_SUMMARY')
})
