import { listOf, type Problem } from '../core/problem.ts'
import type { Status } from '../core/result.ts'
import { failedRecord, recordName, type ClusterRecord } from './record.ts'
import type { Wave } from './rollout.ts'

/** What GitHub says of one wave's jobs. Each result is success, failure, cancelled or skipped. */
export interface WaveJobs {
  /** Whether the job output with the wave's matrix has arrived. */
  readonly hasMatrix: boolean
  readonly clusters: string
  readonly soak: string
  /** The jobs that verify the clusters after the soak. */
  readonly verify: string
}

export interface ClusterOutcome {
  readonly name: string
  readonly wave: string
  readonly state: 'failed' | 'not run' | 'succeeded'
  /** The record that the cluster's job left. A cluster that was not run has none. */
  readonly record?: ClusterRecord
  /** Whether the cluster was verified after the soak. If it failed then, `record` is of that check. */
  readonly hasSoaked?: boolean
}

export interface FleetOutcome {
  readonly status: Status
  readonly changed: boolean
  /** One row per cluster: the failures first, then in the order of the rollout. */
  readonly rows: readonly ClusterOutcome[]
  /** Waves with a job that did not succeed, although all their clusters had once reported success. */
  readonly unexplainedWaves: readonly string[]
  /** One problem for each wave whose matrix never arrived. */
  readonly lostWaves: readonly Problem[]
}

type ReadRecord = (name: string) => ClusterRecord | undefined

/** By cluster: the record of its job ahead of any soak. */
type Applies = ReadonlyMap<string, ClusterRecord | undefined>

const ORDER: readonly ClusterOutcome['state'][] = ['failed', 'not run', 'succeeded']
const NO_JOBS: WaveJobs = { hasMatrix: true, clusters: 'skipped', soak: 'skipped', verify: 'skipped' }

const NEVER_REPORTED = failedRecord([
  {
    object: 'the job',
    cause: 'it never reported, so it was cancelled, was not approved, lost its runner or could not upload its record',
    fix: "Read the job's log, then re-run the failed jobs.",
  },
])

/** Combines the clusters' records with GitHub's results. `jobs` has one entry for each of `waves`. */
export function fleetOutcome(waves: readonly Wave[], jobs: readonly WaveJobs[], read: ReadRecord): FleetOutcome {
  const ran = waves.map((wave, index) => ({ wave, jobs: jobs[index] ?? NO_JOBS }))
  const names = waves.flatMap(({ clusters }) => clusters.map(({ name }) => name))
  const applies: Applies = new Map(names.map((name) => [name, read(recordName(name, false))]))
  const rows = ran.flatMap(({ wave, jobs }) => outcomesOf(wave, jobs, applies, read))
  const unexplainedWaves = ran
    .filter(({ jobs }) => resultsOf(jobs).some((result) => result !== 'success' && result !== 'skipped'))
    .map(({ wave }) => wave.name)
    .filter((name) => !rows.some(({ wave, state }) => wave === name && state === 'failed'))

  const results = ran.flatMap(({ jobs }) => resultsOf(jobs))
  const succeeded = unexplainedWaves.length === 0 && rows.every(({ state }) => state === 'succeeded')
  const cancelled = results.includes('cancelled') && !results.includes('failure')
  const hasReportedFailure = rows.some(({ record }) => record !== NEVER_REPORTED && record?.status === 'failed')
  return {
    status: succeeded ? 'succeeded' : cancelled && !hasReportedFailure ? 'cancelled' : 'failed',
    changed: names.some((name) => applies.get(name)?.changed),
    rows: rows.toSorted((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state)),
    unexplainedWaves,
    lostWaves: ran.filter(({ jobs }) => !jobs.hasMatrix).map(({ wave }) => waveLost(wave)),
  }
}

export function clusterNames({ rows }: FleetOutcome, state: ClusterOutcome['state']): string[] {
  return rows.filter((row) => row.state === state).map(({ name }) => name)
}

/** What counts against `max-failures` in one wave. */
export function failuresIn({ rows }: FleetOutcome, wave: string): number {
  return rows.filter((row) => row.wave === wave && row.state === 'failed').length
}

function outcomesOf(
  { name: wave, clusters }: Wave,
  jobs: WaveJobs,
  applies: Applies,
  read: ReadRecord,
): ClusterOutcome[] {
  // A repeated apply repeats the soak and every check of its wave, so the records of earlier checks no longer count.
  const lastApply = Math.max(...clusters.map(({ name }) => applies.get(name)?.attempt ?? 0))
  return clusters.map(({ name }) => {
    const record = applies.get(name) ?? (jobs.clusters === 'skipped' ? undefined : NEVER_REPORTED)
    if (!record) return { name, wave, state: 'not run' }
    if (record.status !== 'succeeded') return { name, wave, record, state: 'failed' }
    if (jobs.verify === 'skipped') return { name, wave, record, state: 'succeeded' }

    const check = read(recordName(name, true))
    const isCurrent = check && (check.attempt ?? lastApply) >= lastApply
    return outcomeAfterSoak(name, wave, record, isCurrent ? check : NEVER_REPORTED)
  })
}

function outcomeAfterSoak(name: string, wave: string, record: ClusterRecord, check: ClusterRecord): ClusterOutcome {
  if (check.status !== 'succeeded') return { name, wave, record: check, state: 'failed', hasSoaked: true }
  const both = {
    ...check,
    changed: record.changed,
    durationMs: record.durationMs,
    warnings: Math.max(record.warnings, check.warnings),
  }
  return { name, wave, record: both, state: 'succeeded', hasSoaked: true }
}

function resultsOf({ clusters, soak, verify }: WaveJobs): string[] {
  return [clusters, soak, verify]
}

function waveLost({ name, clusters }: Wave): Problem {
  return {
    code: 'FLEET_WAVE_LOST',
    object: `wave ${name}`,
    cause: `no job started for ${listOf(clusters.map((cluster) => cluster.name))}: the runner dropped the job output that lists them, as it does when an output contains a secret or one line of a secret`,
    fix: 'Find the secret that is very short, such as a number of up to four digits, or has such a line, and make it a variable. Or list the secrets that the workflow needs in place of `secrets: inherit`. Then start a new run.',
  }
}
