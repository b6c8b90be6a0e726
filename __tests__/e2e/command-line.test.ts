import { readFileSync } from 'node:fs'
import { beforeAll, describe, expect, test } from '@jest/globals'
import { parse, parseAllDocuments } from 'yaml'
import { INPUT_NAMES } from '../../src/inputs/names.ts'
import { useAzure } from '../sandbox/azure/jest.ts'
import { runCommandLine, VERSION } from '../sandbox/command-line.ts'
import { useCluster } from '../sandbox/jest.ts'
import { PROJECT } from '../sandbox/run-folder.ts'

const FLAGS = '--cluster-outputs-path outputs.json --pull-secret-path pull-secret.json --timeout 90s'
const QUESTION = /Type yes: /
const ESCAPE = '\u001b'

function laptopOf(cluster) {
  beforeAll(() => cluster.git.own.tag(`v${VERSION}`))
  return (line, { files = {}, ...options } = {}) =>
    runCommandLine(cluster, line, {
      files: {
        '.kube/config': cluster.kubeconfig(),
        'outputs.json': cluster.outputs(),
        'pull-secret.json': cluster.pullSecret,
        ...files,
      },
      ...options,
    })
}

describe('the command line', () => {
  const cluster = useCluster()
  const run = laptopOf(cluster)

  test.each([
    ['', 2],
    ['--help', 0],
    [`apply ${FLAGS} --dry-run --help`, 0],
  ])('"%s" prints the help, exits with %d and asks the cluster nothing', async (args, exitCode) => {
    const help = await run(`$CLI ${args}`)
    expect(help).toMatchObject({ exitCode, requests: [] })
    expect(help.stdout).toMatch(/^Usage: aro-gitops-bootstrap <verb>/)
  })

  test('has a flag for each input but those of a workflow, and takes secrets only as files', async () => {
    const { stdout } = await run('$CLI --help')
    const flags = stdout.match(/(?<=^ {2}--)[\w-]+/gm)
    expect(INPUT_NAMES.filter((name) => !flags.includes(name) && !flags.includes(`${name}-path`))).toEqual([
      ...['mode', 'dry-run', 'job-summary', 'pr-comment', 'github-token', 'export-kubeconfig', 'azure-client-id'],
    ])
    expect(INPUT_NAMES.filter((name) => !flags.includes(name) && flags.includes(`${name}-path`))).toEqual([
      ...['cluster-outputs', 'kubeconfig', 'pull-secret', 'gitops-repo-token', 'gitops-repo-ssh-key'],
      ...['gitops-repo-app-private-key', 'sops-age-key'],
    ])
    expect(stdout.replace(/\s+/g, ' ')).toContain(parse(readFileSync('action.yml', 'utf8')).inputs.timeout.description)
  })

  test.each([
    ['apply --dry-run', 'Give the mode as the verb'],
    ['apply --gitops-revison main', 'Did you mean --gitops-revision?'],
    ['apply --timeout', 'argument missing'],
    ['apply --timeout 45', 'input timeout: it has no unit'],
    ['apply --gitops-repo-token "$SECRET"', 'set ARO_GITOPS_GITOPS_REPO_TOKEN'],
    ['apply --kubeconfig="$SECRET"', 'Give --kubeconfig-path'],
    ['apply --gitops-repo-token-path "$SECRET"', 'the file does not exist'],
    ['apply --api-proxy-url "http://me:$SECRET@127.0.0.1:1"', 'Set ARO_GITOPS_API_PROXY_URL'],
    ['apply --pull-secret-path <(false)', 'the file is empty'],
    ['apply --kubeconfig-path "$UNSET"', '--kubeconfig-path is empty'],
    ['apply --kube-context=', '--kube-context is empty'],
    ['apply "$SECRET"', 'Give one verb'],
    ['aply', 'The verbs are: plan, apply, verify, dry-run'],
  ])('%s is bad usage', async (args, message) => {
    const refused = await run(`$CLI ${args}`, { env: { SECRET: cluster.token } })
    expect(refused).toMatchObject({ exitCode: 2, stdout: '', requests: [] })
    expect(refused.stderr).toContain(message)
  })

  test.each([
    ['ARO_GITOPS_DRY_RUN', 'ARO_GITOPS_DRY_RUN is set, but there is no such flag'],
    ['ARO_GITOPS_ENGIN', 'Did you mean ARO_GITOPS_ENGINE?'],
  ])('the variable %s is not passed over', async (name, message) => {
    const refused = await run(`${name}=true $CLI apply ${FLAGS}`)
    expect(refused).toMatchObject({ exitCode: 2, requests: [], stderr: expect.stringContaining(message) })
  })

  test("a variable can name a secret's file", async () => {
    const refused = await run(`ARO_GITOPS_SOPS_AGE_KEY_PATH=empty $CLI apply ${FLAGS}`, { files: { empty: '' } })
    expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('the file is empty') })
  })

  test.each([
    'cat outputs.json | $CLI apply --cluster-outputs-path /dev/stdin 2>log',
    `$CLI apply ${FLAGS} 2>log`,
    'cat outputs.json | $CLI apply --cluster-outputs-path /dev/stdin >log',
  ])('at a terminal, a redirection does not get round the question: %s', async (line) => {
    const refused = await run(`${line}; code=$?; cat log; exit $code`, { typed: [] })
    expect(refused).toMatchObject({ exitCode: 2, requests: [], stdout: expect.stringContaining('or give --yes') })
  })

  test('like kubectl, it leaves ~/.kube/config alone while KUBECONFIG is set', async () => {
    const refused = await run(`KUBECONFIG=misspelt $CLI apply --yes ${FLAGS}`)
    expect(refused).toMatchObject({ exitCode: 1, requests: [] })
    expect(refused.stderr).toContain('KUBECONFIG names a file that does not exist')
  })

  test.each(['', 'KUBECONFIG=.kube/config'])(
    'without az login, --cluster-id alone does not fall to the current context: %s',
    async (variable) => {
      const refused = await run(`${variable} $CLI apply --yes --cluster-id ${cluster.facts.cluster_id}`)
      expect(refused).toMatchObject({ exitCode: 1, requests: [], stderr: expect.stringContaining('--api-url') })
    },
  )

  test('output that cannot be written is a failure, but a reader that has had enough is none', async () => {
    const full = await run(`$CLI dry-run ${FLAGS} > /dev/full`)
    expect(full).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('ENOSPC') })
    expect((await run(`set -o pipefail; $CLI dry-run ${FLAGS} | true`)).exitCode).toBe(0)
  })

  test('a signal ends it while it waits for a pipe', async () => {
    // Opening the pipe blocks the shell until the command has opened it too.
    const line = 'mkfifo pipe; $CLI apply --pull-secret-path pipe & exec 3>pipe; kill -TERM $!; exec 3>&-; wait $!'
    expect(await run(line)).toMatchObject({ exitCode: 143, requests: [] })
  })

  test('dry-run prints nothing but manifests on standard output, and a repeated flag is a list', async () => {
    const dry = await run(`$CLI dry-run ${FLAGS} --skip-operators web-terminal --skip-operators compliance-operator`)
    expect(dry).toMatchObject({ exitCode: 0, requests: [] })
    const objects = parseAllDocuments(dry.stdout).map((document) => document.toJS())
    expect(
      objects
        .filter(({ kind }) => kind === 'Subscription')
        .map(({ spec }) => spec.name)
        .sort(),
    ).toEqual(['openshift-external-secrets-operator', 'openshift-gitops-operator'])
    expect(dry.stderr).not.toContain('apiVersion')
  })

  test('plan takes a pipe and the environment, which a flag beats, and prints the result with --json', async () => {
    const env = {
      ARO_GITOPS_PULL_SECRET: cluster.pullSecret,
      ARO_GITOPS_GITOPS_OVERLAY: 'nonesuch',
      GITHUB_WORKSPACE: '/nowhere',
    }
    const plan = await run('$CLI plan --json --cluster-outputs-path <(cat outputs.json) --gitops-overlay private', {
      env,
    })
    expect(plan).toMatchObject({ exitCode: 0, writes: [] })
    expect(JSON.parse(plan.stdout)).toMatchObject({ schemaVersion: 1, mode: 'plan', changed: true, overlay: 'private' })
    expect(plan.stderr).toMatch(/^Connect\n {2}Reached /m)
    expect([ESCAPE, '\r', '::'].filter((text) => plan.stderr.includes(text))).toEqual([])
  })

  test('verify of a new cluster fails with 1, its cause and a file of diagnostics', async () => {
    const failed = await run(`$CLI verify ${FLAGS}`)
    expect(failed).toMatchObject({ exitCode: 1, stdout: '', writes: [] })
    expect(failed.stderr).toContain(`/blob/v${VERSION}/docs/troubleshooting.md#drift`)
    expect(JSON.parse(readFileSync(/^Diagnostics: (.*)/m.exec(failed.stderr)[1], 'utf8'))).toHaveProperty('objects')
  })

  test.each([
    ['no', 'no\n'],
    ['only Enter', '\n'],
    ['Ctrl-C', '\u0003'],
    ['Ctrl-D', '\u0004'],
  ])('at a terminal, apply shows the cluster and the plan, and writes nothing after %s', async (_, answer) => {
    const declined = await run(`exec $CLI apply ${FLAGS}`, { typed: [[QUESTION, answer]] })
    expect(declined).toMatchObject({ exitCode: 1, writes: [] })
    expect(declined.stdout).toMatch(
      /web-terminal: would be created[^]*Cluster: sandbox at https:\/\/127[^]*Not applied/,
    )
  })

  test('after yes it bootstraps, with progress that redraws its line', async () => {
    const done = await run(`$CLI apply ${FLAGS}`, { typed: [[QUESTION, 'yes\n']] })
    expect(done.stdout).toMatch(/Type yes: [^]*Bootstrapped\./)
    expect(done.stdout).toContain(`${ESCAPE}[2K`)
    expect(done.exitCode).toBe(0)
    expect((await cluster.get('Application', 'openshift-gitops/cluster-config')).spec.source).toMatchObject({
      repoURL: cluster.git.own.url,
      targetRevision: cluster.git.own.head(`v${VERSION}`),
    })
  })

  test("the apply asks an exec plugin anew, so the plan's timeout does not bind it", async () => {
    const files = {
      '.kube/config': cluster.kubeconfig({ user: { exec: { command: 'cat', args: ['credential.json'] } } }),
      'credential.json': JSON.stringify({ status: { token: cluster.token } }),
    }
    const done = await run(`$CLI apply ${FLAGS}`, { files, typed: [[QUESTION, 'yes\n']] })
    expect(done).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/Type yes: [^]*Asking the exec plugin/) })
  })

  test('--yes skips the question, and the action finds nothing left to do', async () => {
    const again = await run(`$CLI apply --yes ${FLAGS}`, { typed: [] })
    expect(again).toMatchObject({ exitCode: 0, writes: [] })
    expect(again.stdout).not.toMatch(QUESTION)
    expect(await cluster.run({ inputs: { mode: 'verify' } })).toSucceed()
  })

  test("the manual's job for GitLab CI runs as it is written", async () => {
    const [, example] = /```yaml\n(# \.gitlab-ci\.yml[^]*?)```/.exec(readFileSync('docs/command-line.md', 'utf8'))
    const { script, variables } = parse(example).bootstrap
    const secrets = { $CLUSTER_KUBECONFIG: cluster.kubeconfig(), $PULL_SECRET: cluster.pullSecret }
    const env = Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, secrets[value] ?? value]))
    const done = await run(script.at(-1).replace('aro-gitops-bootstrap', '$CLI'), {
      env,
      files: { '.kube/config': '' },
    })
    expect(done.exitCode).toBe(0)
    expect(JSON.parse(readFileSync(`${done.home}/result.json`, 'utf8'))).toMatchObject({
      mode: 'apply',
      converged: true,
    })
  })

  test('an older Node is told which one it takes', async () => {
    const files = { 'old.cjs': "Object.defineProperty(process.versions, 'node', { value: '20.19.0' })" }
    const refused = await run(`node --require ./old.cjs ${PROJECT}/bin/aro-gitops-bootstrap.cjs apply`, { files })
    expect(refused).toMatchObject({
      exitCode: 2,
      stderr: 'aro-gitops-bootstrap needs Node.js 24 or later, and this is 20.19.0.\n',
    })
  })

  describe("the action's own entry point, off a runner", () => {
    const command = `node ${PROJECT}/${process.env.E2E_ENTRY === 'src' ? 'src/main.ts' : 'dist/main/index.js'}`
    const byHand =
      'env INPUT_MODE=verify INPUT_PULL-SECRET-PATH=pull-secret.json INPUT_CLUSTER-OUTPUTS-PATH=outputs.json'

    test('refuses arguments', async () => {
      const refused = await run('$CLI --dry-run --help', { command })
      expect(refused).toMatchObject({
        exitCode: 2,
        requests: [],
        stderr: expect.stringContaining('takes no arguments'),
      })
    })

    test.each([
      ['piped', '', undefined],
      ['at a terminal that claims to be a runner', 'GITHUB_ACTIONS=true', []],
    ])("works with the runner's variables set by hand, and sends no mask command: %s", async (_, more, typed) => {
      const done = await run(`${byHand} ${more} $CLI`, { command, typed })
      expect(done.stdout).toContain('Verified')
      expect(done.stdout).not.toContain('add-mask')
    })
  })
})

describe('the command line after az login', () => {
  const cluster = useCluster()
  const azure = useAzure(cluster)
  const run = laptopOf(cluster)
  const signedIn = () => ({ ...azure.env, ...azure.withCli({ signedIn: true }), AZURE_CLIENT_ID: azure.entra.clientId })

  test('uses the current kubeconfig if that is for the cluster, and reads the vault', async () => {
    const plan = await run('$CLI plan --cluster-outputs-path outputs.json', { env: signedIn() })
    expect(plan.stderr).toMatch(/with the kubeconfig ~\/\.kube\/config[^]*Signed in to Azure through the Azure CLI/)
    expect(plan.exitCode).toBe(0)
    expect(plan.stderr).not.toContain('Requesting an admin credential')
  })

  test('otherwise has Azure issue one credential, which serves the plan and the apply', async () => {
    const files = { '.kube/config': cluster.kubeconfig({ server: 'https://127.0.0.1:1' }) }
    const line = '$CLI apply --cluster-outputs-path outputs.json --no-wait --timeout 90s'
    const done = await run(line, { env: signedIn(), files, typed: [[QUESTION, 'yes\n']] })
    expect(done.stdout).toContain('Applied, not yet proved')
    expect(done.stdout.match(/Requesting an admin credential/g)).toHaveLength(1)
  })

  test('does not take the current context for the cluster that only --cluster-id names', async () => {
    const plan = await run(`$CLI plan --cluster-id ${cluster.facts.cluster_id}`, { env: signedIn() })
    expect(plan.stderr).toContain('with the kubeconfig that Azure issued')
  })
})
