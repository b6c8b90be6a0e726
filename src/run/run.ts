import { Failure, type Problem } from '../core/problem.ts'
import type { Result } from '../core/result.ts'
import type { RunContext } from '../core/run-context.ts'
import type { Settings } from '../core/settings.ts'
import type { KubeClient } from '../kube/client.ts'
import type { Waits } from '../kube/waits.ts'
import type { ChangeLog } from './change-log.ts'
import type { ModePolicy } from './mode-policy.ts'
import type { EngineTraits } from './state.ts'
import type { TaskGroup } from './task-group.ts'
import type { Writer } from './writer.ts'

/** The parts of the result that steps fill in. */
export type Findings = Partial<
  Pick<
    Result,
    | 'overlay'
    | 'source'
    | 'consoleUrl'
    | 'consoleStatus'
    | 'argocdUrl'
    | 'ssoStatus'
    | 'sync'
    | 'tree'
    | 'operators'
    | 'syncPlan'
    | 'changed'
  >
>

/** What every step works with. Steps read through `kube`, wait through `waits` and write only through `writer`. */
export interface Run extends RunContext {
  readonly settings: Settings
  readonly policy: ModePolicy
  readonly engine: EngineTraits
  readonly kube: KubeClient
  readonly waits: Waits
  readonly writer: Writer
  readonly changes: ChangeLog
  readonly tasks: TaskGroup
  /** Puts findings into the result at once, so that a failure keeps them. No step can read them back. */
  readonly report: (findings: Findings) => void
}

/** Returns the same run, except that its waits look once more and then end when `stop` aborts. */
export function stoppedBy(stop: AbortSignal, run: Run): Run {
  return { ...run, waits: run.waits.stoppedBy(stop) }
}

/** The task in which every feature awaits its health. */
export const HEALTH_TASK = 'health'

/** Whether an operator, or something that waits for one, may still bring a CRD, a namespace or a webhook. */
export function isInstalling({ tasks }: Run): boolean {
  return tasks.isBusyBesides(HEALTH_TASK)
}

/** Awaits a check of health. Where bad health only warns, the check's problems become warnings. */
export async function asHealthCheck(run: Run, check: Promise<unknown>): Promise<void> {
  try {
    await check
  } catch (error) {
    if (run.policy.badHealth !== 'warns' || !(error instanceof Failure) || run.deadline.signal.aborted) throw error
    warnOf(run, error.problems)
  } finally {
    if (!run.policy.writes) warnOfUnresolved(run)
  }
}

export function warnOf({ log }: RunContext, problems: readonly Problem[]): void {
  for (const { object, cause, fix } of problems) log.warning(`${object}: ${cause}. ${fix}`)
}

/** `plan` sits out no grace period, and `verify` none after its first drift. What looked broken is still worth saying. */
function warnOfUnresolved(run: Run): void {
  // An object that the run would create is missing as expected.
  const exists = (object: string): boolean => !run.changes.hasCreated(object)
  for (const [awaited, problems] of run.waits.unresolved()) {
    const unexpected = problems.filter(({ object }) => exists(awaited) && exists(object))
    warnOf(run, unexpected)
  }
}
