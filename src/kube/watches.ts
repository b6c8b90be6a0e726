import { EventEmitter, once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { toJson } from '../core/json.ts'
import type { KubeClient } from './client.ts'
import { KINDS } from './kinds.ts'
import type { KubeObject, Query } from './objects.ts'
import { keepWatching } from './watch-stream.ts'

// Polling makes one request per interval however much is watched, so that a long wait is no load on the API server.
const POLL_INTERVAL_MS = 1_250
// A CRD's events come in a burst, and its kind is served a moment after the last.
const CRD_SETTLE_MS = 50

/** One read that a wait made, and what it saw. */
export interface Read {
  readonly query: Query
  readonly seen: readonly KubeObject[]
  readonly repeat: () => Promise<readonly KubeObject[]>
}

/** One watch on the API server, shared by the waits that need it. */
class SharedWatch extends EventEmitter<{ change: []; poll: [] }> {
  readonly holders = new Map<object, Read>()
  readonly stop = new AbortController()
  changedAt = 0
  isServed = true

  constructor() {
    super()
    this.setMaxListeners(0)
  }

  changed(): void {
    this.changedAt = performance.now()
    this.emit('change')
  }
}

/** Tells when something that was read has changed: at once by watches, and by slow polling where those are lost. */
export class Watches {
  readonly #kube: KubeClient
  readonly #watches = new Map<string, SharedWatch>()
  readonly #held = new Map<object, Map<string, SharedWatch>>()
  #poller: NodeJS.Timeout | undefined

  constructor(kube: KubeClient) {
    this.#kube = kube
  }

  /** Resolves once any of `reads` may have changed after `since`. They stay watched until `holder` is released. */
  async nextChange(holder: object, reads: readonly Read[], since: number, signal: AbortSignal): Promise<void> {
    const watches = this.#hold(holder, reads)
    if (watches.some((watch) => watch.changedAt >= since)) return
    const done = new AbortController()
    const options = { signal: AbortSignal.any([signal, done.signal]) }
    const changes = watches.map((watch) => once(watch, 'change', options))
    try {
      await Promise.race([...changes, once(signal, 'abort', { signal: done.signal })])
    } catch {
      // The caller aborted the wait, and knows why.
    } finally {
      done.abort()
    }
  }

  release(holder: object): void {
    this.#hold(holder, [])
    this.#held.delete(holder)
  }

  #hold(holder: object, reads: readonly Read[]): SharedWatch[] {
    const wanted = new Map<string, SharedWatch>()
    for (const read of reads) {
      const { apiVersion, kind, namespace, labelSelector, fieldSelector } = read.query
      const key = JSON.stringify([apiVersion, kind, namespace, labelSelector, fieldSelector])
      const watch = this.#watches.get(key) ?? this.#open(key, read.query)
      watch.holders.set(holder, read)
      wanted.set(key, watch)
    }
    for (const [key, watch] of this.#held.get(holder) ?? []) {
      if (!wanted.has(key)) watch.holders.delete(holder)
      if (watch.holders.size === 0) this.#close(key, watch)
    }
    this.#held.set(holder, wanted)
    return [...wanted.values()]
  }

  #open(key: string, query: Query): SharedWatch {
    const watch = new SharedWatch()
    this.#watches.set(key, watch)
    this.#poller ??= setInterval(() => void this.#pollNext(), POLL_INTERVAL_MS)
    const events = {
      changed: (): void => {
        watch.isServed = true
        this.release(watch)
        watch.changed()
      },
      unserved: (since: number) => this.#awaitCrds(watch, since),
    }
    void keepWatching(this.#kube, query, events, watch.stop.signal)
    return watch
  }

  #close(key: string, watch: SharedWatch): void {
    this.#watches.delete(key)
    watch.stop.abort()
    this.release(watch)
    if (this.#watches.size > 0) return
    clearInterval(this.#poller)
    this.#poller = undefined
  }

  /** A kind that is not served cannot be watched, so watch the CRDs until it is. */
  async #awaitCrds(watch: SharedWatch, since: number): Promise<void> {
    if (watch.stop.signal.aborted) return
    watch.isServed = false
    const polled = new AbortController()
    const onPoll = (): void => polled.abort()
    watch.once('poll', onPoll)
    const crds = { query: KINDS.crd, seen: [], repeat: () => Promise.resolve([]) }
    await this.nextChange(watch, [crds], since, AbortSignal.any([watch.stop.signal, polled.signal]))
    watch.off('poll', onPoll)
    await sleep(CRD_SETTLE_MS)
  }

  async #pollNext(): Promise<void> {
    const [next] = this.#watches
    if (!next) return
    const [key, watch] = next
    this.#watches.delete(key)
    this.#watches.set(key, watch)
    if (!watch.isServed && watch.emit('poll')) return

    const [first] = watch.holders.values()
    // An error wakes the waits too, so that their own reads report it.
    const now = await first?.repeat().then(fingerprint, () => undefined)
    if (watch.holders.values().some(({ seen }) => fingerprint(seen) !== now)) watch.changed()
  }
}

function fingerprint(objects: readonly KubeObject[]): string {
  // Aggregated APIs such as PackageManifest have no resource versions.
  const versions = objects.map((object) => object.metadata.resourceVersion ?? toJson(object))
  return versions.sort().join()
}
