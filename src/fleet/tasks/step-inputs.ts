// What the workflow passes to the fleet's steps.
import * as core from '@actions/core'
import { Failure } from '../../core/problem.ts'
import { attempt, BadValue } from '../../parsing/bad-value.ts'
import { readTextFile, resolvePath } from '../../parsing/text.ts'
import { parseFleet } from '../fleet-file.ts'
import { fleetOutcome, type FleetOutcome, type WaveJobs } from '../outcome.ts'
import { readRecord } from '../record.ts'
import { parseRequest } from '../request.ts'
import { planRollout, type Rollout, type Wave } from '../rollout.ts'

export function readRollout(): Rollout {
  const request = parseRequest(core.getInput('request'))
  const file = request.fleetFile
  const text = attempt(() => readTextFile(resolvePath(file)))
  if (!(text instanceof BadValue)) return planRollout(parseFleet(text, file, request), request)
  const fix = 'Set fleet-file to the path of the fleet file in the repository that calls the workflow.'
  throw new Failure({ code: 'FLEET_INVALID', object: file, cause: text.message, fix })
}

/** Reads the records of these waves' clusters. The input `wave-jobs` has one line for each of the waves. */
export function readOutcome(waves: readonly Wave[]): FleetOutcome {
  const jobs = core.getMultilineInput('wave-jobs').map((line): WaveJobs => {
    const [hasMatrix, clusters = 'skipped', soak = 'skipped', verify = 'skipped'] = line.split(/\s+/)
    return { hasMatrix: hasMatrix === 'true', clusters, soak, verify }
  })
  return fleetOutcome(waves, jobs, (name) => readRecord(core.getInput('records-path'), name))
}
