import { isDeepStrictEqual } from 'node:util'
import { fieldsOf, withoutNulls } from '../../../core/json.ts'
import { dryRunOutcome } from '../../../features/coming-sync/dry-run.ts'
import type { Prediction, SyncObject } from '../../../features/coming-sync/sync-model.ts'
import { merged } from '../../../kube/comparison.ts'
import { diffOf } from '../../../kube/diff.ts'
import { KINDS } from '../../../kube/kinds.ts'
import { groupOf, isKind, LAST_APPLIED, refOf, withoutStringData } from '../../../kube/objects.ts'
import type { KubeObject, Manifest, Ref } from '../../../kube/objects.ts'
import type { Run } from '../../../run/run.ts'
import { ARGOCD_NAMESPACE, trackerOf, TRACKING_ID } from '../application.ts'
import { ignoredFieldsOf, withoutField, type FieldPath } from './ignored-fields.ts'
import type { SyncSettings } from './settings.ts'
import { hasOption, type SyncSpec } from './sync-spec.ts'
import { mergePatchBetween, threeWayMerge } from './three-way.ts'

const ARGOCD_MANAGER = 'argocd-controller'
const MARKS = [TRACKING_ID, 'argocd.argoproj.io/installation-id', LAST_APPLIED]
/** What an exported manifest may carry, and an apply never sets. */
const SERVER_FIELDS = {
  creationTimestamp: null,
  resourceVersion: null,
  uid: null,
  generation: null,
  managedFields: null,
}

/** What decides how Argo CD applies the objects of one Application. */
export interface SyncRules {
  readonly spec: SyncSpec
  readonly settings: SyncSettings
}

/** What Argo CD makes of a live object. Ignored fields cause no sync, but a sync sets them unless it is told not to. */
export async function predict(run: Run, rules: SyncRules, object: SyncObject, live: KubeObject): Promise<Prediction> {
  const { spec, settings } = rules
  const { paths, unread } = ignoredFieldsOf([spec.ignoreDifferences ?? [], settings.ignoreRules].flat(), live)
  const whole = await dryRunApply(run, rules, object.manifest, live)
  const about = {
    adopts: comparesMark(live, paths) && trackerOf(live) !== instanceName(object.sync.owner),
    doubt: unread.length > 0 ? `Argo CD may ignore this, by the jq expression ${unread.join(' or ')}` : undefined,
  }
  if (paths.length === 0) return { ...whole, ...about }

  const [before, after] = [without(paths, live), without(paths, whole.after)]
  if (hasOption(spec, 'RespectIgnoreDifferences=true')) {
    return { ...whole, ...about, after: merged(live, mergePatchBetween(before, after)) }
  }
  if (about.adopts || diffOf(before, after) !== '') return { ...whole, ...about }
  return { ...about, after: live, afterAnySync: hasOption(spec, 'ApplyOutOfSyncOnly=true') ? undefined : whole.after }
}

async function dryRunApply(
  run: Run,
  { spec, settings }: SyncRules,
  manifest: Manifest,
  live: KubeObject,
): Promise<Pick<Prediction, 'after' | 'refusal'>> {
  const { kube } = run
  const wanted = markedLike(live, manifest, settings)
  if (hasOption(spec, 'ServerSideApply=true', manifest)) {
    const dryRun = kube.apply(wanted, { dryRun: true, force: true, fieldManager: ARGOCD_MANAGER })
    return dryRunOutcome(run, dryRun, merged(live, wanted))
  }
  const recorded = { ...refOnly(live), ...withoutNulls(fieldsOf(live.metadata.annotations?.[LAST_APPLIED])) }
  const lastApplied = markedLike(live, recorded, settings)
  const isBuiltIn = !groupOf(live).includes('.') || groupOf(live).endsWith('.k8s.io')
  const after = threeWayMerge({ lastApplied, wanted, live: { ...live } }, isBuiltIn) as Manifest
  if (isDeepStrictEqual(after, live)) return { after }
  return dryRunOutcome(
    run,
    kube.mergePatch(refOf(live), mergePatchBetween({ ...live }, after), { dryRun: true }),
    after,
  )
}

/** The manifest as Argo CD applies it, but with the marks that `live` has, so that those never show as a change. */
function markedLike(live: KubeObject, manifest: Manifest, { trackingLabel }: SyncSettings): Manifest {
  const { annotations = {}, labels = {}, namespace = null } = live.metadata
  const metadata = {
    ...SERVER_FIELDS,
    namespace,
    annotations: Object.fromEntries(MARKS.map((key) => [key, annotations[key] ?? null])),
    labels: trackingLabel ? { [trackingLabel]: labels[trackingLabel] ?? null } : undefined,
  }
  return merged(withoutStringData(manifest), { apiVersion: live.apiVersion, status: null, metadata })
}

/** Argo CD does not mark a CRD, and does not miss its mark among annotations that it ignores. */
function comparesMark(live: KubeObject, ignored: readonly FieldPath[]): boolean {
  const marked = merged(live, { metadata: { annotations: { [TRACKING_ID]: 'any' } } })
  return !isKind(live, KINDS.crd) && without(ignored, marked).metadata.annotations?.[TRACKING_ID] !== undefined
}

function refOnly({ apiVersion, kind, metadata: { name } }: KubeObject): Manifest {
  return { apiVersion, kind, metadata: { name } }
}

function without(paths: readonly FieldPath[], object: KubeObject): Manifest {
  const rest = paths.reduce<unknown>(withoutField, object) as Partial<Manifest>
  return { ...refOnly(object), ...rest }
}

function instanceName({ name, namespace }: Ref): string {
  return namespace === ARGOCD_NAMESPACE ? name : `${namespace}_${name}`
}
