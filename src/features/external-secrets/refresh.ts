import { GracePeriods } from '../../core/grace.ts'
import { ready, suspect, type Verdict } from '../../core/verdict.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS, type KubeEvent } from '../../kube/kinds.ts'
import { describe, type Reader } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import type { Metadata } from '../metadata/metadata.ts'
import { Nudges } from './nudges.ts'
import { operandVerdict, untilOperand } from './operand.ts'
import { explain, readyCondition, refreshFault, storeFault, type Fault } from './verdicts.ts'
import { EXTERNAL_SECRET, STORE, type ExternalSecret, type Store } from './wiring.ts'

const GRACE_MS = {
  /** A new role or federated credential takes minutes to work. */
  propagation: 300_000,
  /** Enough for a controller that lives to do what it was asked. */
  response: 30_000,
  /** For a cause that does not pass by itself: the time of two nudges, in case it has just been mended. */
  lasting: 15_000,
}
/** Neither the Lease nor the time of the next nudge is watched. */
const RECHECK_MS = 5_000

export interface Expectation {
  readonly metadata: Metadata
  /** The operator's Subscription, as described. */
  readonly operator: string
  /** Without an ExternalSecret, the store alone is judged. */
  readonly hasExternalSecret: boolean
  /** Whether a fault fails the run. One that only warns is not worth a long wait. */
  readonly isRequired: boolean
  /** Whether the vault is known or hoped to hold a better pull secret than the cluster. */
  readonly isOutdated?: boolean
}

/** Waits until External Secrets lives, its store is Ready and the pull secret is fresh. False if stopped first. */
export function awaitRefresh(run: Run, expected: Expectation): Promise<boolean> {
  const refresh = new Refresh(run, expected)
  const object = describe(expected.hasExternalSecret ? EXTERNAL_SECRET : STORE)
  return untilOperand(run, expected.operator, object, async (read) => ({
    ...(await refresh.judge(read)),
    recheckMs: RECHECK_MS,
  }))
}

/** Judges External Secrets, and nudges it where it would otherwise back off for minutes. */
class Refresh {
  readonly #run: Run
  readonly #expected: Expectation
  readonly #nudges: Nudges
  /** A fault's cause comes later than the fault and may change, so each cause that does not heal is timed apart. */
  readonly #lastingCauses: GracePeriods
  /** What the ExternalSecret had synced when it was asked to replace an outdated pull secret. */
  #outdatedVersion: string | undefined

  constructor(run: Run, expected: Expectation) {
    this.#run = run
    this.#expected = expected
    this.#nudges = new Nudges(run)
    this.#lastingCauses = new GracePeriods(run.deadline)
  }

  async judge(read: Reader): Promise<Verdict> {
    const { hasExternalSecret, isOutdated } = this.#expected
    const { kube, policy } = this.#run
    const [operand, store, externalSecret] = await Promise.all([
      operandVerdict(this.#run, read),
      read.get<Store>(STORE),
      hasExternalSecret ? read.get<ExternalSecret>(EXTERNAL_SECRET) : undefined,
    ])
    if (operand.state !== 'ready') {
      this.#lastingCauses.clear()
      return operand
    }

    const inStore = storeFault(store)
    if (!inStore && externalSecret && isOutdated && !this.#nudges.hasAsked(EXTERNAL_SECRET)) {
      await this.#nudges.ask(EXTERNAL_SECRET, 'asked to read the vault now')
      if (policy.writes) this.#outdatedVersion = externalSecret.status?.syncedResourceVersion
    }
    // The store comes first, since the ExternalSecret needs it and neither wakes the other.
    const fault = inStore ?? (hasExternalSecret ? refreshFault(externalSecret, kube, this.#outdatedVersion) : undefined)
    if (!fault) return ready
    if (fault.state !== 'pending') await this.#nudges.ask(fault.ref, 'asked to try again')
    return this.#verdictOn(fault, await readEvents(read, fault))
  }

  #verdictOn(fault: Fault, events: readonly KubeEvent[]): Verdict {
    const { kube, policy } = this.#run
    const { problem, mayHeal } = explain(fault, events, this.#expected.metadata)
    // A run that cannot nudge has nothing to wait for once a failure is older than any propagation.
    const isOld =
      fault.state === 'failed' && kube.ageOf(readyCondition(fault.live)?.lastTransitionTime) > GRACE_MS.propagation
    const isLasting = !mayHeal || (isOld && !policy.nudges)
    this.#lastingCauses.keepOnly(new Set(isLasting ? [problem.fix] : []))
    if (isLasting) this.#lastingCauses.note(problem.fix, problem, GRACE_MS.lasting)

    const isWorthWaiting = this.#expected.isRequired && fault.state !== 'overdue'
    return suspect(problem, isWorthWaiting ? GRACE_MS.propagation : GRACE_MS.response)
  }
}

/** Events only add the cause, so a credential that may not list them still gets its verdict. */
async function readEvents(read: Reader, { ref, live, state }: Fault): Promise<KubeEvent[]> {
  if (state !== 'failed') return []
  // The Events of an object without a namespace go to `default`.
  const { namespace = 'default' } = ref
  const fieldSelector = `involvedObject.uid=${live?.metadata.uid}`
  return (await read.list<KubeEvent>({ ...KINDS.event, namespace, fieldSelector }).catch(unlessForbidden)) ?? []
}
