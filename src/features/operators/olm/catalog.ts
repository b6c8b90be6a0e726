import type { Problem } from '../../../core/problem.ts'
import { shellWord } from '../../../core/shell.ts'
import { KINDS } from '../../../kube/kinds.ts'
import { describe, type KubeObject, type Ref } from '../../../kube/objects.ts'
import type { InstallMode } from './csv.ts'
import { WHERE_TO_EDIT, type Subscription } from './subscription.ts'

export interface CatalogSource extends KubeObject {
  spec?: { image?: string; address?: string }
  status?: { connectionState?: { lastObservedState?: string } }
}

export interface Channel {
  name: string
  /** The newest CSV of the channel. */
  currentCSV?: string
  currentCSVDesc?: {
    version?: string
    installModes?: InstallMode[]
    annotations?: Record<string, string>
    relatedImages?: string[]
    customresourcedefinitions?: { owned?: { name?: string; kind?: string }[] }
  }
  entries?: { name: string; version?: string }[]
}

/** What one catalog offers of one package. */
export interface PackageManifest extends KubeObject {
  status?: { catalogSource?: string; catalogSourceNamespace?: string; defaultChannel?: string; channels?: Channel[] }
}

export const GLOBAL_NAMESPACE = 'openshift-marketplace'

export function catalogRef({ spec }: Subscription): Ref {
  return { ...KINDS.catalogSource, namespace: spec.sourceNamespace, name: spec.source }
}

export function stateOf(catalog: CatalogSource | undefined): string | undefined {
  return catalog?.status?.connectionState?.lastObservedState
}

/** A catalog whose status has no connection state serves all the same if the package server has a package from it. */
export function isServing(catalog: CatalogSource | undefined, offers: readonly PackageManifest[] = []): boolean {
  if (!catalog) return false
  const { name, namespace } = catalog.metadata
  const state = stateOf(catalog)
  if (state) return state === 'READY'
  return offers.some(({ status }) => status?.catalogSource === name && status.catalogSourceNamespace === namespace)
}

/** Returns the package's manifest from the Subscription's own catalog, since other catalogs may have the name too. */
export function offerFor({ spec }: Subscription, offers: readonly PackageManifest[] = []): PackageManifest | undefined {
  return offers.find(
    ({ metadata, status }) =>
      metadata.name === spec.name &&
      status?.catalogSource === spec.source &&
      status.catalogSourceNamespace === spec.sourceNamespace,
  )
}

/** Returns a problem if the Subscription's catalog is missing, or is where OLM never looks. */
export function sourceProblem(subscription: Subscription, catalogExists: boolean): Problem | undefined {
  const { metadata, spec } = subscription
  const about = { code: 'CATALOG_UNAVAILABLE', object: describe(subscription) } as const
  const catalog = describe(catalogRef(subscription))
  if (![metadata.namespace, GLOBAL_NAMESPACE].includes(spec.sourceNamespace)) {
    return {
      ...about,
      cause: `${catalog} is in a namespace that OLM does not search for it`,
      fix: `Move the catalog to ${GLOBAL_NAMESPACE} or ${metadata.namespace}, and set spec.sourceNamespace to match.`,
    }
  }
  if (catalogExists) return undefined
  return {
    ...about,
    cause: `${catalog} does not exist`,
    fix: 'Create or enable that catalog, or set spec.source to one of these: oc get catalogsource -A',
  }
}

/** Says that the package server, and not the catalog, is why a package cannot be checked. */
export function unlistedNotice({ spec }: Subscription, offers: readonly PackageManifest[] | undefined): string {
  return offers
    ? `OLM's package server does not list ${spec.name} of catalog ${spec.source} now, as happens while it refills, so its channel is unconfirmed.`
    : "OLM's package server does not answer, so the operators' channels are unconfirmed. To check it: oc get apiservice v1.packages.operators.coreos.com"
}

export function packageMissing(subscription: Subscription, offers: readonly PackageManifest[] = []): Problem {
  const elsewhere = offers.flatMap(({ status }) => status?.catalogSource ?? [])
  const isFlux = subscription.spec.name === 'flux-operator' && elsewhere.length === 0
  if (isFlux) return fluxOperatorMissing(subscription)
  const change =
    elsewhere.length > 0
      ? `Set spec.source to a catalog that has it: ${elsewhere.join(', ')}.`
      : `Set spec.name to one of these: oc get packagemanifest -n ${shellWord(subscription.spec.sourceNamespace)}`
  return {
    code: 'PACKAGE_MISSING',
    object: describe(subscription),
    cause: `${describe(catalogRef(subscription))} has no package ${subscription.spec.name}`,
    fix: `${change}\n${WHERE_TO_EDIT}`,
  }
}

/** The name is right, so the usual advice would mislead. */
function fluxOperatorMissing(subscription: Subscription): Problem {
  return {
    code: 'PACKAGE_MISSING',
    object: describe(subscription),
    cause: `${describe(catalogRef(subscription))} has no package flux-operator. Its bundle is limited by OpenShift version, so the catalog of a newer version lacks it until a release raises that limit`,
    fix: 'Use engine: argocd, or an OpenShift version whose catalog has it. Or, in a gitops-repo of your own, subscribe to it from a CatalogSource that does.',
  }
}
