// Runs real workflow files under act, with neither Docker nor a network.
import fs from 'node:fs'
import { dirname, join } from 'node:path'
import { parse, stringify } from 'yaml'
import { mapValues } from './api/objects.ts'
import { debug } from './controllers/loop.ts'
import { execute, output } from './execute.ts'
import { OWN_REPOSITORY } from './git-host.ts'
import { masksOf } from './github/masks.ts'
import { PROJECT, scratch, tool } from './run-folder.ts'
import { assertNoLeak, filesUnder } from './runner/leaks.ts'

const FLEET_WORKFLOW = '.github/workflows/fleet.yml'

/** The files that a clone would have if all were committed: no node_modules. */
export async function cloneOfProject() {
  const clone = scratch('clone')
  const list = ['ls-files', '-z', '--cached', '--others', '--exclude-standard']
  for (const file of (await output(tool('git'), list, { cwd: PROJECT })).split('\0')) {
    if (file && fs.existsSync(join(PROJECT, file))) fs.cpSync(join(PROJECT, file), join(clone, file))
  }
  return clone
}

/**
 * Dispatches `.github/workflows/main.yml` in a repository that holds `files`. The folder `action` is
 * org/aro-gitops-bootstrap@v1. Give the `artifacts` of an earlier run to play a later attempt of it.
 */
export async function runWorkflow(options) {
  const {
    cluster,
    action,
    files,
    inputs = {},
    secrets = {},
    variables = {},
    event,
    artifacts = scratch('store'),
  } = options
  const [repository, home] = [scratch('caller'), scratch('home')]
  const env = { ...cluster.git.env('runner'), HOME: home, ACT_DISABLE_VERSION_CHECK: '1' }
  env.PATH = `${linkNode(home)}:${env.PATH}`
  await commit(repository, mapValues(files, withoutQueue), env)

  if (fs.existsSync(join(action, FLEET_WORKFLOW)))
    fs.writeFileSync(join(action, FLEET_WORKFLOW), fleetWorkflowFor(secrets))
  if (event) fs.writeFileSync(join(home, 'event.json'), JSON.stringify(event))

  const sandbox = { SANDBOX_ARTIFACTS: artifacts, SANDBOX_ACTION: action, SANDBOX_OWN_REPOSITORY: OWN_REPOSITORY }
  const args = [
    ...['workflow_dispatch', '--workflows', '.github/workflows/main.yml', '--json'],
    ...['--platform', 'ubuntu-latest=-self-hosted', '--container-daemon-socket', '-'],
    ...['--action-offline-mode', '--no-cache-server'],
    ...flags('--local-repository', { [`${OWN_REPOSITORY}@v1`]: action, ...standIns() }),
    ...(event ? ['--eventpath', join(home, 'event.json')] : []),
    ...flags('--env', { ...sandbox, ...variables }),
    ...flags('--input', inputs),
    // With a token of its own, act asks no other program for one.
    ...flags('--secret', { GITHUB_TOKEN: 'token-of-the-workflow', ...secrets }),
  ]
  const { exitCode, stdout, stderr } = await execute(tool('act'), args, {
    cwd: repository,
    env,
    signal: cluster.loop.signal,
  })
  const events = `${stdout}\n${stderr}`.split('\n').filter(Boolean).map(parseEvent)
  const log = events.map(({ job = '', msg }) => `[${job.trim()}] ${msg.trimEnd()}`).join('\n')
  debug(log)
  assertNoLeak(cluster.secrets, { 'the log': log, ...filesUnder(artifacts) })

  /** The `command` events of the job with this ID. */
  const commands = (id, name) => events.filter(({ jobID, command }) => jobID === id && command === name)
  return {
    exitCode,
    log,
    artifacts,
    summaryOf: (id) =>
      commands(id, 'summary')
        .map(({ content }) => content)
        .join('\n'),
    outputsOf: (id) => Object.fromEntries(commands(id, 'set-output').map(({ name, arg }) => [name, arg])),
  }
}

/** act has no concurrency groups, and refuses a workflow whose group has a `queue`. */
const withoutQueue = (text) => text.replace(/^ +queue: max\n/gm, '')

/** fleet.yml with what act lacks: like the runner, its jobs drop an output that contains masked text. */
function fleetWorkflowFor(secrets) {
  const workflow = parse(withoutQueue(fs.readFileSync(join(PROJECT, FLEET_WORKFLOW), 'utf8')), { maxAliasCount: -1 })
  for (const job of Object.values(workflow.jobs)) {
    for (const [name, expression] of Object.entries(job.outputs ?? {})) {
      const value = expression.slice('${{'.length, -'}}'.length).trim()
      const isClean = masksOf(secrets).map((mask) => `!contains(${value}, '${mask.replaceAll("'", "''")}')`)
      job.outputs[name] = `\${{ ${[...isClean, value].join(' && ')} || '' }}`
    }
  }
  return stringify(workflow, { aliasDuplicateObjects: false, lineWidth: 0 })
}

function flags(flag, values) {
  return Object.entries(values).flatMap(([name, value]) => [flag, `${name}=${value}`])
}

/** Each action that fleet.yml uses, at the commit that it names, and at v7 for the tests' own workflows. */
function standIns() {
  const workflow = fs.readFileSync(join(PROJECT, FLEET_WORKFLOW), 'utf8')
  const uses = [...workflow.matchAll(/actions\/([\w-]+)@\w{40}/g)]
  const folder = (name) => join(PROJECT, '__tests__/sandbox/github', name)
  return Object.fromEntries(
    uses.flatMap(([pin, name]) => [pin, `actions/${name}@v7`].map((ref) => [ref, folder(name)])),
  )
}

/** act runs an action with the first `node` on the PATH. */
function linkNode(home) {
  fs.mkdirSync(join(home, 'bin'))
  fs.symlinkSync(tool('node'), join(home, 'bin/node'))
  return join(home, 'bin')
}

async function commit(repository, files, env) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(repository, name)), { recursive: true })
    fs.writeFileSync(join(repository, name), content, { mode: content.startsWith('#!') ? 0o755 : 0o644 })
  }
  const script = `git init -q -b main && git remote add origin https://github.com/org/infrastructure.git && git add . &&
    git -c user.name=Test -c user.email=test@example.com commit -q -m Test`
  await output('/bin/sh', ['-c', script], { cwd: repository, env })
}

function parseEvent(line) {
  return line.startsWith('{') ? JSON.parse(line) : { msg: line }
}
