import { Failure, together } from '../../core/problem.ts'
import { ApiError } from '../../kube/api-error.ts'
import { hasFields, merged } from '../../kube/comparison.ts'
import { describe, type KubeObject, type Manifest, type Ref } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import { awaitOperands } from '../operators/operands.ts'
import { applyWhenServed } from '../overlay/apply.ts'
import { awaitWebhook, isWebhookDown } from './operand.ts'
import {
  CONFIG,
  EXTERNAL_SECRET,
  IDENTITY,
  isOurs,
  STORE,
  type ExternalSecret,
  type Store,
  type Wiring,
} from './wiring.ts'

const OPT_IN_LABEL = 'aro-gitops-bootstrap/key-vault-access'

/** Stops an ExternalSecret from writing its Secret, without deleting either. */
const STOPPED = { spec: { target: { creationPolicy: 'None' } } }
/** The first release copied the vault's value without checking it. */
const UNCHECKED = { spec: { target: { template: { data: { '.dockerconfigjson': '{{ .dockerconfigjson }}' } } } } }

interface Config extends KubeObject {
  spec?: { controllerConfig?: { networkPolicies?: { name: string }[] } }
}

/** One object that differs: `patch` for one that exists, and `whole` to create it. */
interface Difference {
  readonly ref: Ref
  readonly live?: KubeObject
  readonly patch: object
  readonly whole?: Manifest
}

/** Writes each object of the wiring that differs, as soon as the cluster can take it. `operator` names its Subscription. */
export function connectToVault(run: Run, operator: string, wanted: () => Promise<Wiring>): Promise<void> {
  const code = 'EXTERNAL_SECRETS_WIRING_FAILED' as const
  return writeWiring(run, operator, wanted).catch((error: unknown) => {
    throw error instanceof ApiError ? new Failure(...error.problems.map((problem) => ({ ...problem, code }))) : error
  })
}

async function writeWiring(run: Run, operator: string, wanted: () => Promise<Wiring>): Promise<void> {
  const { kube, writer, log } = run
  const [liveConfig, liveIdentity, liveStore, liveExternalSecret] = await together([
    kube.get<Config>(CONFIG),
    kube.get(IDENTITY),
    kube.get<Store>(STORE),
    kube.get<ExternalSecret>(EXTERNAL_SECRET),
  ])
  // What is wanted is asked after the reads, so that it is never older than what the hook has written.
  const { config, identity, store, externalSecret } = await wanted()
  if (liveStore && !liveStore.spec?.conditions?.length) {
    log.warning(
      `${describe(STORE)} can be used from every namespace, and with it every secret in the vault. ` +
        `To close it, label the namespaces that need it ${OPT_IN_LABEL}=true, delete the store, and run again.`,
    )
  }

  // The config starts the operand, and its kind comes with the operator.
  if (!hasEgressPolicies(liveConfig, config) && !(await applyWhenServed(run, config))) return
  if (!hasFields(liveIdentity, identity)) {
    await awaitOperands(run, [IDENTITY])
    // Git makes the ServiceAccount and must not hold the identity, so this is written although git owns it.
    await writer.requestReconcile(IDENTITY, patchIfLacking(identity), 'given its Azure identity')
  }
  await writeBehindWebhook(run, operator, [
    // The vault holds other secrets, so a new store is closed. An existing one keeps the users that it has.
    { ref: STORE, live: liveStore, patch: merged(store, { spec: { conditions: null } }), whole: store },
    ...externalSecretChange(run, liveExternalSecret, externalSecret),
  ])
}

function externalSecretChange(run: Run, live: ExternalSecret | undefined, wanted: Manifest | undefined): Difference[] {
  const ref = EXTERNAL_SECRET
  if (!wanted) return live && isOurs(live) ? [{ ref, live, patch: STOPPED }] : []
  if (!run.policy.audits || !hasFields(live, merged(wanted, UNCHECKED)))
    return [{ ref, live, patch: wanted, whole: wanted }]
  run.writer.keepEarlierDefaults(describe(ref))
  return []
}

async function writeBehindWebhook(run: Run, operator: string, candidates: readonly Difference[]): Promise<void> {
  const { kube, writer, changes, policy } = run
  const differences = candidates.filter(({ live, patch }) => !hasFields(live, patch))
  if (differences.length === 0 || (policy.writes && !(await awaitWebhook(run, operator)))) return
  const cannotTry = !policy.writes && (await isWebhookDown(kube))

  for (const { ref, live, patch, whole } of differences) {
    // During the wait for the webhook, someone else may have made the object in their own way.
    const isTheirs = (now: KubeObject | undefined): boolean => now !== undefined && !hasFields(now, whole)
    if (cannotTry)
      changes.record({ object: describe(ref), action: live ? 'configured' : 'created', note: 'not validated' })
    else if (whole && !live && !isTheirs(await kube.get(ref))) await writer.ensure(undefined, whole, { force: true })
    // A merge patch never conflicts with the hook, which writes the same values under its own field manager.
    else await writer.edit(ref, patchIfLacking(patch))
  }
}

/** Only the policies' names count, so that a policy which someone has narrowed stays as it is. */
function hasEgressPolicies(live: Config | undefined, wanted: Config): boolean {
  const namesOf = (config?: Config): string[] =>
    config?.spec?.controllerConfig?.networkPolicies?.map(({ name }) => name) ?? []
  return namesOf(wanted).every((name) => namesOf(live).includes(name))
}

function patchIfLacking(patch: object): (live: KubeObject) => object | undefined {
  return (live) => (hasFields(live, patch) ? undefined : patch)
}
