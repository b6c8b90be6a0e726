import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fieldsOf } from '../core/json.ts'
import type { Problem } from '../core/problem.ts'
import type { Result } from '../core/result.ts'
import { plannedChanges, type PlannedChange } from './planned-changes.ts'

/** A problem in a cluster's job. It has no error code when the job failed outside the action. */
export type JobProblem = Omit<Problem, 'code'> & Partial<Problem>

/** What a cluster's job leaves for the report: the part of the action's Result that the report shows. */
export interface ClusterRecord extends Pick<Result, 'status' | 'converged' | 'changed' | 'operators' | 'sync'> {
  readonly durationMs?: number
  readonly openshiftVersion?: string
  readonly warnings: number
  readonly problems: readonly JobProblem[]
  /** The attempt of the workflow run in which the job wrote the record. */
  readonly attempt?: number
  /** Only a plan has these. */
  readonly planned?: readonly PlannedChange[]
}

export function recordOf(result: Result): ClusterRecord {
  const { status, converged, changed, operators, sync, durationMs, problems } = result
  const { openshiftVersion } = result.cluster
  const warnings = result.warnings.length
  const planned = result.mode === 'plan' ? plannedChanges(result) : undefined
  return { status, converged, changed, operators, sync, durationMs, openshiftVersion, warnings, problems, planned }
}

/** Builds the record of a job in which the action gave no result. */
export function failedRecord(problems: readonly JobProblem[]): ClusterRecord {
  return { status: 'failed', converged: false, changed: false, operators: [], warnings: 0, problems }
}

/** Names the record's file and artifact. No cluster's name has a plus sign. */
export function recordName(cluster: string, isAfterSoak: boolean): string {
  return isAfterSoak ? `${cluster}+soak` : cluster
}

/** Reads a record, if its job left one. A damaged record counts as a failure. */
export function readRecord(folder: string, name: string): ClusterRecord | undefined {
  const path = join(folder, `${name}.json`)
  if (!existsSync(path)) return undefined
  const record = fieldsOf(readFileSync(path, 'utf8')) as Partial<ClusterRecord>
  if (record.status && Array.isArray(record.operators) && Array.isArray(record.problems)) return record as ClusterRecord
  return failedRecord([{ object: 'the job', cause: 'the record that it left is damaged', fix: 'Re-run the job.' }])
}
