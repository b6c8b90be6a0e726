import { setImmediate as nextTick } from 'node:timers/promises'
import { getOrInsert } from '../core/get-or-insert.ts'
import { hasStatus } from './api-error.ts'
import type { KubeClient } from './client.ts'
import { keyOf, type KubeObject, type Query, type Ref } from './objects.ts'

/** Fewer objects than this are read by name, which brings nothing that was not asked for. */
const FEWEST_FOR_LIST = 8
/** A namespace may hold thousands of other people's objects, so a list ends at this many for each that is wanted. */
const LISTED_PER_WANTED = 3

/** The reads of one kind in one namespace that were asked for at the same time. */
interface Batch {
  size: number
  /** Resolves to undefined if no list was made. */
  readonly listing: Promise<Listing | undefined>
}

interface Listing {
  readonly byName: ReadonlyMap<string, KubeObject>
  readonly isComplete: boolean
}

/**
 * Reads each object once. Where many of one kind in one namespace are asked for at the same time, one list takes the
 * place of their reads. A credential that may not list them still gets them by name.
 */
export class BatchReader {
  readonly #kube: KubeClient
  readonly #reads = new Map<string, Promise<KubeObject | undefined>>()
  readonly #unsent = new Map<string, Batch>()

  constructor(kube: KubeClient) {
    this.#kube = kube
  }

  get(ref: Ref): Promise<KubeObject | undefined> {
    return getOrInsert(this.#reads, keyOf(ref), () => this.#read(ref))
  }

  async #read(ref: Ref): Promise<KubeObject | undefined> {
    const batch = this.#batchFor(ref)
    batch.size++
    const listing = await batch.listing
    const listed = listing?.byName.get(ref.name)
    return listed !== undefined || listing?.isComplete ? listed : this.#kube.get(ref)
  }

  #batchFor({ apiVersion, kind, namespace }: Ref): Batch {
    const key = [apiVersion, kind, namespace].join()
    return getOrInsert(this.#unsent, key, () => {
      const listing = nextTick().then(() => {
        this.#unsent.delete(key)
        return this.#list({ apiVersion, kind, namespace }, batch.size)
      })
      const batch: Batch = { size: 0, listing }
      return batch
    })
  }

  async #list(query: Query, wanted: number): Promise<Listing | undefined> {
    if (wanted < FEWEST_FOR_LIST) return undefined
    // A list without a namespace would find the namesakes of these objects in all namespaces.
    if (!query.namespace && (await this.#kube.resourceOf(query))?.namespaced) return undefined
    try {
      const { objects, isComplete } = await this.#kube.firstPage(query, wanted * LISTED_PER_WANTED)
      return { byName: new Map(objects.map((object) => [object.metadata.name, object])), isComplete }
    } catch (error) {
      if (hasStatus(error, 403, 405)) return undefined
      throw error
    }
  }
}
