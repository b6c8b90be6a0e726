// Whether one of Flux's controllers is at work, and the Lease that shows it.
import { manifest } from '../../api/objects.ts'
import { isRolledOut } from '../deployments.ts'

/** The real ones renew every 5 s. */
const RENEW_MS = 15_000

export class Leader {
  #cluster
  #isFrozen = false
  #holder = ''
  #renewedAt = 0

  constructor(cluster, name) {
    this.#cluster = cluster
    this.name = name
    cluster.control(`${name} election`, ['Deployment'], () => this.#elect())
  }

  get isAtWork() {
    return !this.#isFrozen && isRolledOut(this.#deployment)
  }

  get args() {
    return this.#deployment.spec.template.spec.containers[0].args ?? []
  }

  /** The controller does nothing from now on. Its pod stays ready. */
  async freeze() {
    this.#isFrozen = true
    await this.#cluster.settle()
  }

  async thaw() {
    this.#isFrozen = false
    this.#renewedAt = 0
    await this.#cluster.settle()
  }

  get #deployment() {
    return this.#cluster.peek('Deployment', `flux-system/${this.name}`)
  }

  /** A controller that is stopped gives up its Lease. */
  async #elect() {
    const pod = this.#cluster
      .peekAll('Pod', 'flux-system')
      .findLast(({ metadata }) => metadata.labels?.app === this.name)
    const holder = pod && this.#deployment?.status?.availableReplicas ? `${pod.metadata.name}_${pod.metadata.uid}` : ''
    const isDue = holder !== this.#holder || (holder && Date.now() - this.#renewedAt > RENEW_MS)
    if (this.#isFrozen || !isDue) return
    const renewTime = new Date().toISOString().replace('Z', '000Z')
    const spec = { holderIdentity: holder, leaseDurationSeconds: 35, renewTime }
    await this.#cluster.apply(manifest('Lease', `flux-system/${this.name}-leader-election`, { spec }), this.name)
    this.#holder = holder
    this.#renewedAt = Date.now()
  }
}
