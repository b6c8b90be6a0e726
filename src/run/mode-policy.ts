import type { Settings } from '../core/settings.ts'

/** All that differs between `apply`, `plan` and `verify`. No other code asks which mode it runs in. */
export interface ModePolicy {
  /** Whether changes are made. Otherwise they are only tried as dry runs, and listed. */
  readonly writes: boolean
  /** Whether the run may ask a controller to act, such as for a refresh. Without `writes`, the request is listed. */
  readonly nudges: boolean
  /** Whether the run judges the cluster as it is: a needed change is a failure, and read rights are enough. */
  readonly audits: boolean
  /** False in an audit whose credential may not read Secrets. A step then reads none, and calls `changes.leaveOut`. */
  readonly readsSecrets: boolean
  /** What bad health means. A plan only warns, because the planned changes may mend it. */
  readonly badHealth: 'fails' | 'warns' | 'is not checked'
  /** How long the run waits. A change that is only listed has no effect to wait for, so it ends the waiting. */
  readonly waits: 'until the deadline' | 'until the first change' | 'not at all'
  /** How long a run that writes nothing gives what is still in progress, in Azure and on the cluster. */
  readonly longestWaitMs: number
  /** The HTTP statuses with which the API server may refuse a dry run. The change is then worked out here. */
  readonly toleratedInDryRun: readonly number[]
}

const APPLY = {
  writes: true,
  nudges: true,
  audits: false,
  readsSecrets: true,
  longestWaitMs: Infinity,
  toleratedInDryRun: [],
}
const PLAN = { ...APPLY, writes: false, longestWaitMs: 5 * 60_000, toleratedInDryRun: [404] }
const VERIFY = { ...PLAN, nudges: false, audits: true, toleratedInDryRun: [403, 404, 409] }

export function policyOf({ mode, wait }: Pick<Settings, 'mode' | 'wait'>): ModePolicy {
  if (mode === 'plan') return { ...PLAN, badHealth: 'warns', waits: 'not at all' }
  if (mode === 'verify') return { ...VERIFY, badHealth: 'fails', waits: 'until the first change' }
  return { ...APPLY, badHealth: wait ? 'fails' : 'is not checked', waits: 'until the deadline' }
}
