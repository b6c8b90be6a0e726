import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { tool } from '../run-folder.ts'
import { azureError } from './replies.ts'

const SUBJECT = ['CN=system:customer-break-glass:system-admin', 'O=system:masters']
/** Azure issues a credential in each of these, since a cluster whose last update failed may well work. */
const TERMINAL_STATES = ['Succeeded', 'Failed', 'Canceled']

/** The ARO resource of one cluster, hosted or classic. */
export class ResourceManager {
  /** What reads of the cluster find, in turn. The last one stays. */
  states = ['Succeeded']
  /** The same for each new credential request. */
  operationStates = ['Provisioning', 'Succeeded']
  apiVersions = ['2026-10-01', '2026-09-01-preview']
  /** Overrides `url` and `visibility`. */
  api = {}
  #operations = new Map()
  #cluster
  #entra
  #roles

  constructor(cluster, entra, roles) {
    this.#roles = roles
    this.#cluster = cluster
    this.#entra = entra
  }

  /** The name of the service that a request is for, and the function that answers it. */
  dispatch(request) {
    const id = this.#cluster.facts.cluster_id
    const path = request.url.pathname
    const operation = this.#operations.get(path.split('/').at(-1))
    const routes = [
      ['cluster', 'GET', path === id, () => this.#read()],
      ['credential', 'POST', path === `${id}/requestAdminCredential` && !this.#isClassic, () => this.#start(request)],
      ['credential', 'POST', path === `${id}/listAdminCredentials` && this.#isClassic, () => this.#list()],
      ['status', 'GET', operation && path.includes('/hcpOperationStatuses/'), () => this.#status(operation)],
      ['result', 'GET', operation && path.includes('/hcpOperationResults/'), () => this.#result(operation)],
    ]
    const unknown = ['unknown', '', true, () => azureError(404, 'ResourceNotFound', `${path} was not found.`)]
    const [service, , , answer] = routes.find(([, method, matches]) => matches && method === request.method) ?? unknown
    return [service, () => this.#refusal(request, service) ?? answer()]
  }

  get #isClassic() {
    return this.#cluster.facts.cluster_id.includes('/openShiftClusters/')
  }

  get #api() {
    return { url: this.#cluster.facts.api_url, visibility: 'Public', ...this.api }
  }

  get #origin() {
    return `https://management.${this.#cluster.options.isGovernment ? 'usgovcloudapi.net' : 'azure.com'}`
  }

  /** The action that a request takes, and where. The rights to an operation are those on its resource group. */
  #needOf(service) {
    const { cluster_id: id } = this.#cluster.facts
    const type = id.split('/').at(-2)
    return {
      cluster: [`${type}/read`, id],
      credential: [`${type}/${this.#isClassic ? 'listAdminCredentials' : 'requestAdminCredential'}/action`, id],
      status: ['locations/hcpOperationStatuses/read', this.#roles.resourceGroup],
      result: ['locations/hcpOperationResults/read', this.#roles.resourceGroup],
    }[service]
  }

  #refusal(request, service) {
    if (request.url.origin !== this.#origin) return azureError(404, 'SubscriptionNotFound', 'No such subscription.')
    const caller = this.#entra.callerOf(request, this.#origin)
    if (!caller) {
      const challenge = `Bearer authorization_uri="https://login.windows.net/${this.#cluster.facts.tenant_id}", error="invalid_token"`
      return {
        ...azureError(401, 'InvalidAuthenticationToken', 'Invalid token.'),
        headers: { 'www-authenticate': challenge },
      }
    }
    const [action, scope] = this.#needOf(service) ?? []
    if (action && !this.#roles.allows(caller, `Microsoft.RedHatOpenShift/${action}`, scope)) {
      const message = `The client '${caller}' does not have authorization to perform action 'Microsoft.RedHatOpenShift/${action}'.`
      return azureError(403, 'AuthorizationFailed', message)
    }
    const versions = this.#isClassic ? ['2025-07-25'] : this.apiVersions
    if (versions.includes(request.url.searchParams.get('api-version'))) return undefined
    return azureError(400, 'NoRegisteredProviderFound', `The supported api-versions are ${versions.join()}.`)
  }

  #read() {
    const provisioningState = next(this.states)
    const kms = { vaultName: this.#cluster.facts.key_vault_name }
    const hosted = { api: this.#api, etcd: { dataEncryption: { customerManaged: { kms } } } }
    return {
      body: { properties: { provisioningState, ...(this.#isClassic ? { apiserverProfile: this.#api } : hosted) } },
    }
  }

  /** A classic cluster's kubeconfig never names an authority. */
  #list() {
    return { body: { kubeconfig: btoa(this.#cluster.kubeconfig({ server: this.#api.url, ca: '' })) } }
  }

  #start({ url, body }) {
    if (!TERMINAL_STATES.includes(this.states[0]))
      return azureError(409, 'Conflict', `The cluster is ${this.states[0]}.`)
    const { certificateSigningRequest: csr } = JSON.parse(body)
    if (!isAcceptable(csr))
      return azureError(400, 'InvalidRequestContent', 'The certificate request is not acceptable.')
    const id = randomUUID()
    this.#operations.set(id, { csr, states: [...this.operationStates] })
    const subscription = this.#cluster.facts.cluster_id.split('/', 3).join('/')
    const link = (kind) =>
      `${this.#origin}${subscription}/providers/Microsoft.RedHatOpenShift/locations/eastus/${kind}/${id}${url.search}`
    return {
      status: 202,
      headers: { 'azure-asyncoperation': link('hcpOperationStatuses'), location: link('hcpOperationResults') },
    }
  }

  #status(operation) {
    const status = next(operation.states)
    const error = status === 'Failed' ? { code: 'InternalServerError', message: 'The signer is down.' } : undefined
    return { body: { status, error } }
  }

  #result({ csr, states: [status] }) {
    if (['Failed', 'Canceled'].includes(status)) return azureError(500, 'InternalServerError', 'Internal server error.')
    if (status !== 'Succeeded') return { status: 202 }
    const { pki } = this.#cluster
    // As on ARO: a certificate without its key, and the server's own certificate where the CA should be.
    const user = { 'client-certificate-data': btoa(pki.signCsr(csr)) }
    const kubeconfig = this.#cluster.kubeconfig({ server: this.#api.url, ca: pki.cert, user })
    return { body: { kubeconfig, expirationTimestamp: new Date(Date.now() + 86_400_000).toISOString() } }
  }
}

const next = (states) => (states.length > 1 ? states.shift() : states[0])

function isAcceptable(csr) {
  if (!csr?.startsWith('-----BEGIN CERTIFICATE REQUEST-----')) return false
  const args = ['req', '-noout', '-verify', '-subject', '-nameopt', 'RFC2253']
  const subject = /^subject=(.*)$/m.exec(
    execFileSync(tool('openssl'), args, { input: csr, encoding: 'utf8', stdio: 'pipe' }),
  )
  return subject?.[1].split(',').sort().join() === SUBJECT.join()
}
