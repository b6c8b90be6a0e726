import type { Access } from '../access/verified-access.ts'
import type { Attachments, Result } from '../core/result.ts'
import type { RunContext } from '../core/run-context.ts'
import type { Engine } from '../engines/engine.ts'
import type { ModePolicy } from '../run/mode-policy.ts'
import type { RunPhase } from '../run/phases.ts'
import type { DesiredState } from '../run/state.ts'

/** A run before it has reached a cluster, with the records that the report is made from. Steps never see it. */
export interface Session extends DesiredState, RunContext {
  readonly engine: Engine
  readonly policy: ModePolicy
  readonly phase: RunPhase
  readonly result: Result
  readonly attachments: Attachments
  /** What a plan leaves for the apply that follows it, which so reaches the same cluster with the same credential. */
  readonly kept: { access?: Access }
}
