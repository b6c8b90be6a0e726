import { randomSecret } from '../openshift.ts'
import { entraError } from './replies.ts'

export const ISSUER = 'https://token.actions.githubusercontent.com'
export const SUBJECT = 'repo:org@1001/infrastructure@2002:ref:refs/heads/main'

const AUDIENCES = {
  'login.microsoftonline.com': 'api://AzureADTokenExchange',
  'login.microsoftonline.us': 'api://AzureADTokenExchangeUSGov',
}

const WORKLOAD = 'system:serviceaccount:external-secrets-operator:external-secrets-sa'

const encode = (part) => Buffer.from(JSON.stringify(part)).toString('base64url')

/** GitHub's token endpoint, and the tenant that trades those tokens for its own. */
export class Entra {
  clientId = '66666666-6666-4666-8666-666666666666'
  /** Entra takes a tenant's domain wherever it takes its ID. */
  domain = 'sandbox.onmicrosoft.com'
  /** The subjects of the identity's federated credentials. */
  trusted = [SUBJECT]
  /** The subject of the job's token. */
  subject = SUBJECT
  #unspent = new Map()
  #resources = new Map()
  #requestToken
  #cluster

  constructor(cluster) {
    this.#cluster = cluster
  }

  get requestToken() {
    return (this.#requestToken ??= this.#secret())
  }

  idToken({ url, headers }) {
    if (headers.authorization !== `Bearer ${this.requestToken}`) return { status: 401, body: { message: 'Bad token' } }
    const claims = { iss: ISSUER, sub: this.subject, aud: url.searchParams.get('audience') }
    const value = `${encode({ alg: 'RS256' })}.${encode(claims)}.${this.#secret()}`
    this.#unspent.set(value, claims)
    return { body: { value } }
  }

  answer(request) {
    const { facts, entraApp, externalSecrets } = this.#cluster
    const [, tenant, endpoint] = /^\/([^/]*)\/?(.*)$/.exec(request.url.pathname)
    const isOtherCloud = this.#cluster.options.isGovernment && !request.url.hostname.endsWith('.us')
    if (isOtherCloud || ![facts.tenant_id, this.domain].includes(tenant))
      return entraError(90002, `Tenant '${tenant}' not found.`, 400)
    if (endpoint === 'v2.0/.well-known/openid-configuration') return { body: entraApp.discovery() }
    if (endpoint === 'discovery/v2.0/keys') return { body: entraApp.signingKeys() }
    if (endpoint !== 'oauth2/v2.0/token') return { status: 404, body: '' }

    const form = new URLSearchParams(request.body)
    if (form.get('grant_type') === 'authorization_code') return entraApp.token(request, form)
    if (form.has('client_secret')) return entraApp.appToken(form)
    if (externalSecrets.clientIds.has(form.get('client_id'))) return this.#exchangeForWorkload(request, form)
    return this.#exchangeForWorkflow(request, form)
  }

  /** The federated credential of External Secrets' identity names one ServiceAccount. */
  #exchangeForWorkload({ url }, form) {
    const { aud, sub } = JSON.parse(Buffer.from(form.get('client_assertion').split('.')[1], 'base64url').toString())
    if (!aud.includes(AUDIENCES[url.hostname])) return entraError(700212, 'No record matches the audience.')
    return sub === WORKLOAD ? this.#grant(form) : entraError(700213, 'No record matches the subject.')
  }

  #exchangeForWorkflow({ url }, form) {
    if (form.get('client_id') !== this.clientId) return entraError(700016, 'No such application in the directory.', 400)

    // Stricter than the real one, where a token can be used again for five minutes.
    const claims = this.#unspent.get(form.get('client_assertion'))
    this.#unspent.delete(form.get('client_assertion'))
    if (!claims) return entraError(700024, 'The client assertion has expired.')
    if (claims.aud !== AUDIENCES[url.hostname]) return entraError(700212, 'No record matches the audience.')
    if (!this.trusted.includes(claims.sub)) return entraError(700213, 'No record matches the subject.')
    return this.#grant(form)
  }

  #grant(form) {
    const token = this.issue(form.get('scope').replace(/\/+\.default.*/, ''), form.get('client_id'))
    return { body: { token_type: 'Bearer', expires_in: 3599, access_token: token } }
  }

  /** An access token for one resource, such as `https://vault.azure.net`. */
  issue(resource, clientId = this.clientId) {
    const token = this.#secret()
    this.#resources.set(token, { resource, clientId })
    return token
  }

  /** The client ID in the request's token, if that is one for `resource`. */
  callerOf({ headers }, resource) {
    const token = this.#resources.get(headers.authorization?.replace('Bearer ', ''))
    return token?.resource === resource ? token.clientId : undefined
  }

  /** A stand-in for `az` after azure/login or `az login --identity`, to put on PATH. */
  cliScript({ isManagedIdentity = false } = {}) {
    const refusal = `  *--tenant*) echo "ERROR: Tenant shouldn't be specified for managed identity account" >&2; exit 1;;`
    const cases = ['https://management.azure.com', 'https://vault.azure.net'].map((resource) => {
      const token = { accessToken: this.issue(resource), expires_on: Math.floor(Date.now() / 1000) + 3600 }
      return `  "account get-access-token "*"--resource ${resource}"*) echo '${JSON.stringify(token)}';;`
    })
    return [
      '#!/bin/sh',
      'case "$*" in',
      ...(isManagedIdentity ? [refusal] : []),
      ...cases,
      '  *) exit 2;;',
      'esac',
      '',
    ].join('\n')
  }

  #secret() {
    const secret = randomSecret()
    this.#cluster.secrets.push(secret)
    return secret
  }
}
