import * as core from '@actions/core'
import { Failure, messageOf } from '../../core/problem.ts'
import type { ActionsLog } from '../../report/actions-log.ts'
import { SUMMARY_BYTES } from '../../report/markdown.ts'
import { logProblems } from '../../report/problem-log.ts'
import { writeSummary } from '../../report/step-files.ts'
import { encodeJobOutput } from '../job-output.ts'
import { clusterNames, type FleetOutcome } from '../outcome.ts'
import { parseRequest } from '../request.ts'
import type { Rollout } from '../rollout.ts'
import { fleetVerdict, renderFleetSummary, renderNothingSelected, unexplainedWaveWarning } from '../summary.ts'
import { readOutcome, readRollout } from './step-inputs.ts'

/** Turns the records of all clusters into the workflow's outputs, one summary and one verdict. */
export function report(log: ActionsLog): void {
  // The status is first set to failed, so that it stays failed if anything below throws.
  core.setOutput('all', encodeJobOutput({ status: 'failed' }))
  const { rollout, outcome } = readFleetOutcome()
  const outputs = {
    status: outcome.status,
    changed: String(outcome.changed),
    'failed-clusters': clusterNames(outcome, 'failed').join(','),
    'not-run-clusters': clusterNames(outcome, 'not run').join(','),
  }
  core.setOutput('all', encodeJobOutput(outputs))
  try {
    writeSummary(renderFleetSummary(rollout, outcome, SUMMARY_BYTES))
  } catch (error) {
    log.warning(`Could not write the job summary: ${messageOf(error)}`)
  }

  for (const { name, record } of outcome.rows) {
    for (const { object, cause } of record?.problems ?? []) log.info(`${name}: ${object}: ${cause}`)
  }
  for (const wave of outcome.unexplainedWaves) log.warning(unexplainedWaveWarning(wave))
  logProblems(outcome.lostWaves, log)
  if (outcome.status === 'succeeded') {
    log.info(fleetVerdict(rollout, outcome))
    return
  }
  log.error('Fleet', fleetVerdict(rollout, outcome))
  process.exitCode = 1
}

/** Keeps the report up to date as one comment on the pull request. A comment that fails gives only a warning. */
export async function comment(log: ActionsLog): Promise<void> {
  const { commentOnPullRequest } = await import('../../report/pr-comment.ts')
  const { fleetFile, mode, selection, shard } = parseRequest(core.getInput('request'))
  const render = (bytes: number): string => {
    // The report of an earlier commit must not stay as the last word.
    if (!hasSelected()) return renderNothingSelected(mode)
    const { rollout, outcome } = readFleetOutcome()
    return renderFleetSummary(rollout, outcome, bytes)
  }
  await commentOnPullRequest(
    { subject: JSON.stringify([fleetFile, mode, selection, shard]), render },
    core.getInput('github-token'),
    log,
  ).catch((error: unknown) => log.warning(`Could not comment on the pull request: ${messageOf(error)}`))
}

function hasSelected(): boolean {
  return core.getInput('select-result') === 'success'
}

function readFleetOutcome(): { rollout: Rollout; outcome: FleetOutcome } {
  const rollout = readRollout()
  if (hasSelected()) return { rollout, outcome: readOutcome(rollout.waves) }
  throw new Failure({
    code: 'FLEET_INVALID',
    object: 'the fleet',
    cause: 'no cluster was run, because the job that selects them did not succeed',
    fix: 'Read the log of the job "Select clusters".',
  })
}
