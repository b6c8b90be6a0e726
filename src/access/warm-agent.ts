import { Agent, type AgentOptions, type RequestOptions } from 'node:https'
import type { Socket } from 'node:net'
import type { Duplex } from 'node:stream'

/** Servers and load balancers drop a connection that stays silent, so one that is not used by then is closed. */
const SPARE_LIFE_MS = 10_000

/**
 * An agent for one server, which opens spare connections beside its first. A new connection costs two round trips.
 * This way a run pays for them once, during its first request, and not again whenever more requests run side by side.
 */
export class WarmAgent extends Agent {
  readonly #spareCount: number
  readonly #spares = new Set<Socket>()
  #hasWarmed = false

  constructor(options: AgentOptions, spareCount: number) {
    super(options)
    this.#spareCount = spareCount
  }

  override createConnection(options: RequestOptions): Duplex {
    const spare = this.#spares.values().find((socket) => socket.writable)
    if (spare) {
      this.#spares.delete(spare)
      return spare.ref()
    }
    // The spares wait until the server has accepted a connection, so that one which is out of reach gets no flood.
    return this.#connect(options).once('connect', () => this.#warm(options))
  }

  override destroy(): void {
    this.#closeSpares()
    super.destroy()
  }

  #warm(options: RequestOptions): void {
    if (this.#hasWarmed) return
    this.#hasWarmed = true
    for (let count = 0; count < this.#spareCount; count++) {
      // A spare that fails is passed over. The request that opens its own connection then reports the cause.
      const spare = this.#connect(options).on('error', () => undefined)
      this.#spares.add(spare.unref())
    }
    setTimeout(() => this.#closeSpares(), SPARE_LIFE_MS).unref()
  }

  #connect(options: RequestOptions): Socket {
    return super.createConnection(options) as Socket
  }

  #closeSpares(): void {
    for (const spare of this.#spares) spare.destroy()
    this.#spares.clear()
  }
}
