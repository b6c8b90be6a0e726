// Red Hat's operator around the real External Secrets: it installs the controller and the webhook.
import { randomUUID } from 'node:crypto'
import { idOf } from '../api/mirror.ts'
import { base64, condition, conditionOf, manifest } from '../api/objects.ts'
import { pki } from '../api/pki.ts'
import { Azure } from '../azure/azure.ts'
import { deployment, isRolledOut } from '../controllers/deployments.ts'
import { each } from '../controllers/loop.ts'
import { EXTERNAL_SECRETS } from '../controllers/olm/packages.ts'
import { WEBHOOK } from './programs.ts'
import { released } from './releases.ts'

const OPERAND = 'external-secrets'
const IMAGE = 'registry.redhat.io/external-secrets-operator/external-secrets-rhel9'
const ARGS = { [OPERAND]: ['--concurrent=1', '--enable-leader-election=true'], [WEBHOOK]: ['webhook'] }
const RBAC_KINDS = ['ServiceAccount', 'ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding']

/** `cluster.externalSecrets` for the real controller. */
export class RealExternalSecrets {
  /** By URL; each is a Map of secrets. */
  vaults = new Map()
  /** The identities that may read them. */
  clientIds = new Set()
  #cluster
  #runtime

  constructor(cluster, runtime) {
    this.#cluster = cluster
    this.#runtime = runtime
    /** What the real programs reach as Entra ID and Key Vault. */
    this.azure = new Azure(cluster)
  }

  refuse = (service, reply) => this.azure.refuse(service, reply)
  admit = () => this.azure.reset()
  freeze = () => this.#runtime.freeze(OPERAND)
  thaw = () => this.#runtime.thaw(OPERAND)

  /** Has every ExternalSecret read its vault now. For one that was failing already, it does not wait for the result. */
  refresh() {
    const cluster = this.#cluster
    return each(cluster.peekAll('ExternalSecret').map(idOf), async (id) => {
      const metadata = { annotations: { 'force-sync': randomUUID() } }
      const before = await cluster.patch('ExternalSecret', id, { metadata }, 'sandbox')
      await cluster.until(() => {
        const live = cluster.peek('ExternalSecret', id)
        const hasSynced = live.status?.syncedResourceVersion !== before.status?.syncedResourceVersion
        return hasSynced || conditionOf(live, 'Ready')?.status === 'False'
      })
    })
  }

  start() {
    const cluster = this.#cluster
    this.vaults.set(cluster.facts.key_vault_uri, cluster.vault)
    this.clientIds.add(cluster.facts.eso_client_id)
    // The controller needs none of the generators' kinds but their state, and each kind costs the API server time.
    const isNeeded = ({ spec }) => spec.group === 'external-secrets.io' || spec.names.kind === 'GeneratorState'
    const crds = released(OPERAND, 'CustomResourceDefinition').filter(isNeeded)
    cluster.olm.packages.get(EXTERNAL_SECRETS).crds = ['externalsecretsconfigs.operator.openshift.io', ...crds]
    cluster.control('external secrets operator', ['ExternalSecretsConfig', 'Deployment'], () => this.#runOperand())
  }

  async #runOperand() {
    const cluster = this.#cluster
    const config = cluster.peek('ExternalSecretsConfig', 'cluster')
    if (!config || !cluster.olm.runningVersion(EXTERNAL_SECRETS)) return
    await cluster.ensure(manifest('Namespace', OPERAND))
    const rights = RBAC_KINDS.flatMap((kind) => released(OPERAND, kind)).map(inOperandNamespace)
    await each(rights, (object) => cluster.ensure(object))
    const workloads = await Promise.all(
      Object.entries(ARGS).map(([name, args]) => {
        const wanted = deployment(config, `${OPERAND}/${name}`, IMAGE, { serviceAccountName: name })
        wanted.spec.template.spec.containers[0].args = args
        return cluster.ensure(wanted)
      }),
    )
    await each(released(OPERAND, 'ValidatingWebhookConfiguration'), (one) => cluster.ensure(this.#onLoopback(one)))
    const ready = workloads.every(isRolledOut)
    const conditions = [
      condition('Degraded', false, 'Ready', ''),
      condition('Ready', ready, ready ? 'Ready' : 'Progressing', ''),
    ]
    await cluster.setStatus(config, { conditions })
  }

  #onLoopback(configuration) {
    const webhooks = configuration.webhooks.map((webhook) => {
      const url = `https://${this.#runtime.services[WEBHOOK]}${webhook.clientConfig.service.path}`
      return { ...webhook, clientConfig: { url, caBundle: base64(pki().caCert) } }
    })
    return { ...configuration, webhooks }
  }
}

/** The release's manifests are for the namespace `default`. */
const inOperandNamespace = (object) =>
  JSON.parse(JSON.stringify(object, (key, value) => (key === 'namespace' ? OPERAND : value)))
