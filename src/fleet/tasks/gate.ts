// The tasks between two waves. The workflow opens the next wave only if their jobs succeed.
import * as core from '@actions/core'
import { setTimeout as sleep } from 'node:timers/promises'
import type { ActionsLog } from '../../report/actions-log.ts'
import { count, duration } from '../../report/plain-text.ts'
import { failuresIn } from '../outcome.ts'
import { invalidInput } from '../request.ts'
import type { Wave } from '../rollout.ts'
import { unexplainedWaveWarning } from '../summary.ts'
import { readOutcome, readRollout } from './step-inputs.ts'

/** Fails if the wave has had more failures than `max-failures` allows. */
export function gate(log: ActionsLog): void {
  waveWithinBudget(log)
}

/** Holds the next wave for the soak time. A wave that is over its budget already is not worth the wait. */
export async function soak(log: ActionsLog): Promise<void> {
  const wave = waveWithinBudget(log)
  if (!wave) return
  log.info(`The wave ${wave.name} soaks for ${duration(wave.soakMs)}, and is then verified again.`)
  await sleep(wave.soakMs)
}

function waveWithinBudget(log: ActionsLog): Wave | undefined {
  const { waves, maxFailures } = readRollout()
  const wave = waves[Number(core.getInput('wave')) - 1]
  if (!wave) throw invalidInput('wave', 'there is no such wave', `Give a number from 1 to ${waves.length}.`)
  const outcome = readOutcome([wave])
  const failures = failuresIn(outcome, wave.name)
  const tally = `The wave ${wave.name} had ${count(failures, 'failure')} and max-failures is ${maxFailures}`
  // After a re-run, any number of an unexplained wave's records may be from the attempt before.
  if (failures > maxFailures || outcome.unexplainedWaves.length > 0) {
    const cause = failures > maxFailures ? `${tally}.` : unexplainedWaveWarning(wave.name)
    log.error('Fleet', `${cause} The later waves do not run.`)
    process.exitCode = 1
    return undefined
  }
  if (failures > 0) log.warning(`${tally}: the rollout goes on.`)
  return wave
}
