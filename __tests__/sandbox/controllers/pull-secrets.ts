// HyperShift's merge of kube-system/additional-pull-secret, and the DaemonSet that takes it to the nodes.
import { decodeData, hashOf, hasLabels, manifest } from '../api/objects.ts'
import { dockerSecret, SYNCER_LABEL } from '../openshift.ts'

const INPUT = 'kube-system/additional-pull-secret'
const MERGED = 'kube-system/global-pull-secret'
const SYNCER = 'kube-system/global-pull-secret-syncer'
const HASH_LABEL = 'hypershift.openshift.io/globalps-config-hash'
const PRIVATE_REGISTRY = 'registry.redhat.io'

const contentOf = (secret) => decodeData(secret)['.dockerconfigjson']

export class PullSecrets {
  /** How often the credentials on the nodes changed, each time restarting every kubelet. */
  kubeletRestarts = 0
  #cluster
  #onNodes
  #held
  /** The generation of the DaemonSet that every node runs. */
  #rolledOut = 1

  constructor(cluster) {
    this.#cluster = cluster
  }

  /** Stops at `merge`, at the DaemonSet's `template` or at its `rollout`, until released. */
  hold(stage) {
    this.#held = stage
    this.#cluster.loop.wake()
  }

  release = () => this.hold(undefined)
  canPull = (image) => !image.startsWith(PRIVATE_REGISTRY) || PRIVATE_REGISTRY in JSON.parse(this.#onNodes).auths

  async start() {
    const cluster = this.#cluster
    this.#onNodes = cluster.originalPullSecret
    // A cluster with its own control plane gives its nodes the cluster's pull secret, and no other.
    if (cluster.options.platform === 'classic') {
      const follow = () => (this.#onNodes = contentOf(cluster.peek('Secret', 'openshift-config/pull-secret')))
      cluster.control('machine config', ['Secret'], follow)
    }
    if (cluster.options.platform !== 'Azure') return
    await cluster.create(dockerSecret('kube-system/original-pull-secret', cluster.originalPullSecret))
    await cluster.create(syncerFor(cluster.originalPullSecret, false))
    cluster.control('pull secret merge', ['Secret'], () => this.#merge())
    cluster.control('pull secret syncer', ['DaemonSet', 'Node'], () => this.#rollOut())
  }

  async #merge() {
    const cluster = this.#cluster
    const input = cluster.peek('Secret', INPUT)
    if (
      this.#held === 'merge' ||
      (input && !cluster.elapsed(`merge ${hashOf([input.metadata.uid, input.data])}`, cluster.delays.merge))
    )
      return
    if (input?.data) {
      // An invalid input is logged where no customer can see it.
      const auths = validAuths(contentOf(input))
      if (!auths) return
      await cluster.enforce(
        dockerSecret(MERGED, JSON.stringify({ auths: { ...auths, ...JSON.parse(cluster.originalPullSecret).auths } })),
      )
    } else if (cluster.peek('Secret', MERGED)) {
      await cluster.remove('Secret', MERGED)
    }
    // The DaemonSet follows the Secret, and looks finished until then.
    const merged = cluster.peek('Secret', MERGED)
    if (this.#held === 'template') return
    if (merged && !cluster.elapsed(`syncer ${merged.metadata.resourceVersion}`, cluster.delays.lag)) return
    await cluster.enforce(syncerFor(contentOf(merged) ?? cluster.originalPullSecret, Boolean(merged)))
  }

  async #rollOut() {
    const cluster = this.#cluster
    const syncer = cluster.peek('DaemonSet', SYNCER)
    if (!syncer) return
    const { generation } = syncer.metadata
    const nodes = cluster.peekAll('Node').filter((node) => hasLabels(node, { [SYNCER_LABEL]: 'true' })).length
    const done =
      generation === this.#rolledOut ||
      (this.#held !== 'rollout' && cluster.elapsed(`rollout ${generation}`, cluster.delays.rollout))
    if (done) this.#rolledOut = generation
    const content = contentOf(cluster.peek('Secret', MERGED)) ?? cluster.originalPullSecret
    if (
      done &&
      nodes > 0 &&
      content !== this.#onNodes &&
      syncer.spec.template.metadata.labels[HASH_LABEL] === fnv(content)
    ) {
      this.#onNodes = content
      this.kubeletRestarts++
      cluster.loop.wake()
    }
    await cluster.setStatus(syncer, {
      observedGeneration: generation,
      desiredNumberScheduled: nodes,
      currentNumberScheduled: nodes,
      numberMisscheduled: 0,
      numberReady: nodes,
      numberAvailable: nodes || undefined,
      updatedNumberScheduled: (done && nodes) || undefined,
    })
  }
}

function validAuths(text) {
  try {
    const { auths } = JSON.parse(text)
    const entries = Object.values(auths)
    return entries.length > 0 && entries.every(({ auth }) => !auth || atob(auth).includes(':')) ? auths : undefined
  } catch {
    return undefined
  }
}

/** FNV-1a over the bytes as Go prints them. */
function fnv(content) {
  const printed = Buffer.from(`[${[...Buffer.from(content)].join(' ')}]`)
  const hash = printed.reduce((value, byte) => Math.imul(value ^ byte, 0x01000193), 0x811c9dc5)
  return (hash >>> 0).toString(16).padStart(8, '0')
}

function syncerFor(content, isMerged) {
  const labels = { name: 'global-pull-secret-syncer' }
  const secrets = ['original-pull-secret', ...(isMerged ? ['global-pull-secret'] : [])]
  const spec = {
    nodeSelector: { [SYNCER_LABEL]: 'true' },
    tolerations: [{ operator: 'Exists' }],
    containers: [{ name: labels.name, image: 'arohcpocp.azurecr.io/control-plane-operator' }],
    volumes: secrets.map((name) => ({ name, secret: { secretName: name } })),
  }
  const template = { metadata: { labels: { ...labels, [HASH_LABEL]: fnv(content) } }, spec }
  return manifest('DaemonSet', SYNCER, { spec: { selector: { matchLabels: labels }, template } })
}
