// The tasks that run in a cluster's job, around the action.
import * as core from '@actions/core'
import { readFileSync } from 'node:fs'
import { failOn, type Problem } from '../../core/problem.ts'
import type { Result } from '../../core/result.ts'
import { writeStepFile } from '../../report/step-files.ts'
import { failedRecord, recordName, recordOf, type JobProblem } from '../record.ts'
import { invalidInput } from '../request.ts'
import { readRollout } from './step-inputs.ts'

const NO_RESULT: JobProblem = {
  object: 'the job',
  cause: 'the action gave no result: an earlier step failed, or the job was stopped',
  fix: "Read the job's log, then re-run the failed jobs.",
}

/** Gives the later steps what the fleet file says about this cluster. The runner never drops a step's outputs. */
export function outputSettings(): void {
  const { mode, waves } = readRollout()
  const cluster = waves.flatMap(({ clusters }) => clusters).find(({ name }) => name === core.getInput('cluster'))
  if (!cluster) throw invalidInput('cluster', 'the selection does not have it', 'Start a new run.')
  const { wave, before = '', after = '', secrets } = cluster
  const outputs = {
    ...cluster.with,
    mode: isAfterSoak() ? 'verify' : mode === 'dry-run' ? 'plan' : mode,
    'export-kubeconfig': after !== '',
    ...{ wave, before, after, secrets },
    ...Object.fromEntries(Object.entries(secrets).map(([input, name]) => [`secret-${input}`, name])),
  }
  for (const [name, value] of Object.entries(outputs)) core.setOutput(name, value)
}

/** Fails if a secret that the fleet file names is empty. The action would take a missing secret for "not given". */
export function checkSecrets(): void {
  const secrets = JSON.parse(core.getInput('secrets')) as Record<string, string>
  const present = core.getMultilineInput('present-secrets')
  failOn(
    Object.entries(secrets)
      .filter(([input]) => !present.includes(`${input}=true`))
      .map(([input, secret]) => ({
        code: 'FLEET_INVALID',
        object: `cluster ${core.getInput('cluster')}`,
        cause: `the secret ${secret}, which the fleet file names for ${input}, is empty`,
        fix: `Create ${secret} in the repository or the cluster's environment, and call the workflow with \`secrets: inherit\`. That works only within one organisation or enterprise: from outside, call your own copy.`,
      })),
  )
}

/** Writes what the report needs to a file that is named after the cluster. */
export function writeRecord(): void {
  const [resultPath, failedScript] = [core.getInput('result-path'), core.getInput('failed-script')]
  const problems = [
    ...(JSON.parse(core.getInput('problems') || '[]') as Problem[]),
    ...(failedScript ? [scriptFailed(failedScript)] : []),
  ]
  const ofAction = resultPath
    ? recordOf(JSON.parse(readFileSync(resultPath, 'utf8')) as Result)
    : failedRecord([NO_RESULT])
  const attempt = Number(process.env.GITHUB_RUN_ATTEMPT ?? 1)
  const record = { ...ofAction, attempt, ...(problems.length > 0 && { status: 'failed', problems }) }
  const name = recordName(core.getInput('cluster'), isAfterSoak())
  core.setOutput('record-name', name)
  core.setOutput('record-path', writeStepFile(`${name}.json`, JSON.stringify(record)))
}

function isAfterSoak(): boolean {
  return core.getInput('after-soak') === 'true'
}

function scriptFailed(script: string): Problem {
  return {
    code: 'FLEET_SCRIPT_FAILED',
    object: `script ${script}`,
    cause: 'it did not end with exit code 0',
    fix: "Read the script's output in the cluster's job. Mend the cluster and re-run the failed jobs, or mend the script and start a new run.",
  }
}
