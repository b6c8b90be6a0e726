import type { SyncModel, SyncObject, Treatment } from '../../../features/coming-sync/sync-model.ts'
import type { RenderedSync } from '../../../features/rendering/rendering.ts'
import { KINDS, type ConfigMap } from '../../../kube/kinds.ts'
import { isKind, keyOf, type KubeObject, type Manifest, type Ref } from '../../../kube/objects.ts'
import type { Preflight } from '../../../run/feature.ts'
import {
  ARGOCD_NAMESPACE,
  isHook,
  readRootTemplate,
  resourceRef,
  ROOT_APPLICATION,
  type Application,
} from '../application.ts'
import { INSTANCE } from '../instance.ts'
import { leftoversOf, resourcesInGit } from '../status.ts'
import { predict } from './prediction.ts'
import { syncSettingsOf, type SyncSettings } from './settings.ts'
import { hasOption, listIn, type SyncSpec } from './sync-spec.ts'

const SYNC_HOOKS = ['PreSync', 'Sync', 'PostSync']
const HELM_SYNC_HOOKS = ['pre-install', 'pre-upgrade', 'post-install', 'post-upgrade']

export interface ArgoCdModel extends SyncModel {
  readonly settings: SyncSettings
  specOf(sync: RenderedSync): SyncSpec
}

export async function readArgoCdModel(preflight: Preflight, syncs: readonly RenderedSync[]): Promise<ArgoCdModel> {
  const [configMap, rootSpec] = await Promise.all([
    preflight.kube.get<ConfigMap>(INSTANCE.settings),
    readRootSpec(preflight),
  ])
  const settings = syncSettingsOf(configMap?.data)
  const specs = new Map([[keyOf(ROOT_APPLICATION), rootSpec], ...syncs.flatMap(specsIn)])
  const specOf = ({ owner }: RenderedSync): SyncSpec => specs.get(keyOf(owner)) ?? {}
  return {
    settings,
    specOf,
    objectsOf: (sync) => [
      ...ownNamespace(sync, specOf(sync)),
      ...sync.objects.map((manifest) => ({ sync, manifest, treatment: treatmentOf(manifest, settings) })),
    ],
    isEncrypted: (manifest) => 'sops' in manifest,
    predict: (object, live) => predict(preflight, { spec: specOf(object.sync), settings }, object, live),
    inventoryOf: (owner, prunes) => [...resourcesInGit(owner), ...(prunes ? leftoversOf(owner) : [])].map(resourceRef),
    isKept: (live) => hasOption({}, 'Prune=false', live),
    dependentsOf,
  }
}

/** The run writes the root from its template, unless git owns the root. */
async function readRootSpec({ kube, cluster, settings }: Preflight): Promise<SyncSpec> {
  const live = cluster.root?.lock ? await kube.get<Manifest>(ROOT_APPLICATION) : undefined
  const root = live ?? readRootTemplate(settings.runner.actionRoot)
  return root.spec ?? {}
}

function specsIn({ objects, namespace = ARGOCD_NAMESPACE }: RenderedSync): [string, SyncSpec][] {
  return objects
    .filter((object) => isKind(object, KINDS.application))
    .map(({ metadata, spec }) => [keyOf({ ...KINDS.application, namespace, ...metadata }), spec ?? {}])
}

function treatmentOf(manifest: Manifest, settings: SyncSettings): Treatment {
  if (settings.excludes(manifest)) return 'skipped'
  if (!isHook(manifest)) return 'applied'
  const own = listIn(manifest, 'argocd.argoproj.io/hook')
  const [phases, due] = own.length > 0 ? [own, SYNC_HOOKS] : [listIn(manifest, 'helm.sh/hook'), HELM_SYNC_HOOKS]
  return phases.some((phase) => due.includes(phase)) ? 'hook' : 'skipped'
}

/** The destination's namespace, where Argo CD is told to create it. */
function ownNamespace(sync: RenderedSync, spec: SyncSpec): SyncObject[] {
  if (!sync.namespace || !hasOption(spec, 'CreateNamespace=true')) return []
  const { apiVersion, kind } = KINDS.namespace
  const metadata = { ...spec.syncPolicy?.managedNamespaceMetadata, name: sync.namespace }
  return [{ sync, manifest: { apiVersion, kind, metadata }, treatment: 'created if missing' }]
}

/** Only an Application with Argo CD's finalizer takes its objects with it. */
function dependentsOf(live: KubeObject): Ref[] {
  const cascades = live.metadata.finalizers?.some((name) => name.startsWith('resources-finalizer.argocd.argoproj.io'))
  if (!isKind(live, KINDS.application) || !cascades) return []
  const application: Application = live
  return [...resourcesInGit(application), ...leftoversOf(application)].map(resourceRef)
}
