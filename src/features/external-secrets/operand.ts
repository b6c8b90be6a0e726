import type { Problem } from '../../core/problem.ts'
import { ready, suspect, waiting, type Verdict } from '../../core/verdict.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { listOrGet } from '../../kube/by-name.ts'
import type { Clock } from '../../kube/client.ts'
import { KINDS, type Deployment, type Lease } from '../../kube/kinds.ts'
import { missingLeader } from '../../kube/lease.ts'
import { describe, type Reader, type Ref } from '../../kube/objects.ts'
import { podsOfWorkload, podTrouble } from '../../kube/pods.ts'
import type { Run } from '../../run/run.ts'
import { OPERAND_NAMESPACE as namespace } from './wiring.ts'

const CONTROLLER: Ref = { ...KINDS.deployment, namespace, name: 'external-secrets' }
const WEBHOOK: Ref = { ...KINDS.deployment, namespace, name: 'external-secrets-webhook' }
const LEASE: Ref = { ...KINDS.lease, namespace, name: 'external-secrets-controller' }

const GRACE_MS = {
  /** The operator makes the Deployments as soon as it has its config. */
  missing: 180_000,
  /** The operand's image and the webhook's certificate come one after another. */
  starting: 600_000,
  /** An operator that puts the replicas back does so in seconds. */
  scaledDown: 15_000,
  /** A new pod takes the Lease over once it has watched it for 15 s. */
  leaderless: 45_000,
}

/**
 * Waits for something that the operator's operand does. `operator` is the operator's Subscription, as described.
 * No grace period starts while the operator is installing, and if it fails, its error is the only one.
 */
export async function untilOperand(
  { waits, tasks }: Run,
  operator: string,
  object: string,
  check: (read: Reader) => Promise<Verdict>,
): Promise<boolean> {
  const installEnded = new AbortController()
  const isInstalled = tasks.succeeds(operator).finally(() => installEnded.abort())
  const patiently = async (read: Reader): Promise<Verdict> => {
    const verdict = await check(read)
    if (verdict.state !== 'suspect') return verdict
    const { problem, recheckMs } = verdict
    return { ...waiting(problem.object === object ? problem.cause : `${problem.object}: ${problem.cause}`), recheckMs }
  }
  if (await waits.stoppedBy(installEnded.signal).until(object, patiently)) return true
  return (await isInstalled) && waits.until(object, check)
}

/** The webhook refuses every write of a store or an ExternalSecret, dry runs too, until its pod serves. */
export function awaitWebhook(run: Run, operator: string): Promise<boolean> {
  return untilOperand(run, operator, describe(WEBHOOK), async (read) =>
    workloadVerdict(read, WEBHOOK, await read.get<Deployment>(WEBHOOK)),
  )
}

export async function isWebhookDown(read: Reader): Promise<boolean> {
  const webhook = await read.get<Deployment>(WEBHOOK)
  return webhook !== undefined && !webhook.status?.availableReplicas
}

/** Ready while the controller lives and the webhook serves. Without the controller, every status stays as it was. */
export async function operandVerdict(run: Run, read: Reader): Promise<Verdict> {
  const [deployments, lease] = await Promise.all([
    listOrGet<Deployment>(read, { ...KINDS.deployment, namespace }, [CONTROLLER.name, WEBHOOK.name]),
    readLease(run),
  ])
  for (const ref of [CONTROLLER, WEBHOOK]) {
    const live = deployments.find(({ metadata }) => metadata.name === ref.name)
    const verdict = await workloadVerdict(read, ref, live)
    if (verdict.state !== 'ready') return verdict
  }
  return leaderVerdict(lease, run.kube)
}

/** The Lease is read unwatched, since its renewals would wake the wait every two seconds. */
function readLease({ kube, changes }: Run): Promise<Lease | undefined> {
  return kube.get<Lease>(LEASE).catch((error: unknown) => {
    unlessForbidden(error)
    changes.leaveUnread(describe(LEASE))
    return undefined
  })
}

async function workloadVerdict(read: Reader, ref: Ref, live: Deployment | undefined): Promise<Verdict> {
  const problem = (cause: string, fix: string): Problem => ({
    code: ref === WEBHOOK ? 'EXTERNAL_SECRETS_WIRING_FAILED' : 'CONTROLLER_DOWN',
    object: describe(ref),
    cause,
    fix,
  })
  const askOperator = 'Mend what this reports, and run again: oc describe externalsecretsconfig cluster'
  if (!live) return suspect(problem('the operator has not created it yet', askOperator), GRACE_MS.missing)
  if (live.spec?.replicas === 0) {
    const fix = `Start it again: oc scale deployment -n ${namespace} ${ref.name} --replicas=1`
    return suspect(problem('it is scaled to zero', fix), GRACE_MS.scaledDown)
  }
  if (live.status?.availableReplicas) return ready
  const trouble = podTrouble(await read.list(podsOfWorkload(live)))
  return trouble ?? suspect(problem('it has no available pod', askOperator), GRACE_MS.starting)
}

function leaderVerdict(lease: Lease | undefined, clock: Clock): Verdict {
  const reason = missingLeader(lease, clock)
  if (!reason) return ready
  const cause = `its pod is ready but does no work: ${reason}`
  const fix = `Read its log, and restart it: oc delete pod -n ${namespace} -l app.kubernetes.io/name=${CONTROLLER.name}`
  return suspect({ code: 'CONTROLLER_DOWN', object: describe(CONTROLLER), cause, fix }, GRACE_MS.leaderless)
}
