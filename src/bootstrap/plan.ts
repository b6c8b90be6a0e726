import { getOrInsert } from '../core/get-or-insert.ts'
import { together } from '../core/problem.ts'
import type { DiagnosticScope, Feature, Preflight } from '../run/feature.ts'
import { asHealthCheck, HEALTH_TASK, stoppedBy, type Run } from '../run/run.ts'

export interface Step {
  readonly phase: string
  readonly features: readonly Feature[]
}

/** What every feature has decided in preflight. It hands each feature its own decision back. */
export class Plan {
  readonly features: readonly Feature[]
  readonly #pending = new Map<Feature, Promise<unknown>>()
  readonly #decisions = new Map<Feature, unknown>()

  constructor(features: readonly Feature[]) {
    this.features = features
  }

  /** Lets all features decide side by side, and throws their problems together. */
  async decide(context: Omit<Preflight, 'decisionOf'>): Promise<void> {
    const decisionOf = <Decision>(feature: Feature<Decision>): Promise<Decision> => {
      return getOrInsert(this.#pending, feature, () => decide(feature)) as Promise<Decision>
    }
    const decide = async (feature: Feature): Promise<unknown> => {
      const decision = await feature.decide({ ...context, decisionOf })
      this.#decisions.set(feature, decision)
      return decision
    }
    await together(this.features.map(decisionOf))
  }

  async apply(run: Run, steps: readonly Step[]): Promise<void> {
    for (const { features } of steps) {
      await together(features.map(async (feature) => feature.apply?.(run, this.#decisions.get(feature))))
    }
  }

  /** Waits until every feature is healthy and every background task has ended. */
  async awaitHealthy(run: Run): Promise<void> {
    run.tasks.startDependent(HEALTH_TASK, async (stop) => {
      const ask = (check: 'awaitHealthy' | 'recheck'): Promise<unknown> =>
        together(
          this.features.map(async (feature) => feature[check]?.(stoppedBy(stop, run), this.#decisions.get(feature))),
        )
      await asHealthCheck(run, ask('awaitHealthy'))
      if (run.policy.writes && run.changes.firstChange.aborted && !stop.aborted) await ask('recheck')
    })
    await run.tasks.join()
  }

  diagnostics(): DiagnosticScope[] {
    return this.features.map((feature) => feature.diagnostics?.(this.#decisions.get(feature)) ?? {})
  }
}
