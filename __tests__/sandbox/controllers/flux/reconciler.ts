// What Flux's controllers share: when they look at an object, and how they report.
import { setTimeout as sleep } from 'node:timers/promises'
import { ignoreStatus } from '../../api/client.ts'
import { idOf } from '../../api/mirror.ts'
import { conditionOf, now } from '../../api/objects.ts'
import { each } from '../loop.ts'

export const requestOf = ({ metadata }) => metadata.annotations?.['reconcile.fluxcd.io/requestedAt']

export function mark({ metadata }, type, status, reason, message) {
  return { type, status, reason, message, observedGeneration: metadata.generation, lastTransitionTime: now() }
}

/**
 * Reconciles an object when its spec, its request annotation or `inputOf` changes, or when new arguments restart the
 * controller. No interval ever passes by itself, so that a test notices a run that relies on one.
 *
 * `reconcile` gives a status, or a health check: a function that gives the status once there is one. Until then the
 * object's next attempt has to wait, unless a feature gate lets it cancel the check.
 */
export class Reconciler {
  #cluster
  #handled = new Map()
  #attempts = new Map()
  #interval = 0

  constructor(cluster, { leader, kind, watches = [], inputOf = () => '', reconcile }) {
    this.#cluster = cluster
    cluster.control(`${leader.name} for ${kind}`, [kind, 'Deployment', ...watches], async () => {
      if (!leader.isAtWork) return
      const cancels = leader.args.some((arg) => /^--feature-gates=.*CancelHealthCheckOnNewRevision=true/.test(arg))
      await each(cluster.peekAll(kind), async (object) => {
        const { uid, generation } = object.metadata
        const trigger = JSON.stringify([generation, requestOf(object), inputOf(object), leader.args])
        if (!this.#attempts.has(uid)) {
          if (object.spec.suspend || this.#handled.get(uid) === trigger) return
          const interval = this.#interval
          await sleep(cluster.delays.lag)
          this.#attempts.set(uid, { object, trigger, interval, outcome: await reconcile(object) })
        }
        const attempt = this.#attempts.get(uid)
        const { outcome } = attempt
        const status = typeof outcome === 'function' ? outcome(cancels && attempt.trigger !== trigger) : outcome
        if (!status) return
        await this.#finish(attempt.object, status)
        this.#attempts.delete(uid)
        if (attempt.interval === this.#interval) this.#handled.set(uid, attempt.trigger)
      })
    })
  }

  /** The conditions come first, and for a moment stand beside the old artifact and revision. */
  async #finish(object, { conditions, ...rest }) {
    await this.report(object, { conditions })
    await sleep(this.#cluster.delays.statusGap)
    const isFinal = conditions.some(({ type, status }) => ['Ready', 'Stalled'].includes(type) && status === 'True')
    const observed = isFinal && { observedGeneration: object.metadata.generation }
    await this.report(object, { ...rest, ...observed, lastHandledReconcileAt: requestOf(object) })
  }

  /** What the end of every interval does. An attempt that began earlier is followed by another. */
  async passInterval() {
    this.#interval++
    this.#handled.clear()
    await this.#cluster.settle()
  }

  report(object, status) {
    return this.#cluster.patchStatus(object.kind, idOf(object), status).catch(ignoreStatus(404))
  }

  /** Says that an attempt has begun. Conditions of the types in `kept` stay. */
  begin(object, ...kept) {
    const ready = mark(object, 'Ready', 'Unknown', 'Progressing', 'Reconciliation in progress')
    return this.report(object, { conditions: [ready, ...kept.flatMap((type) => conditionOf(object, type) ?? [])] })
  }
}
