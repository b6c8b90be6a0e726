import type { Ref } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'

/** The pauses after each nudge. Each try makes an Event, and the controller drops those of an object after 25. */
const PAUSES_MS = [10_000, 20_000, 40_000, 60_000, 60_000, 60_000, 40_000]

/** Asks a store or an ExternalSecret to try now, which either does for any new annotation. */
export class Nudges {
  readonly #run: Pick<Run, 'writer' | 'policy'>
  readonly #asked = new Map<Ref, { count: number; nextAt: number }>()

  constructor(run: Pick<Run, 'writer' | 'policy'>) {
    this.#run = run
  }

  hasAsked(ref: Ref): boolean {
    return this.#asked.has(ref)
  }

  /** Does nothing while the last nudge is too recent. The webhook must serve, or it refuses the annotation. */
  async ask(ref: Ref, note: string): Promise<void> {
    const { writer, policy } = this.#run
    const { count, nextAt } = this.#asked.get(ref) ?? { count: 0, nextAt: 0 }
    if (!policy.nudges || performance.now() < nextAt) return
    this.#asked.set(ref, { count: count + 1, nextAt: performance.now() + (PAUSES_MS[count] ?? Infinity) })
    const patch = { metadata: { annotations: { 'force-sync': new Date().toISOString() } } }
    await writer.requestReconcile(ref, () => patch, note)
  }
}
