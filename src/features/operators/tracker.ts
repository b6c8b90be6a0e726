import { isDeepStrictEqual } from 'node:util'
import { failOn, Failure, type Problem } from '../../core/problem.ts'
import type { OperatorStatus } from '../../core/result.ts'
import { failed, ready, suspect, waiting, type Verdict } from '../../core/verdict.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isTerminating, namespaceTerminating } from '../../kube/namespaces.ts'
import { describe, refOf, type Reader } from '../../kube/objects.ts'
import { asHealthCheck, type Run } from '../../run/run.ts'
import { canBeIgnored, ignoredWarning, isNamedAsIgnored } from './ignored.ts'
import { observeOperator } from './observe.ts'
import { dependenciesOf } from './olm/dependencies.ts'
import { OLM_GRACE_MS, type Assessment, type Observation } from './olm/observation.ts'
import { assessOperator } from './olm/readiness.ts'
import type { Subscription } from './olm/subscription.ts'
import { inspectOperator } from './preflight.ts'
import { Repairs } from './repairs.ts'
import type { Snapshot, Snapshots } from './snapshot.ts'
import { statusOf, type Operator } from './status.ts'

/** Nothing tells when the package server is back, since it cannot be watched. */
const PACKAGE_SERVER_RECHECK_MS = 5_000

interface TrackerParts {
  readonly openshiftVersion: string | undefined
  readonly snapshots: Snapshots
  /** The names of the Subscriptions that preflight has checked. */
  readonly checked: ReadonlySet<string>
}

/** Waits for each operator and its dependencies in background tasks, and reports their statuses as they change. */
export class OperatorTracker {
  readonly #run: Run
  readonly #parts: TrackerParts
  readonly #repairs: Repairs
  readonly #followed = new Map<string, Operator>()
  readonly #statuses = new Map<string, OperatorStatus>()

  constructor(run: Run, parts: TrackerParts) {
    this.#run = run
    this.#parts = parts
    this.#repairs = new Repairs(run)
  }

  /**
   * Starts to wait for the operators that are new, and again for one whose spec git has changed.
   * `isIgnored` is for the operators of a child whose health is ignored.
   */
  follow(subscriptions: readonly Subscription[], { isIgnored = false } = {}): void {
    for (const subscription of subscriptions) this.#follow({ subscription, isIgnored })
  }

  /** The operators' namespaces, those with a failed or unfinished operator first. */
  namespaces(): string[] {
    const isRunning = ({ phase }: OperatorStatus): number => Number(phase === 'Succeeded')
    return [...this.#statuses.values()].sort((a, b) => isRunning(a) - isRunning(b)).map(({ namespace }) => namespace)
  }

  #follow(wanted: Operator): void {
    const run = this.#run
    const { subscription } = wanted
    const name = describe(subscription)
    const known = this.#followed.get(name)
    // An ignored child or operator cannot excuse an operator that something else needs too.
    const isExcused = wanted.isIgnored && (known?.isIgnored ?? true) && canBeIgnored(run, subscription)
    const isIgnored = isExcused || isNamedAsIgnored(run, subscription)
    if (known?.isIgnored === isIgnored && isDeepStrictEqual(known.subscription.spec, subscription.spec)) return

    const operator = { ...known, ...wanted, isIgnored }
    this.#followed.set(name, operator)
    if (isIgnored) {
      run.tasks.startOptional((stop) => this.#accompany(operator, stop))
    } else {
      // The task that applied the Subscription has this name too, so one that was refused is not waited for.
      void run.tasks.start(name, (stop) => asHealthCheck(run, this.#await(operator, stop)))
    }
  }

  /** Follows an ignored operator for as long as the run lasts anyway, and warns if it is not ready by then. */
  async #accompany(operator: Operator, stop: AbortSignal): Promise<void> {
    const { subscription } = operator
    const { policy, changes, deadline, log } = this.#run
    const troublesOf = (verdict: Verdict): (Problem | string)[] => {
      if (verdict.state === 'waiting') return policy.badHealth === 'fails' ? [verdict.reason] : []
      return verdict.state === 'ready' ? [] : [verdict.problem]
    }
    const troubles = await this.#await(operator, stop).then(troublesOf, (error: unknown) => {
      if (!(error instanceof Failure)) throw error
      return deadline.signal.aborted ? [] : error.problems
    })
    const isOnlyPlanned = !policy.writes && changes.hasCreated(describe(subscription))
    if (isOnlyPlanned || this.#followed.get(describe(subscription)) !== operator) return
    for (const trouble of troubles) log.warning(ignoredWarning(subscription, trouble))
  }

  /** Waits until the operator runs, and returns the last verdict. Only one that is not at rest costs its own reads. */
  async #await(operator: Operator, stop: AbortSignal): Promise<Verdict> {
    const { subscription } = operator
    this.#report(operator, { subscription })
    const snapshot = this.#parts.snapshots.current()
    if (await snapshot.hasInstalled(subscription)) {
      const observation = await snapshot.observe(subscription)
      const assessment = observation && this.#assess(operator, observation)
      await this.#checkLikePreflight(operator, snapshot)
      if (assessment?.verdict.state === 'ready' && !assessment.remedy) return this.#conclude(assessment)
    }

    let verdict = ready
    await this.#run.waits.stoppedBy(stop).until(describe(subscription), async (read) => {
      verdict = withDependent(await this.#look(operator, read), operator)
      // A run that writes nothing warns of every suspect that is left over, and an ignored one has its own warning.
      const isMuted = operator.isIgnored && !this.#run.policy.writes
      return isMuted && verdict.state === 'suspect' ? waiting(verdict.problem.cause) : verdict
    })
    return verdict
  }

  /** An operator in a child has had no preflight, which finds what OLM leaves unsaid about one that is installed. */
  async #checkLikePreflight({ subscription, requiredBy }: Operator, snapshot: Snapshot): Promise<void> {
    const { snapshots, checked } = this.#parts
    // The user does not write a dependency's Subscription, so advice on it would be of no use.
    if (requiredBy || checked.has(describe(subscription))) return
    const wanted = { objects: [], subscriptions: [...this.#followed.values()].map((one) => one.subscription) }
    const { problems, notices } = await inspectOperator(this.#run, snapshot, subscription, wanted)
    for (const notice of notices) this.#run.log.notice(notice)
    if (problems.length === 0) return
    // A sync may have mended the cause since the snapshot was taken.
    failOn((await inspectOperator(this.#run, snapshots.newerThan(snapshot), subscription, wanted)).problems)
  }

  /** Looks at the operator afresh, and helps OLM where it is known to get stuck. */
  async #look(operator: Operator, read: Reader): Promise<Verdict> {
    const observation = await observeOperator(read, refOf(operator.subscription))
    if (!observation) return judgeMissing(read, operator.subscription)
    const { subscription, offers } = observation
    // A sync has brought the annotation, so another task takes over.
    if (!operator.isIgnored && isNamedAsIgnored(this.#run, subscription)) {
      this.follow([subscription])
      return ready
    }

    const assessment = this.#assess(operator, observation)
    const done = assessment.remedy && (await this.#repairs.apply(subscription, assessment.remedy))
    const verdict = done ? waiting(done) : this.#conclude(assessment)
    return offers ? verdict : { recheckMs: PACKAGE_SERVER_RECHECK_MS, ...verdict }
  }

  /** Reports the operator, starts to follow its dependencies, and judges it. */
  #assess(operator: Operator, observation: Observation): Assessment {
    const { settings, kube, deadline } = this.#run
    const { checked, openshiftVersion } = this.#parts
    this.#report(operator, observation)
    for (const subscription of dependenciesOf(observation)) {
      // One that the overlay or the root lists is followed in its own right.
      if (checked.has(describe(subscription))) continue
      this.#follow({ subscription, isIgnored: operator.isIgnored, requiredBy: operator.subscription.spec.name })
    }
    const followed = [...this.#followed.values()]
    return assessOperator(observation, {
      ours: followed.map(({ subscription }) => subscription),
      ignored: followed.filter(({ isIgnored }) => isIgnored).map(({ subscription }) => subscription),
      approveInstallPlans: settings.approveInstallPlans,
      openshiftVersion,
      isWithin: (timestamp, ms) => kube.ageOf(timestamp) < deadline.patience(ms),
    })
  }

  #conclude({ verdict, warnings = [], notices = [] }: Assessment): Verdict {
    for (const warning of warnings) this.#run.log.warning(warning)
    for (const notice of notices) this.#run.log.notice(notice)
    return verdict
  }

  #report(operator: Operator, observation: Observation): void {
    const status = statusOf(this.#followed.get(describe(operator.subscription)) ?? operator, observation)
    this.#statuses.set(`${status.package} ${status.namespace}`, status)
    const sorted = [...this.#statuses].sort(([a], [b]) => (a < b ? -1 : 1))
    this.#run.report({ operators: sorted.map(([, one]) => one) })
  }
}

async function judgeMissing(read: Reader, subscription: Subscription): Promise<Verdict> {
  const { namespace: name = '' } = subscription.metadata
  const namespace = await read.get({ ...KINDS.namespace, name }).catch(unlessForbidden)
  if (isTerminating(namespace)) return failed(namespaceTerminating(name))
  const fix = 'Find out what deletes it or keeps git from creating it, then run again.'
  const problem: Problem = { code: 'OPERATOR_FAILED', object: describe(subscription), cause: 'it does not exist', fix }
  return suspect(problem, OLM_GRACE_MS.csv)
}

/** Says why a dependency is checked at all. A problem of a namespace or a catalog is shared, and stays as it is. */
function withDependent(verdict: Verdict, { subscription, requiredBy }: Operator): Verdict {
  if (!requiredBy || !('problem' in verdict) || /^(Namespace|CatalogSource) /.test(verdict.problem.object))
    return verdict
  const cause = `${verdict.problem.cause} (${requiredBy} requires ${subscription.spec.name})`
  return { ...verdict, problem: { ...verdict.problem, cause } }
}
