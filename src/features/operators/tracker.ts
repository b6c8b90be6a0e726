import { isDeepStrictEqual } from 'node:util'
import type { OperatorStatus } from '../../core/result.ts'
import { suspect, waiting } from '../../core/verdict.ts'
import { describe, refOf } from '../../kube/objects.ts'
import { asHealthCheck, type Run } from '../../run/run.ts'
import { observeOperator } from './observe.ts'
import { OLM_GRACE_MS } from './olm/observation.ts'
import { assessOperator, statusOf } from './olm/readiness.ts'
import type { Subscription } from './olm/subscription.ts'
import { Repairs } from './repairs.ts'

/** Waits for each operator in a background task, and reports its status as it changes. */
export class OperatorTracker {
  readonly #run: Run
  readonly #openshiftVersion: string | undefined
  readonly #repairs: Repairs
  readonly #followed = new Map<string, Subscription>()
  readonly #statuses = new Map<string, OperatorStatus>()

  constructor(run: Run, openshiftVersion: string | undefined) {
    this.#run = run
    this.#openshiftVersion = openshiftVersion
    this.#repairs = new Repairs(run)
  }

  /** Starts to wait for the operators that are new, and again for one whose spec git has changed. */
  follow(subscriptions: readonly Subscription[], { isIgnored = false } = {}): void {
    if (isIgnored) return
    for (const subscription of subscriptions) {
      const name = describe(subscription)
      if (isDeepStrictEqual(this.#followed.get(name)?.spec, subscription.spec)) continue
      this.#followed.set(name, subscription)
      // The task that applied the Subscription has this name too, so one that was refused is not waited for.
      void this.#run.tasks.start(name, (stop) => asHealthCheck(this.#run, this.#await(subscription, stop)))
    }
  }

  /** The operators' namespaces, those with a failed or unfinished operator first. */
  namespaces(): string[] {
    const isRunning = ({ phase }: OperatorStatus): number => Number(phase === 'Succeeded')
    return [...this.#statuses.values()].sort((a, b) => isRunning(a) - isRunning(b)).map(({ namespace }) => namespace)
  }

  /** Waits until the operator runs, helping OLM where it is known to get stuck. */
  async #await(subscription: Subscription, stop: AbortSignal): Promise<void> {
    const { waits, settings, log } = this.#run
    const object = describe(subscription)
    this.#report(statusOf({ subscription }))

    await waits.stoppedBy(stop).until(object, async (read) => {
      const observation = await observeOperator(read, refOf(subscription))
      if (!observation) {
        const fix = 'Find out what deletes it or keeps git from creating it, then run again.'
        return suspect({ code: 'OPERATOR_FAILED', object, cause: 'it does not exist', fix }, OLM_GRACE_MS.csv)
      }
      this.#report(statusOf(observation))

      const {
        verdict,
        remedy,
        warnings = [],
      } = assessOperator(observation, {
        ours: [...this.#followed.values()],
        approveInstallPlans: settings.approveInstallPlans,
        openshiftVersion: this.#openshiftVersion,
      })
      for (const warning of warnings) log.warning(warning)
      const done = remedy && (await this.#repairs.apply(observation.subscription, remedy))
      return done && verdict.state !== 'ready' ? waiting(done) : verdict
    })
  }

  #report(status: OperatorStatus): void {
    this.#statuses.set(`${status.package} ${status.namespace}`, status)
    const sorted = [...this.#statuses].sort(([a], [b]) => (a < b ? -1 : 1))
    this.#run.report({ operators: sorted.map(([, operator]) => operator) })
  }
}
