import { stringify } from 'yaml'
import { Failure, together, type Problem } from '../../core/problem.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS, type ConfigMap } from '../../kube/kinds.ts'
import { describe, keyOf, type KubeObject } from '../../kube/objects.ts'
import { rightsTo, WRITE, type Feature, type Preflight } from '../../run/feature.ts'
import { isHealthIgnored } from '../../run/ignore-health.ts'
import { stoppedBy, warnOf, type Run } from '../../run/run.ts'
import { metadata } from '../metadata/feature.ts'
import { firstMetadata, metadataOf, metadataRef, type Metadata } from '../metadata/metadata.ts'
import { previewChoices } from '../operator-choices/preview.ts'
import { subscribesTo } from '../operators/olm/subscription.ts'
import type { ApplyPlan } from '../overlay/apply-plan.ts'
import { overlay, type OverlayPlan } from '../overlay/feature.ts'
import { pullSecret, type PullSecretPlan } from '../pull-secret/feature.ts'
import { awaitReplacement } from '../pull-secret/rollout.ts'
import { checkReplacement } from '../pull-secret/validation.ts'
import { connectToVault } from './connect.ts'
import { HOOK_ACCOUNT, readTemplates } from './hook.ts'
import { awaitRefresh, type Expectation } from './refresh.ts'
import { isRotated } from './rotation.ts'
import { EXTERNAL_SECRET, OPERAND_NAMESPACE, readsSameSecret, wiringFor, type Wiring } from './wiring.ts'

export const PACKAGE = 'openshift-external-secrets-operator'
const WIRING_TASK = 'External Secrets wiring'
const NOT_CONNECTED =
  'No eso-client-id is known, so External Secrets is not connected to Key Vault and does not refresh the pull secret.'

interface WiringPlan {
  readonly metadata: Metadata
  readonly wiring: Wiring
  /** The operator's Subscription, as described. Its task has the same name. */
  readonly operator: string
  /** Whether `ignore-health` covers the operator, and with it the operand. */
  readonly isHealthIgnored: boolean
  /** Whether git owns the metadata, so that a commit may change it during the run. */
  readonly isMetadataInGit: boolean
  readonly pullSecret: PullSecretPlan
  /** The vault is read in the background, so that it holds nothing up. */
  readonly isRotated: Promise<boolean>
  /** A failed store or refresh fails the run only in an audit, or if the run has seen for itself that the vault has the secret. */
  isRefreshRequired: boolean
  /** These are set as the run goes on. */
  written?: Promise<void>
  isProved?: boolean
}

/** Connects External Secrets to Key Vault, and proves it by a refresh of the pull secret. */
export const externalSecrets: Feature<WiringPlan | undefined> = {
  // The overlay holds the ServiceAccount, so its rights are among the overlay's.
  rights: () => [
    ...rightsTo(WRITE, [KINDS.externalSecretsConfig, KINDS.clusterSecretStore]),
    ...rightsTo(WRITE, [KINDS.externalSecret], EXTERNAL_SECRET.namespace),
    ...rightsTo(['get'], [KINDS.deployment], OPERAND_NAMESPACE),
  ],
  diagnostics: () => ({
    queries: [KINDS.clusterSecretStore, { ...KINDS.externalSecret, namespace: EXTERNAL_SECRET.namespace }],
    namespaces: [OPERAND_NAMESPACE],
  }),

  preview(desired) {
    const { settings, overlay } = desired
    const objects = previewChoices(desired).applyTo(overlay.objects)
    if (!settings.cluster.esoClientId || !objects.some(isHookAccount)) return {}
    const templates = readTemplates(settings.runner.actionRoot)
    const { config, identity, store, externalSecret } = wiringFor(templates, firstMetadata(settings))
    return {
      objects: [config, store, ...(externalSecret ? [externalSecret] : [])],
      notes: `Merged into ${describe(identity)}.\n${stringify({ metadata: { annotations: identity.metadata.annotations } })}`,
    }
  },

  async decide(preflight) {
    const { decisionOf, log } = preflight
    const [plan, { wanted }, { choice }] = await together([
      decisionOf(overlay),
      decisionOf(metadata),
      decisionOf(pullSecret),
    ])
    const operator = ourOperator(plan) ?? (await operatorInChild(preflight, plan))
    if (!operator || !wanted.esoClientId) {
      // Without the wiring, this run cannot have an unusable pull secret replaced.
      if (choice.from === 'External Secrets') throw new Failure(choice.problem)
      if (operator) log.notice(NOT_CONNECTED)
      return undefined
    }
    return planWiring(preflight, operator)
  },

  apply(run, plan) {
    if (!plan) return
    // The wiring is written in the background, because the operator and its webhook may be minutes away.
    run.tasks.startDependent(WIRING_TASK, (stop) => {
      plan.written = connectToVault(stoppedBy(stop, run), plan.operator, () => currentWiring(run, plan))
      // A failed task would cut the wait for the sync short, so the check of health reports the failure if it can.
      return run.policy.badHealth === 'is not checked' ? plan.written : plan.written.catch(() => undefined)
    })
  },

  async awaitHealthy(run, plan) {
    if (!plan) return
    plan.isProved = await excusing(run, plan, async () => {
      await plan.written
      const isRotated = await plan.isRotated
      if (isRotated) plan.isRefreshRequired = true
      const isOutdated = isRotated || plan.pullSecret.choice.from === 'External Secrets'
      return awaitRefresh(run, { ...expectationOf(plan), isOutdated })
    })
  },

  /** The sync may have changed the metadata, or run an older hook. Any refresh may have brought another pull secret. */
  async recheck(run, plan) {
    if (!plan || (plan.isHealthIgnored && !plan.isProved)) return
    await connectToVault(run, plan.operator, () => currentWiring(run, plan))
    if (!plan.wiring.externalSecret) return
    if (plan.isProved) await excusing(run, plan, () => awaitRefresh(run, expectationOf(plan)))
    await awaitReplacement(run, plan.pullSecret.found, plan.pullSecret.nodes)
  },
}

/** Decides on the wiring for the operator of this Subscription. */
export async function planWiring(preflight: Preflight, operator: KubeObject): Promise<WiringPlan> {
  const { decisionOf, settings, policy } = preflight
  const [{ live, wanted }, secret] = await together([decisionOf(metadata), decisionOf(pullSecret)])
  const { choice, manager, found } = secret
  const wiring = wiringFor(readTemplates(settings.runner.actionRoot), wanted)
  const isNewSource =
    wiring.externalSecret && choice.from === 'cluster' && !readsSameSecret(manager, wiring.externalSecret)
  const isReplaced = isNewSource === true || choice.from === 'External Secrets'
  const isInVault =
    choice.from === 'vault' || (isReplaced && (await checkReplacement(preflight, wanted, found.additional)))
  const isMetadataInGit = live !== undefined && preflight.engine.isTracked(live)
  const isSameSource = wiring.externalSecret !== undefined && choice.from === 'cluster' && !isNewSource
  const rotation = isSameSource ? isRotated(preflight, wanted, found.additional) : Promise.resolve(false)
  rotation.catch(() => undefined)
  return {
    metadata: wanted,
    wiring,
    operator: describe(operator),
    isHealthIgnored: isHealthIgnored(settings, operator.metadata, PACKAGE),
    isRotated: rotation,
    isMetadataInGit,
    pullSecret: secret,
    isRefreshRequired: isInVault || policy.audits,
  }
}

function expectationOf({ metadata, operator, wiring, isRefreshRequired }: WiringPlan): Expectation {
  return { metadata, operator, hasExternalSecret: wiring.externalSecret !== undefined, isRequired: isRefreshRequired }
}

/** Returns false, with a warning, for a failure that the run can do without or that the user has asked to ignore. */
async function excusing(run: Run, plan: WiringPlan, prove: () => Promise<boolean>): Promise<boolean> {
  const isExcused = ({ code }: Problem): boolean =>
    plan.isHealthIgnored || (code === 'EXTERNAL_SECRET_NOT_SYNCED' && !plan.isRefreshRequired)
  try {
    return await prove()
  } catch (error) {
    if (!(error instanceof Failure) || run.deadline.signal.aborted || !error.problems.every(isExcused)) throw error
    warnOf(run, error.problems)
    return false
  }
}

async function currentWiring({ kube, engine, settings }: Run, plan: WiringPlan): Promise<Wiring> {
  const live = plan.isMetadataInGit ? await kube.get<ConfigMap>(metadataRef(engine.namespace)) : undefined
  return live?.data?.esoClientId
    ? wiringFor(readTemplates(settings.runner.actionRoot), metadataOf({}, live))
    : plan.wiring
}

/** The operator's Subscription, unless someone has installed it without our hook's account, to wire it in their own way. */
function ourOperator({ tiers, ownership, subscriptions }: ApplyPlan): KubeObject | undefined {
  const account = tiers.flat().find(({ manifest }) => isHookAccount(manifest))
  const hasAccount = ownership.lists(HOOK_ACCOUNT) || account?.live !== undefined || account?.claim === 'ours'
  return hasAccount ? subscriptions.find((subscription) => subscribesTo(subscription, PACKAGE)) : undefined
}

/** The same for an operator that a child syncs, unless the coming commit is known to drop it. */
async function operatorInChild({ kube, engine }: Run, plan: OverlayPlan): Promise<KubeObject | undefined> {
  const { root, children = [], unchecked = [] } = plan.rendering ?? {}
  const isDropped = root && unchecked.length === 0 && !children.some(({ objects }) => objects.some(isHookAccount))
  const isInChild = (live: KubeObject): boolean => engine.isTracked(live) && !engine.isTrackedByRoot(live)
  const operator = plan.liveSubscriptions.find((live) => subscribesTo(live, PACKAGE) && isInChild(live))
  if (!operator || isDropped) return undefined
  const account = await kube.get(HOOK_ACCOUNT).catch(unlessForbidden)
  return account && engine.isTracked(account) ? operator : undefined
}

function isHookAccount(object: KubeObject): boolean {
  return keyOf(object) === keyOf(HOOK_ACCOUNT)
}
