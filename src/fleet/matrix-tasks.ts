import * as core from '@actions/core'
import { failOn, Failure, type Problem } from '../core/problem.ts'
import { attempt, BadValue } from '../parsing/bad-value.ts'
import { readTextFile, resolvePath } from '../parsing/text.ts'
import type { ActionsLog } from '../report/actions-log.ts'
import { count } from '../report/plain-text.ts'
import { credentialIn } from './credentials.ts'
import { parseFleet } from './fleet-file.ts'
import { planRollout, type MatrixEntry, type RolloutRequest } from './rollout.ts'
import { invalidInput } from './step.ts'

const OVERRIDES = ['gitops-repo', 'gitops-revision', 'gitops-overlay']

/** Turns the fleet file into one job matrix per wave. */
export function planWaves(log: ActionsLog): void {
  const request = readRequest()
  const file = core.getInput('fleet-file')
  const { roster, waves } = planRollout(parseFleet(readFleetFile(file), file), request)

  for (const { name, clusters } of roster.waves) {
    log.info(`Wave ${name}, ${count(clusters.length, 'cluster')}: ${clusters.join(', ')}`)
  }
  for (const warning of roster.warnings) log.warning(warning)
  core.setOutput('id', roster.id)
  core.setOutput('gated', request.mode === 'apply')
  core.setOutput('roster', roster)
  waves.forEach((jobs, index) => core.setOutput(`wave-${index + 1}`, jobs))
}

/** Fails if a secret that the fleet file names is empty. The action would take a missing secret for "not given". */
export function checkSecrets(): void {
  const { name, secrets } = JSON.parse(core.getInput('job')) as MatrixEntry
  const present = core.getMultilineInput('present-secrets')
  const problems = Object.entries(secrets)
    .filter(([input]) => !present.includes(`${input}=true`))
    .map(([input, secret]): Problem => ({
      code: 'FLEET_INVALID',
      object: `cluster ${name}`,
      cause: `the secret ${secret}, which the fleet file names for ${input}, is empty`,
      fix: `Create ${secret} in the repository or the cluster's environment, and call the workflow with \`secrets: inherit\`. That works only within one organisation or enterprise: from outside, call your own copy.`,
    }))
  if (problems.length > 0) core.setOutput('problems', problems)
  failOn(problems)
}

function readRequest(): RolloutRequest {
  const mode = core.getInput('mode') || 'apply'
  if (mode !== 'apply' && mode !== 'plan' && mode !== 'verify') throw invalidInput('mode', 'apply, plan or verify')
  const dryRun = core.getInput('dry-run') || 'false'
  if (dryRun !== 'true' && dryRun !== 'false') throw invalidInput('dry-run', 'true or false')
  if (!/^\d*$/.test(core.getInput('max-failures'))) throw invalidInput('max-failures', 'a whole number, 0 or more')
  if (!/^([1-9]\d*)?$/.test(core.getInput('max-parallel')))
    throw invalidInput('max-parallel', 'a whole number, 1 or more')
  return {
    mode: dryRun === 'true' ? 'dry-run' : mode,
    selection: core.getInput('clusters'),
    shard: core.getInput('shard'),
    maxFailures: Number(core.getInput('max-failures')),
    overrides: readOverrides(),
    run: [process.env.GITHUB_RUN_ID, process.env.GITHUB_RUN_ATTEMPT].join('/'),
  }
}

function readOverrides(): Record<string, string> {
  const given = OVERRIDES.map((name) => [name, core.getInput(name)] as const).filter(([, value]) => value)
  for (const [name, value] of given) {
    const found = credentialIn(name, value)
    if (found) failOn([{ code: 'INPUT_INVALID', object: `input ${name}`, cause: `it ${found.fault}`, fix: found.fix }])
  }
  return Object.fromEntries(given)
}

function readFleetFile(file: string): string {
  const text = attempt(() => readTextFile(resolvePath(file)))
  if (!(text instanceof BadValue)) return text
  const fix = 'Set fleet-file to the path of the fleet file in the repository that calls the workflow.'
  throw new Failure({ code: 'FLEET_INVALID', object: file, cause: text.message, fix })
}
