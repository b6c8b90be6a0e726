// Runs an action as GitHub's runner does, and fails any run that leaks a secret.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { parse } from 'yaml'
import { debug } from '../controllers/loop.ts'
import { GitHost, OWN_REPOSITORY } from '../git-host.ts'
import { PROJECT, runFolder, scratch, tool } from '../run-folder.ts'
import { parseFileCommands, parseLog } from './commands.ts'
import { assertNoLeak, filesUnder } from './leaks.ts'

export const WORKFLOW_TOKEN = 'ghs_sandboxWorkflowToken0123456789abcdef'

const SYSTEM_PROGRAMS = 'basename bash cat cut dirname echo env grep mkdir printf rm sed sh sleep tr uname wc'.split(
  ' ',
)
const COMMAND_FILES = ['OUTPUT', 'ENV', 'STATE', 'STEP_SUMMARY', 'PATH']

export const runAction = (options = {}) => startAction(options).done

export function startAction(options = {}) {
  const running = {
    raw: '',
    get log() {
      return parseLog(running.raw).log
    },
    kill: (signal = 'SIGKILL') => running.child.kill(signal),
    async waitForLog(pattern) {
      const seen = () => (typeof pattern === 'string' ? running.log.includes(pattern) : pattern.test(running.log))
      while (!seen()) {
        if (running.ended) throw new Error(`The run ended without logging ${pattern}:\n\n${running.log}`)
        await sleep(20)
      }
    },
  }
  running.done = runJob(options, running).finally(() => (running.ended = true))
  return running
}

async function runJob(options, running) {
  const git = options.git ?? options.cluster?.git ?? (await new GitHost().start())
  try {
    const job = prepareJob(options, git)
    const run = await runStep(job, 'main', {}, running)
    const state = Object.entries(run.state).map(([name, value]) => [`STATE_${name}`, value])
    const post = () => runStep(job, 'post', { ...run.exported, ...Object.fromEntries(state) }, { raw: '' })
    return { ...run, post }
  } finally {
    if (!options.git && !options.cluster) git.stop()
  }
}

function prepareJob(options, git) {
  const { inputs = {}, files = {}, tools = [], programs = {}, action = '.' } = options
  const root = scratch('job')
  const [workspace, home, temp, bin] = ['workspace', 'home', 'temp', 'bin'].map((name) => join(root, name))
  for (const folder of [workspace, home, temp, bin]) fs.mkdirSync(folder)
  for (const [name, content] of Object.entries(files)) {
    const path = name.startsWith('~/') ? join(home, name.slice(2)) : join(workspace, name)
    fs.mkdirSync(dirname(path), { recursive: true })
    fs.writeFileSync(path, content, { mode: String(content).startsWith('#!') ? 0o755 : 0o644 })
  }
  const planted = filesUnder(root)
  // Only these, because a CI machine has kubectl and az in /usr/bin.
  for (const name of SYSTEM_PROGRAMS) fs.symlinkSync(systemProgram(name), join(bin, name))
  for (const name of ['node', ...tools]) fs.symlinkSync(tool(name === 'oc' ? 'kubectl' : name), join(bin, name))
  for (const [name, script] of Object.entries(programs)) fs.writeFileSync(join(bin, name), script, { mode: 0o755 })

  const folder = resolve(PROJECT, action)
  const metadata = parse(fs.readFileSync(join(folder, 'action.yml'), 'utf8'))
  const defaults = Object.entries(metadata.inputs ?? {}).map(([name, input]) => [name, defaultOf(input)])
  const given = Object.entries(inputs).filter(([, value]) => value !== undefined)
  const variables = [...defaults, ...given].map(([name, value]) => [
    `INPUT_${name.replaceAll(' ', '_').toUpperCase()}`,
    String(value),
  ])
  const env = {
    ...git.env('runner'),
    ...githubContext(),
    ...Object.fromEntries(variables),
    PATH: `${git.bin}:${bin}`,
    HOME: home,
    RUNNER_TEMP: temp,
    GITHUB_WORKSPACE: workspace,
    // Spares each test's run the compiling. A benchmark gets no cache, as a runner has none.
    ...(process.env.JEST_WORKER_ID && { NODE_COMPILE_CACHE: join(runFolder(), 'compile-cache') }),
    ...options.env,
  }
  return { ...options, root, workspace, home, temp, planted, folder, runs: metadata.runs, env }
}

const systemProgram = (name) => [`/usr/bin/${name}`, `/bin/${name}`].find((path) => fs.existsSync(path))
const defaultOf = (input) => String(input.default ?? '').replace(/\$\{\{\s*github\.token\s*\}\}/, WORKFLOW_TOKEN)

function githubContext() {
  return {
    CI: 'true',
    GITHUB_ACTIONS: 'true',
    GITHUB_ACTION: '__org_aro-gitops-bootstrap',
    GITHUB_ACTION_REPOSITORY: OWN_REPOSITORY,
    GITHUB_ACTION_REF: 'v1',
    GITHUB_SERVER_URL: 'https://github.com',
    GITHUB_API_URL: 'https://api.github.com',
    GITHUB_REPOSITORY: 'org/infrastructure',
    GITHUB_EVENT_NAME: 'push',
    GITHUB_REF: 'refs/heads/main',
    GITHUB_SHA: 'f'.repeat(40),
    GITHUB_JOB: 'bootstrap',
    GITHUB_RUN_ID: '1',
    GITHUB_RUN_ATTEMPT: '1',
    RUNNER_OS: 'Linux',
  }
}

function entryOf(job, step) {
  const source = job.entry ?? (job.action ? undefined : `src/${step}.ts`)
  return process.env.E2E_ENTRY === 'src' && source ? join(PROJECT, source) : join(job.folder, job.runs[step])
}

async function runStep(job, step, extraEnv, running) {
  const { cluster, workspace, home, temp } = job
  const commands = fs.mkdtempSync(join(job.root, `${step}-`))
  const files = Object.fromEntries(COMMAND_FILES.map((name) => [`GITHUB_${name}`, join(commands, name)]))
  for (const path of Object.values(files)) fs.writeFileSync(path, '')

  const readAudit = cluster?.followAudit()
  const started = performance.now()
  const child = spawn(tool('node'), [entryOf(job, step)], {
    cwd: workspace,
    env: { ...files, ...job.env, ...extraEnv },
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  Object.assign(running, { child, pid: child.pid })
  const kill = () => child.kill('SIGKILL')
  cluster?.loop.signal.addEventListener('abort', kill)
  for (const stream of [child.stdout, child.stderr]) {
    createInterface({ input: stream }).on('line', (line) => {
      running.raw += `${line}\n`
      job.onLine?.(line)
      debug(line)
    })
  }
  const [exitCode, signal] = await once(child, 'close')
  const ms = performance.now() - started
  cluster?.loop.signal.removeEventListener('abort', kill)

  const read = (name) => (fs.existsSync(join(commands, name)) ? fs.readFileSync(join(commands, name), 'utf8') : '')
  const outputs = parseFileCommands(read('OUTPUT'))
  const resultPath = outputs['result-path']
  const run = {
    ...{ exitCode, signal, ms, workspace, home, temp, outputs },
    ...parseLog(running.raw),
    ...((await readAudit?.()) ?? { requests: [], writes: [] }),
    exported: parseFileCommands(read('ENV')),
    state: parseFileCommands(read('STATE')),
    summary: read('STEP_SUMMARY'),
    result: resultPath && fs.existsSync(resultPath) ? JSON.parse(fs.readFileSync(resultPath, 'utf8')) : undefined,
  }
  const exportedKubeconfig = outputs['kubeconfig-path'] || run.exported.KUBECONFIG
  const written = Object.entries(filesUnder(job.root)).filter(
    ([path, content]) => content !== job.planted[path] && path !== exportedKubeconfig,
  )
  const secrets = [WORKFLOW_TOKEN, ...(cluster?.secrets ?? []), ...(job.secrets ?? [])]
  assertNoLeak(secrets, { 'the log': run.log, ...Object.fromEntries(written) })
  return run
}
