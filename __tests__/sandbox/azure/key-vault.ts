import { azureError } from './replies.ts'
import { READ_SECRET } from './roles.ts'

const resourceOf = ({ hostname }) => `https://${hostname.replace(/^[^.]*\./, '')}`

/** Serves `cluster.vault` and the other vaults that External Secrets reads. */
export class KeyVault {
  /** The dates on which secrets expire, by name. The vault serves them afterwards too. */
  expiries = new Map()
  #cluster
  #entra
  #roles

  constructor(cluster, entra, roles) {
    this.#roles = roles
    this.#cluster = cluster
    this.#entra = entra
  }

  challenge({ url }) {
    const authority = `https://login.microsoftonline.com/${this.#cluster.facts.tenant_id}`
    const headers = { 'www-authenticate': `Bearer authorization="${authority}", resource="${resourceOf(url)}"` }
    return { ...azureError(401, 'Unauthorized', 'AKV10000: The request has no token.'), headers }
  }

  read(request) {
    const { url, method } = request
    const caller = this.#entra.callerOf(request, resourceOf(url))
    if (!caller) return this.challenge(request)
    const name = /^\/secrets\/([^/]+)\/?$/.exec(url.pathname)?.[1]
    if (method !== 'GET' || !name) return azureError(403, 'Forbidden', 'The caller may only read.', 'ForbiddenByRbac')
    const id = `${this.#roles.vaultId(url.hostname.split('.')[0])}/secrets/${name}`
    if (!this.#roles.allows(caller, READ_SECRET, id))
      return azureError(403, 'Forbidden', 'Caller is not authorized to perform action on resource.', 'ForbiddenByRbac')
    const known = [...this.#cluster.externalSecrets.vaults].find(([address]) => URL.parse(address)?.host === url.host)
    const value = (known?.[1] ?? this.#cluster.vault).get(name)
    if (value === undefined) return azureError(404, 'SecretNotFound', `There is no secret ${name} in this vault.`)
    const exp = this.expiries.has(name) ? Math.floor(this.expiries.get(name) / 1000) : undefined
    return { body: { value, id: `${url.origin}/secrets/${name}/0123456789abcdef`, attributes: { enabled: true, exp } } }
  }
}
