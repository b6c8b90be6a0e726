// The External Secrets operator and its operand, reading from vaults in memory.
import { idOf } from '../api/mirror.ts'
import {
  condition,
  decodeData,
  encodeData,
  hashOf,
  hasLabels,
  isTrue,
  manifest,
  mapValues,
  now,
  ownedBy,
} from '../api/objects.ts'
import { entraError } from '../azure/replies.ts'
import { deployment, isRolledOut } from './deployments.ts'
import { renewLease } from './external-secrets-lease.ts'
import { executeTemplate, TemplateError } from './go-template.ts'
import { each } from './loop.ts'
import { EXTERNAL_SECRETS } from './olm/packages.ts'

const OPERAND = 'external-secrets'
const WEBHOOK = 'secretstore-validate'
const IMAGE = 'registry.redhat.io/external-secrets-operator/external-secrets-rhel9'
const TOKEN_URL = 'https://login.microsoftonline.com/oauth2/v2.0/token'
const DATA_HASH = 'reconcile.external-secrets.io/data-hash'
const MANAGED = 'reconcile.external-secrets.io/managed'
/** The real controller renews every two seconds, which would only add to the load of a test. */
const RENEW_MS = 10_000
const KINDS = [
  'ClusterSecretStore',
  'ExternalSecret',
  'ExternalSecretsConfig',
  'Secret',
  'ServiceAccount',
  'Deployment',
]

const versionOf = ({ metadata }) => `${metadata.generation}-${hashOf([metadata.labels, metadata.annotations], 32)}`
const withoutSlash = (url = '') => url.replace(/\/$/, '')

/** A failure whose text is the reason in an event; the condition itself says little. */
class Refusal extends Error {}

export class ExternalSecrets {
  /** By URL; each is a Map of secrets. */
  vaults = new Map()
  /** The identities that may read them. */
  clientIds = new Set()
  #cluster
  #refreshes = 0
  #isFrozen = false
  #renewedAt = 0
  /** By service: the error that it answers with. */
  #refusals = new Map()
  /** By UID, what each object was last reconciled for. The real pauses after a failure grow to minutes; here they never end. */
  #reconciled = new Map()

  constructor(cluster) {
    this.#cluster = cluster
  }

  /** What happens once an hour. */
  refresh() {
    this.#refreshes++
    return this.#cluster.settle()
  }

  /** Has `entra` or `vault` answer the controller with this error, until `admit`. */
  refuse = (service, reply) => void this.#refusals.set(service, reply)
  admit = () => this.#refusals.clear()

  /** The controller does nothing from now on, though its pod stays ready. */
  freeze() {
    this.#isFrozen = true
  }

  thaw() {
    this.#isFrozen = false
    this.#renewedAt = 0
    this.#cluster.loop.wake()
  }

  start() {
    const cluster = this.#cluster
    this.vaults.set(cluster.facts.key_vault_uri, cluster.vault)
    this.clientIds.add(cluster.facts.eso_client_id)
    cluster.kubelet.rules.push(({ metadata }) => metadata.namespace === OPERAND && { startMs: cluster.delays.webhook })
    cluster.control('external secrets operator', ['ExternalSecretsConfig', 'Deployment'], () => this.#runOperand())
    cluster.control('external secrets', KINDS, async () => {
      if (this.#isFrozen || !isRolledOut(cluster.peek('Deployment', `${OPERAND}/${OPERAND}`))) return
      if (Date.now() - this.#renewedAt >= RENEW_MS) {
        await renewLease(cluster)
        this.#renewedAt = Date.now()
      }
      await each(cluster.peekAll('ClusterSecretStore'), (store) => this.#validate(store))
      await each(cluster.peekAll('ExternalSecret'), (external) => this.#sync(external))
    })
  }

  async #runOperand() {
    const cluster = this.#cluster
    const config = cluster.peek('ExternalSecretsConfig', 'cluster')
    if (!config || !cluster.olm.runningVersion(EXTERNAL_SECRETS)) return
    const webhook = `${OPERAND}/${OPERAND}-webhook`
    const serves = isRolledOut(cluster.peek('Deployment', webhook))
    // A webhook that nobody serves refuses everything; to serve it is to take it away.
    if (!serves) await cluster.ensure(webhookConfiguration())
    else if (cluster.peek('ValidatingWebhookConfiguration', WEBHOOK))
      await cluster.remove('ValidatingWebhookConfiguration', WEBHOOK)
    await cluster.ensure(manifest('Namespace', OPERAND))
    await each([webhook, `${OPERAND}/${OPERAND}`], (id) => cluster.ensure(deployment(config, id, IMAGE)))
    const conditions = [
      condition('Degraded', false, 'Ready', ''),
      condition('Ready', serves, serves ? 'Ready' : 'Progressing', ''),
    ]
    await cluster.setStatus(config, { conditions })
  }

  /** Validation signs in to Entra but reads nothing from the vault, and a change of the ServiceAccount does not start it. */
  async #validate(store) {
    const stamp = `${versionOf(store)} ${this.#refreshes}`
    if (this.#reconciled.get(store.metadata.uid) === stamp) return
    const ready = await this.#attempt(store, 'InvalidProviderConfig', async () => this.#signIn(store))
    const state = ready ? ['Valid', 'store validated'] : ['InvalidProviderConfig', 'unable to create client']
    await this.#cluster.setStatus(store, {
      capabilities: 'ReadWrite',
      conditions: [condition('Ready', ready, ...state)],
    })
    this.#reconciled.set(store.metadata.uid, stamp)
  }

  #signIn(store) {
    const clientId = this.#identityOf(store)
    const policies =
      this.#cluster.peek('ExternalSecretsConfig', 'cluster')?.spec?.controllerConfig?.networkPolicies ?? []
    const rules = policies
      .filter(({ componentName }) => componentName === 'ExternalSecretsCoreController')
      .flatMap(({ egress }) => egress)
    if (!rules.some(({ ports }) => !ports || ports.some(({ port }) => port === 443))) {
      throw new Refusal(`Post "${TOKEN_URL}": dial tcp: i/o timeout`)
    }
    const unknown = this.clientIds.has(clientId) ? undefined : entraError(700016, 'No such application.', 400)
    const { status, body } = this.#refusals.get('entra') ?? unknown ?? {}
    if (status)
      throw new Refusal(
        `http call(${TOKEN_URL})(POST) error: reply status code was ${status}:\n${JSON.stringify(body)}`,
      )
  }

  #identityOf(store) {
    const { serviceAccountRef: reference = {}, tenantId } = store.spec.provider?.azurekv ?? {}
    const account = this.#cluster.peek('ServiceAccount', `${reference.namespace}/${reference.name}`)
    if (!account) throw new Refusal(`ServiceAccount "${reference.name}" not found`)
    const annotation = (name) => account.metadata.annotations?.[`azure.workload.identity/${name}`]
    if (!annotation('client-id'))
      throw new Refusal(
        "missing clientID: either serviceAccountRef or service account annotation 'azure.workload.identity/client-id' is missing",
      )
    if (tenantId && annotation('tenant-id') && !store.spec.provider.azurekv.useAzureSDK) {
      throw new Refusal(
        "multiple tenantID found. Check secretRef, 'spec.provider.azurekv.tenantId', and serviceAccountRef",
      )
    }
    return annotation('client-id')
  }

  /** A change of the store or the vault starts no refresh: `SecretSynced` stays until the next hour. */
  async #sync(external) {
    const cluster = this.#cluster
    const { namespace, name, uid } = external.metadata
    const version = versionOf(external)
    const { name: targetName = name, creationPolicy = 'Owner' } = external.spec.target ?? {}
    const id = `${namespace}/${targetName}`
    // The controller sees only the Secrets that carry its label.
    const stampOf = (secret) =>
      `${version} ${this.#refreshes} ${secret?.metadata.labels?.[MANAGED] && creationPolicy !== 'Orphan' ? hashOf(secret.data ?? {}) : ''}`
    const target = cluster.peek('Secret', id)
    if (this.#reconciled.get(uid) === stampOf(target)) return
    if (!cluster.elapsed(`external secret ${uid} ${version}`, cluster.delays.lag)) return

    const missing = !target && creationPolicy === 'Merge'
    let [step, written] = ['could not get secret data from provider', target]
    const succeeded = await this.#attempt(external, 'UpdateFailed', async () => {
      const values = this.#read(external)
      step = 'could not update secret'
      if (!missing && creationPolicy !== 'None') written = await this.#write(external, id, values)
    })
    const state = missing
      ? ['SecretMissing', 'secret will not be created due to CreationPolicy=Merge']
      : ['SecretSynced', 'secret synced']
    await cluster.setStatus(
      external,
      succeeded
        ? { refreshTime: now(), syncedResourceVersion: version, conditions: [condition('Ready', true, ...state)] }
        : { ...external.status, conditions: [condition('Ready', false, 'SecretSyncedError', step)] },
    )
    this.#reconciled.set(uid, stampOf(written))
  }

  #read({ metadata, spec }) {
    const cluster = this.#cluster
    const store = cluster.peek('ClusterSecretStore', spec.secretStoreRef?.name)
    if (!isTrue(store, 'Ready')) throw new Refusal(`ClusterSecretStore "${spec.secretStoreRef?.name}" is not ready`)
    const allows = ({ namespaces, namespaceSelector }) =>
      namespaces?.includes(metadata.namespace) ||
      (namespaceSelector && hasLabels(cluster.peek('Namespace', metadata.namespace), namespaceSelector.matchLabels))
    if (store.spec.conditions && !store.spec.conditions.some(allows)) {
      throw new Refusal(
        `using cluster store "${idOf(store)}" is not allowed from namespace "${metadata.namespace}": denied by spec.condition`,
      )
    }
    this.#signIn(store)
    const url = withoutSlash(store.spec.provider.azurekv.vaultUrl)
    const [, vault] = [...this.vaults].find(([known]) => withoutSlash(known) === url) ?? []
    if (!vault) throw new Refusal(`Get "${url}/secrets": dial tcp: no such host`)
    const { status, body } = this.#refusals.get('vault') ?? {}
    if (status) {
      const { code, message, innererror } = body.error
      throw new Refusal(
        `keyvault.BaseClient#GetSecret: Failure responding to request: StatusCode=${status} -- Original Error: autorest/azure: Service returned an error. Status=${status} Code="${code}" Message="${message}" InnerError=${JSON.stringify(innererror)}`,
      )
    }
    const entries = (spec.data ?? []).map(({ secretKey, remoteRef }) => [secretKey, vault.get(remoteRef.key)])
    if (entries.some(([, value]) => value === undefined)) throw new Refusal('Secret does not exist')
    return Object.fromEntries(entries)
  }

  async #write(external, id, values) {
    const cluster = this.#cluster
    const { template, creationPolicy = 'Owner' } = external.spec.target ?? {}
    const fill = (text) => executeTemplate(text, values)
    const own = template?.data ? mapValues(template.data, fill) : values
    const kept = creationPolicy === 'Merge' ? decodeData(cluster.peek('Secret', id)) : {}
    const data = Object.fromEntries(Object.entries(encodeData({ ...kept, ...own })).sort())
    const { labels, annotations } = template ? (template.metadata ?? {}) : external.metadata
    const metadata = {
      labels: { ...labels, [MANAGED]: 'true' },
      annotations: { ...annotations, [DATA_HASH]: hashOf(data) },
      ...(creationPolicy === 'Owner' && ownedBy(external)),
    }
    const secret = manifest('Secret', id, { metadata, type: template?.type, data })
    const manager = `externalsecrets.external-secrets.io/${external.metadata.name}`
    return cluster.peek('Secret', id)
      ? cluster.patch('Secret', id, secret, manager)
      : cluster.create(secret, { manager })
  }

  /** Whether `work` succeeded. Why not is an event. */
  async #attempt(object, reason, work) {
    try {
      await work()
      return true
    } catch (error) {
      if (!(error instanceof Refusal || error instanceof TemplateError) && error.status !== 422) throw error
      await recordWarning(this.#cluster, object, reason, error.message)
      return false
    }
  }
}

/** A repeated message moves its Event's time. The Events of an object without a namespace go to `default`. */
function recordWarning(cluster, { apiVersion, kind, metadata: { namespace, name, uid } }, reason, message) {
  const id = `${namespace ?? 'default'}/${name}.${hashOf([uid, message])}`
  const involvedObject = { apiVersion, kind, namespace, name, uid }
  const count = (cluster.peek('Event', id)?.count ?? 0) + 1
  const event = { apiVersion: 'v1', type: 'Warning', reason, message, involvedObject, count, lastTimestamp: now() }
  return cluster.enforce(manifest('Event', id, event))
}

function webhookConfiguration() {
  const webhook = {
    name: 'validate.clustersecretstore.external-secrets.io',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: 'Fail',
    clientConfig: { service: { namespace: OPERAND, name: `${OPERAND}-webhook` } },
    rules: [
      { apiGroups: ['external-secrets.io'], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE'], resources: ['*'] },
    ],
  }
  return manifest('ValidatingWebhookConfiguration', WEBHOOK, { webhooks: [webhook] })
}
