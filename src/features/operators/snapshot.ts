import { isDeepStrictEqual } from 'node:util'
import { getOrInsert } from '../../core/get-or-insert.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS, type Deployment } from '../../kube/kinds.ts'
import { refOf, type KubeObject, type Query, type Reader, type Ref } from '../../kube/objects.ts'
import { observeOperator, OPERATOR_DEPLOYMENTS, ORIGINAL_CSVS, readOffers } from './observe.ts'
import type { CatalogSource, PackageManifest } from './olm/catalog.ts'
import type { ClusterServiceVersion } from './olm/csv.ts'
import type { Observation } from './olm/observation.ts'
import type { OperatorGroup } from './olm/operator-group.ts'
import type { Inventory } from './olm/preflight.ts'
import { isSameSubscription, type Subscription } from './olm/subscription.ts'

/** A run on a healthy cluster fits into this, and so reads OLM's objects once. */
const FRESH_MS = 15_000

/** Hands out one snapshot for as long as it is fresh. The first is taken at once. */
export class Snapshots {
  readonly #kube: Reader
  #latest: Snapshot

  constructor(kube: Reader) {
    this.#kube = kube
    this.#latest = new Snapshot(kube)
  }

  current(): Snapshot {
    return performance.now() - this.#latest.takenAt < FRESH_MS ? this.#latest : this.newerThan(this.#latest)
  }

  newerThan(snapshot: Snapshot): Snapshot {
    if (snapshot === this.#latest) this.#latest = new Snapshot(this.#kube)
    return this.#latest
  }
}

/**
 * OLM's objects in the whole cluster, from five lists that all operators share. A catalog's list of packages runs to
 * megabytes, so each package is asked for by name, once.
 */
export class Snapshot {
  readonly takenAt = performance.now()
  readonly inventory: Promise<Inventory>
  readonly #kube: Reader
  readonly #packages = new Map<string, Promise<KubeObject[]>>()

  constructor(kube: Reader) {
    this.#kube = kube
    this.inventory = readInventory(kube)
    // Whoever awaits the inventory reports its failure.
    this.inventory.catch(() => undefined)
  }

  offersOf(subscription: Subscription): Promise<PackageManifest[] | undefined> {
    return readOffers({ list: (query) => this.#listPackages(query) }, subscription)
  }

  /** Whether the Subscription already had this spec, and a version installed. */
  async hasInstalled(subscription: Subscription): Promise<boolean> {
    const known = (await this.inventory).subscriptions.find((other) => isSameSubscription(other, subscription))
    return known?.status?.installedCSV !== undefined && isDeepStrictEqual(known.spec, subscription.spec)
  }

  /** Returns undefined if the operator's state calls for objects of a kind that the snapshot lacks. */
  async observe(subscription: Subscription): Promise<Observation | undefined> {
    const { subscriptions, csvs, groups, catalogs, deployments } = await this.inventory
    const byKind = new Map<string, readonly KubeObject[] | undefined>([
      [KINDS.subscription.kind, subscriptions],
      [KINDS.csv.kind, csvs],
      [KINDS.operatorGroup.kind, groups],
      [KINDS.catalogSource.kind, catalogs],
      [KINDS.deployment.kind, deployments],
    ])
    const lacking = new Set<string>()
    const list = async <T extends KubeObject>(query: Query): Promise<T[]> => {
      if (query.kind === KINDS.packageManifest.kind) return this.#listPackages(query)
      if (!byKind.get(query.kind)) lacking.add(query.kind)
      return (byKind.get(query.kind) ?? []).filter(({ metadata }) => metadata.namespace === query.namespace) as T[]
    }
    const get = async <T extends KubeObject>(ref: Ref): Promise<T | undefined> =>
      (await list<T>(ref)).find(({ metadata }) => metadata.name === ref.name)
    const observation = await observeOperator({ list, get }, refOf(subscription))
    return lacking.size === 0 ? observation : undefined
  }

  #listPackages<T extends KubeObject>(query: Query): Promise<T[]> {
    const key = JSON.stringify(query)
    return getOrInsert(this.#packages, key, () => this.#kube.list(query)) as Promise<T[]>
  }
}

async function readInventory(read: Reader): Promise<Inventory> {
  const [csvs, groups, catalogs, deployments] = await Promise.all([
    read.list<ClusterServiceVersion>(ORIGINAL_CSVS),
    read.list<OperatorGroup>(KINDS.operatorGroup),
    read.list<CatalogSource>(KINDS.catalogSource),
    read.list<Deployment>(OPERATOR_DEPLOYMENTS).catch(unlessForbidden),
  ])
  // Subscriptions are read last, so that a CSV which another run has just installed is not taken for a leftover.
  return { csvs, groups, catalogs, deployments, subscriptions: await read.list<Subscription>(KINDS.subscription) }
}
