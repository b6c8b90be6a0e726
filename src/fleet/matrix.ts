import { shortHash } from '../core/hash.ts'
import { Failure } from '../core/problem.ts'
import { encodeJobOutput } from './job-output.ts'
import type { Rollout } from './rollout.ts'

const MOST_JOBS = 256
/** GitHub allows a job 1 MB of outputs, and counts two bytes a character. */
const MOST_CHARACTERS = 480_000

/** What GitHub must know in order to start a cluster's job. The job reads all else from the fleet file. */
export interface MatrixEntry {
  readonly name: string
  readonly 'runs-on': readonly string[]
  readonly environment: string
  /** The job's concurrency group. */
  readonly lock: string
  /** Tells the artifacts of this call of the workflow from any other's. It outlasts "Re-run failed jobs". */
  readonly id: string
  /** Whether the wave is held and verified again before the next one opens. */
  readonly soaks: boolean
}

/** Returns the job matrix of each wave. `run` is the workflow run's ID and attempt number. */
export function matricesOf(rollout: Rollout, run: string): MatrixEntry[][] {
  const id = shortHash(JSON.stringify([rollout, run])).slice(0, 10)
  const matrices = rollout.waves.map(({ soakMs, clusters }) =>
    clusters.map(({ name, runsOn, environment }) => {
      // Only applies share a cluster's concurrency group, because a plan need not wait for one.
      const lock = rollout.mode === 'apply' ? `aro-gitops-bootstrap-${name}` : `aro-gitops-bootstrap-${name}-${id}`
      return { name, 'runs-on': runsOn, environment, lock, id, soaks: soakMs > 0 }
    }),
  )
  checkLimits(matrices.flat(), rollout.selected)
  return matrices
}

function checkLimits(entries: readonly MatrixEntry[], selected: number): void {
  const jobs = entries.length + entries.filter(({ soaks }) => soaks).length
  const tooMany = jobs / MOST_JOBS
  const tooLong = encodeJobOutput(entries).length / MOST_CHARACTERS
  if (tooMany <= 1 && tooLong <= 1) return
  const shards = Math.ceil((Math.max(tooMany, tooLong) * selected) / entries.length)
  const limit = tooMany > 1 ? `${MOST_JOBS} matrix jobs` : 'only 1 MB for their names, runners and environments'
  throw new Failure({
    code: 'FLEET_INVALID',
    object: 'input clusters',
    cause: `the selected clusters need ${jobs} jobs, and GitHub allows a run ${limit}`,
    fix: `Select fewer, or start ${shards} runs with \`shard\` from 1/${shards} to ${shards}/${shards}.`,
  })
}
