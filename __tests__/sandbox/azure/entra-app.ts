import { generateKeyPairSync, sign } from 'node:crypto'
import { hashOf } from '../api/objects.ts'
import { randomSecret } from '../openshift.ts'
import { entraError } from './replies.ts'

const LOGIN = 'https://login.microsoftonline.com'
const SCOPES = ['openid', 'profile', 'email', 'offline_access']
const KEY_ID = 'sandbox'

const encode = (part) => Buffer.from(JSON.stringify(part)).toString('base64url')

let keyPair
const keys = () => (keyPair ??= generateKeyPairSync('rsa', { modulusLength: 2048 }))

/** The app registration that people sign in to: the tenant's side of the authorization-code flow. */
export class EntraApp {
  /** A second valid secret, as the application has during a rotation. */
  otherSecret
  #cluster
  #codes = new Map()

  constructor(cluster) {
    this.#cluster = cluster
  }

  get #tenantUrl() {
    return `${LOGIN}/${this.#cluster.facts.tenant_id}`
  }

  #accepts(secret) {
    return Boolean(secret) && [this.#cluster.consoleSecret, this.otherSecret].includes(secret)
  }

  discovery() {
    return {
      issuer: `${this.#tenantUrl}/v2.0`,
      authorization_endpoint: `${this.#tenantUrl}/oauth2/v2.0/authorize`,
      token_endpoint: `${this.#tenantUrl}/oauth2/v2.0/token`,
      jwks_uri: `${this.#tenantUrl}/discovery/v2.0/keys`,
      response_types_supported: ['code', 'id_token', 'code id_token', 'id_token token'],
      scopes_supported: SCOPES,
      id_token_signing_alg_values_supported: ['RS256'],
    }
  }

  signingKeys = () => ({ keys: [{ ...keys().publicKey.export({ format: 'jwk' }), kid: KEY_ID, use: 'sig' }] })

  /** What `person` gets at the sign-in page `url`: `{redirect}` with a code, or `{error}`. */
  authorize(url, person) {
    const { entra_client_id: clientId, entra_web_redirect_uris: redirectUris } = this.#cluster.facts
    const {
      client_id: client,
      redirect_uri: redirectUri,
      scope = '',
      state = '',
    } = Object.fromEntries(url.searchParams)
    const page = url.origin + url.pathname
    if (page !== this.discovery().authorization_endpoint) return { error: `${page} is not this tenant's sign-in page.` }
    if (client !== clientId) return { error: `AADSTS700016: No application ${client} in the directory.` }
    if (!redirectUris.includes(redirectUri)) return { error: `AADSTS50011: ${redirectUri} is not a redirect URI.` }
    const unknown = scope.split(' ').find((name) => !SCOPES.includes(name))
    if (unknown !== undefined) return { error: `AADSTS650053: The scope '${unknown}' does not exist.` }

    const code = randomSecret()
    this.#codes.set(code, { person, scopes: scope.split(' ') })
    return { redirect: `${redirectUri}?${new URLSearchParams({ code, state })}` }
  }

  /** Trades a code for `{claims}`, or gives `{refusal}`. */
  redeem({ code, clientSecret }) {
    const { facts } = this.#cluster
    if (!this.#accepts(clientSecret)) return { refusal: entraError(7000215, 'Invalid client secret provided.') }
    const { person, scopes } = this.#codes.get(code) ?? {}
    if (!this.#codes.delete(code)) return { refusal: entraError(70008, 'The code has expired.', 400) }

    const { username, groups = [], objectId, email } = person
    const issued = Math.floor(Date.now() / 1000)
    const claims = {
      iss: this.discovery().issuer,
      aud: facts.entra_client_id,
      iat: issued,
      exp: issued + 3600,
      // Entra's subject differs for each application, and is not the object ID.
      sub: hashOf([username, facts.entra_client_id], 43),
      tid: facts.tenant_id,
      ...(groups.length > 0 && { groups }),
      ...(scopes.includes('profile') && { preferred_username: username, oid: objectId }),
      ...(scopes.includes('email') && { email }),
    }
    return { claims }
  }

  /** The token endpoint's reply to the grant `client_credentials` with a secret. */
  appToken(form) {
    const { facts } = this.#cluster
    if (form.get('client_id') !== facts.entra_client_id) return entraError(700016, 'No such application.', 400)
    if (!this.#accepts(form.get('client_secret'))) return entraError(7000215, 'Invalid client secret provided.')
    if (!form.get('scope')?.endsWith('/.default')) return entraError(1002012, 'The scope is not valid.', 400)
    return { body: { token_type: 'Bearer', expires_in: 3599, access_token: randomSecret() } }
  }

  /** The token endpoint's reply to the grant `authorization_code`. */
  token({ headers }, form) {
    const [, basic = ''] = atob(headers.authorization?.replace('Basic ', '') ?? '').split(':')
    const clientSecret = form.get('client_secret') ?? decodeURIComponent(basic)
    const { claims, refusal } = this.redeem({ code: form.get('code'), clientSecret })
    if (refusal) return refusal
    const signed = `${encode({ alg: 'RS256', typ: 'JWT', kid: KEY_ID })}.${encode(claims)}`
    const idToken = `${signed}.${sign('sha256', Buffer.from(signed), keys().privateKey).toString('base64url')}`
    return { body: { token_type: 'Bearer', expires_in: 3599, access_token: randomSecret(), id_token: idToken } }
  }
}
