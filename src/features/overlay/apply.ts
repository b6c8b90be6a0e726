import { messageOf, together, type Problem } from '../../core/problem.ts'
import { ready, suspect, waiting, type Verdict } from '../../core/verdict.ts'
import { ApiError, hasStatus } from '../../kube/api-error.ts'
import { BatchReader } from '../../kube/batch-reader.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, isKind, refOf, type KubeObject, type Manifest, type Reader } from '../../kube/objects.ts'
import { stoppedBy, type Run } from '../../run/run.ts'
import type { ApplyPlan, Item } from './apply-plan.ts'
import { namespaceMissing } from './namespaces.ts'
import type { Ownership } from './ownership.ts'

/** This grace period starts when the operators have ended. Some CRDs come only with an operand, minutes later. */
const MISSING_GRACE_MS = 600_000
const DEFERRED_TASK = 'deferred objects'

/**
 * Applies what is ours, tier by tier, and returns the objects whose namespace or kind an operator has yet to bring.
 * Each object is a task named after it, so one that is refused holds up no other.
 */
export async function applyOverlay(run: Run, { tiers }: ApplyPlan): Promise<Item[]> {
  const deferred: Item[] = []
  const applyOrDefer = async (item: Item): Promise<void> => {
    try {
      if (!(await tryToApply(run, item))) deferred.push(item)
    } catch (error) {
      run.log.info(`Gave up on ${messageOf(error)}`)
      throw error
    }
  }
  for (const tier of tiers) {
    await Promise.all(
      subscriptionsFirst(tier).map((item) => run.tasks.start(describe(item.manifest), () => applyOrDefer(item))),
    )
  }
  return deferred
}

/** An operator takes longest, so it is to install while the rest of its tier is still being applied. */
function subscriptionsFirst(tier: readonly Item[]): Item[] {
  const rank = ({ manifest }: Item): number => (isKind(manifest, KINDS.subscription) ? 0 : 1)
  return tier.toSorted((a, b) => rank(a) - rank(b))
}

/** In the background, applies each deferred object as soon as the cluster can take it. */
export function applyDeferred(run: Run, deferred: readonly Item[], ownership: Ownership): void {
  run.tasks.startDependent(DEFERRED_TASK, async (stop) => {
    const apply = ({ manifest, isOptional }: Item): Promise<boolean> =>
      applyWhenServed(stoppedBy(stop, run), manifest, ownership, isOptional)
    // Once the first of a group is applied, the others need no wait, and are read together.
    const applyAtOnce = async (item: Item, read: BatchReader): Promise<boolean> =>
      (await tryToApply(run, claimedAnew(item, await read.get(refOf(item.manifest)), ownership))) || apply(item)
    // Objects of one kind in one namespace all wait for the same thing, so the first waits on behalf of the others.
    const groups = Map.groupBy(deferred, ({ manifest: { apiVersion, kind, metadata } }) =>
      [apiVersion, kind, metadata.namespace].join(),
    )
    await together(
      [...groups.values()].map(async ([first, ...others]) => {
        const isServed = first !== undefined && (await apply(first))
        const read = new BatchReader(run.kube)
        await together(others.map((item) => (isServed ? applyAtOnce(item, read) : apply(item))))
      }),
    )
  })
}

/** Applies an object once its namespace and kind exist. Returns false if the wait was stopped first. */
export async function applyWhenServed(
  run: Run,
  manifest: Manifest,
  ownership?: Ownership,
  isOptional = false,
): Promise<boolean> {
  const operatorsEnded = new AbortController()
  void run.tasks.idle().then(() => operatorsEnded.abort())
  const object = describe(manifest)
  const attempt = (onMissing: (problem: Problem) => Verdict) => async (read: Reader) => {
    const problem = await attemptDeferred(run, read, { manifest, isOptional }, ownership)
    return problem ? onMissing(problem) : ready
  }
  const patiently = attempt(({ cause }) => waiting(`${cause} yet`))
  const withGrace = attempt((problem) => suspect(problem, MISSING_GRACE_MS))
  return (
    (await run.waits.stoppedBy(operatorsEnded.signal).until(object, patiently)) || run.waits.until(object, withGrace)
  )
}

/** An engine cannot sync a kind that is missing. But once the operators have ended, only git may still bring it. */
export async function awaitOverlayKinds({ tasks }: Run): Promise<void> {
  await Promise.race([tasks.succeeds(DEFERRED_TASK), tasks.idle()])
}

/** Returns what is still missing, or undefined once the object is applied. */
async function attemptDeferred(
  run: Run,
  read: Reader,
  { manifest, isOptional }: Omit<Item, 'claim'>,
  ownership: Ownership | undefined,
): Promise<Problem | undefined> {
  const { namespace } = manifest.metadata
  const [live, hasNamespace] = await Promise.all([
    read.get(refOf(manifest)),
    namespace ? read.get({ ...KINDS.namespace, name: namespace }) : true,
  ])
  if (!hasNamespace) return namespaceMissing(manifest)
  if (await tryToApply(run, claimedAnew({ manifest, isOptional }, live, ownership))) return undefined
  return {
    code: 'KIND_UNKNOWN',
    object: describe(manifest),
    cause: `the cluster does not serve ${manifest.kind} in ${manifest.apiVersion}`,
    fix: 'Correct its apiVersion and kind, or add the operator or CRD that brings it to the overlay.',
  }
}

/** Git may have got to a deferred object first. */
function claimedAnew(item: Omit<Item, 'claim'>, live: KubeObject | undefined, ownership: Ownership | undefined): Item {
  return { ...item, live, claim: live && ownership ? ownership.claim(item.manifest, live) : 'ours' }
}

/** Returns false if the object's namespace or kind does not exist. */
async function tryToApply({ writer, changes }: Run, { manifest, live, claim, isOptional }: Item): Promise<boolean> {
  try {
    if (claim === 'ours') await writer.ensure(live, manifest, { force: false, conceals: true })
    else changes.record({ object: describe(manifest), action: 'skipped', note: claim })
    return true
  } catch (error) {
    if (hasStatus(error, 404)) return false
    if (!isOptional || !(error instanceof ApiError)) throw error
    // Argo CD's client-side apply takes some objects that a server-side apply refuses, such as one with an unknown field.
    changes.record({ object: describe(manifest), action: 'skipped', note: 'left to the sync' })
    return true
  }
}
