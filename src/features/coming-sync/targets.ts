import type { V1CustomResourceDefinition } from '@kubernetes/client-node'
import type { KubeClient } from '../../kube/client.ts'
import { merged } from '../../kube/comparison.ts'
import { KINDS, type Resource } from '../../kube/kinds.ts'
import { describe, groupOf, isKind, type BuiltIn, type KubeObject, type Manifest } from '../../kube/objects.ts'
import { readOffers } from '../operators/observe.ts'
import { offerFor } from '../operators/olm/catalog.ts'
import { channelOf } from '../operators/olm/channels.ts'
import { isSubscription } from '../operators/olm/subscription.ts'
import type { TargetObject } from './coming-sync.ts'
import type { SyncObject } from './sync-model.ts'

/** Finds the kind of each object, and so its namespace. Of an object that a sync lists twice, the last one counts. */
export async function resolveTargets(
  kube: KubeClient,
  objects: readonly SyncObject[],
  firstInstall: readonly Manifest[],
): Promise<TargetObject[]> {
  const manifests = [...objects.map(({ manifest }) => manifest), ...firstInstall]
  const served = await Promise.all(objects.map(({ manifest }) => kube.resourceOf(manifest)))
  const owned = served.every(Boolean) ? [] : await readOwnedCrds(kube, manifests)
  const targets = objects.map((object, index): TargetObject => {
    const resource = served[index] ?? definedBy(manifests, object.manifest) ?? ownedIn(owned, object.manifest)
    return {
      ...object,
      manifest: withResolvedNamespace(object, resource),
      resource,
      isServed: served[index] !== undefined,
    }
  })
  const idOf = ({ sync, manifest }: TargetObject): string =>
    [describe(sync.owner), groupOf(manifest), describe(manifest)].join()
  return [...new Map(targets.map((target) => [idOf(target), target])).values()]
}

function withResolvedNamespace({ sync, manifest }: SyncObject, resource: Resource | undefined): Manifest {
  if (!resource) return manifest
  const namespace = resource.namespaced ? manifest.metadata.namespace || sync.namespace : null
  return merged(manifest, { metadata: { namespace } })
}

function definedBy(manifests: readonly KubeObject[], { apiVersion, kind }: Manifest): Resource | undefined {
  const crds: BuiltIn<V1CustomResourceDefinition>[] = manifests.filter((other) => isKind(other, KINDS.crd))
  const spec = crds.find(({ spec }) => spec?.group === groupOf({ apiVersion }) && spec.names?.kind === kind)?.spec
  const plural = spec?.names?.plural
  return plural ? { apiVersion, kind, plural, namespaced: spec.scope === 'Namespaced' } : undefined
}

/** A catalog names each CRD as `plural.group`. */
interface OwnedCrd {
  readonly name?: string
  readonly kind?: string
}

async function readOwnedCrds(kube: KubeClient, manifests: readonly KubeObject[]): Promise<OwnedCrd[]> {
  const owned = await Promise.all(
    manifests.filter(isSubscription).map(async (subscription) => {
      const offer = offerFor(subscription, await readOffers(kube, subscription))
      return channelOf(subscription, offer)?.currentCSVDesc?.customresourcedefinitions?.owned ?? []
    }),
  )
  return owned.flat()
}

/** A catalog does not tell the scope of a kind, so the object's own namespace has to. */
function ownedIn(owned: readonly OwnedCrd[], { apiVersion, kind, metadata }: Manifest): Resource | undefined {
  const suffix = `.${groupOf({ apiVersion })}`
  const name = owned.find((crd) => crd.kind === kind && crd.name?.endsWith(suffix))?.name
  if (!name) return undefined
  return { apiVersion, kind, plural: name.slice(0, -suffix.length), namespaced: Boolean(metadata.namespace) }
}
