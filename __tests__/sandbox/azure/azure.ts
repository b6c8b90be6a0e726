// GitHub's OIDC endpoint, Entra ID, Key Vault and Resource Manager, for the real SDKs to talk to.
import { writeFileSync } from 'node:fs'
import { createServer as createHttpServer } from 'node:http'
import { createServer } from 'node:https'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { certificateFor, pki } from '../api/pki.ts'
import { startHttpProxy } from '../network/http-proxy.ts'
import { listen } from '../network/ports.ts'
import { scratch } from '../run-folder.ts'
import { Entra } from './entra.ts'
import { KeyVault } from './key-vault.ts'
import { ResourceManager } from './resource-manager.ts'
import { Roles } from './roles.ts'

const LOGIN_HOSTS = ['login.microsoftonline.com', 'login.microsoftonline.us']
const ARM_HOSTS = ['management.azure.com', 'management.usgovcloudapi.net']
const VAULT_DOMAINS = ['vault.azure.net', 'vault.usgovcloudapi.net']

/** The Azure around `cluster`: its facts name the tenant, the vault and the resource, and `cluster.vault` is the vault. */
export async function startAzure(cluster) {
  const azure = new Azure(cluster)
  await azure.boot()
  return azure
}

export class Azure {
  /** `{ service, method, url }` for each request. */
  requests = []
  /** Host name to loopback port. Add to it, and the proxy leads there too. */
  destinations = {}
  #refusals = []
  #servers = []

  constructor(cluster) {
    this.cluster = cluster
    this.entra = new Entra(cluster)
    this.roles = new Roles(cluster)
    this.keyVault = new KeyVault(cluster, this.entra, this.roles)
    this.arm = new ResourceManager(cluster, this.entra, this.roles)
  }

  async boot() {
    const https = this.createServer()
    const vault = new URL(this.cluster.facts.key_vault_uri).hostname
    for (const host of [...LOGIN_HOSTS, ...ARM_HOSTS, vault]) this.destinations[host] = https
    this.proxy = await startHttpProxy(this.destinations)
    const github = await listen(createHttpServer((request, response) => this.#serve(request, response)))
    this.#servers = [this.proxy, github]
    this.env = {
      HTTPS_PROXY: this.proxy.url,
      NODE_EXTRA_CA_CERTS: pki().caCertPath,
      ACTIONS_ID_TOKEN_REQUEST_URL: `http://127.0.0.1:${github.port}/idtoken?api-version=2.0`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: this.entra.requestToken,
    }
  }

  /** A server for all of Azure's hosts, for a proxy to hand sockets to. */
  createServer() {
    const hosts = [...LOGIN_HOSTS, ...ARM_HOSTS, ...VAULT_DOMAINS.map((domain) => `*.${domain}`)]
    return createServer(certificateFor('azure', hosts), (request, response) => this.#serve(request, response))
  }

  stop = () => Promise.all(this.#servers.splice(0).map((server) => server.stop()))

  /** Options for `cluster.run` with no stored secret: the kubeconfig and the pull secret come from Azure. */
  route({ inputs = {}, env = {}, ...options } = {}) {
    const secretless = { kubeconfig: '', 'pull-secret': '', 'azure-client-id': this.entra.clientId }
    return { ...options, inputs: { ...secretless, ...inputs }, env: { ...this.env, ...env } }
  }

  /** The environment of a runner that has the Azure CLI. */
  withCli({ signedIn, isManagedIdentity = false }) {
    const folder = scratch('az')
    const signedOut = `#!/bin/sh\necho "ERROR: Please run 'az login' to setup account." >&2\nexit 1\n`
    writeFileSync(join(folder, 'az'), signedIn ? this.entra.cliScript({ isManagedIdentity }) : signedOut, {
      mode: 0o755,
    })
    return { PATH: `${this.cluster.git.bin}:${folder}` }
  }

  /** Answers the next `times` requests to a service with `reply`, which is `{ status, body, headers }` or 'reset'. */
  refuse(service, reply, times = Infinity) {
    this.#refusals.push({ service, reply, times })
  }

  /** Forgets the refusals and the requests. */
  reset() {
    this.#refusals = []
    this.requests = []
  }

  /** The requests that take the workflow's identity, which a check of the console's client secret does not. */
  get identityRequests() {
    return this.requests.filter(({ service }) => service !== 'client secret')
  }

  count = (service) => this.requests.filter((request) => request.service === service).length

  async #serve(incoming, response) {
    const { method, headers } = incoming
    const request = {
      method,
      headers,
      url: new URL(incoming.url, `https://${headers.host}`),
      body: await text(incoming),
    }
    const [service, answer] = this.#dispatch(request)
    this.requests.push({ service, method, url: request.url.href })
    const refusal = this.#refusals.find((candidate) => candidate.service === service && candidate.times > 0)
    if (refusal) refusal.times--
    const reply = refusal?.reply ?? answer()
    if (reply === 'reset') return response.destroy()
    response.writeHead(reply.status ?? 200, { 'content-type': 'application/json', ...reply.headers })
    response.end(typeof reply.body === 'string' ? reply.body : JSON.stringify(reply.body))
  }

  #dispatch(request) {
    const { hostname } = request.url
    if (hostname === '127.0.0.1') return ['github', () => this.entra.idToken(request)]
    if (LOGIN_HOSTS.includes(hostname)) {
      const service = new URLSearchParams(request.body).has('client_secret') ? 'client secret' : 'entra'
      return [service, () => this.entra.answer(request)]
    }
    if (ARM_HOSTS.includes(hostname)) return this.arm.dispatch(request)
    if (!request.headers.authorization) return ['challenge', () => this.keyVault.challenge(request)]
    return ['vault', () => this.keyVault.read(request)]
  }
}
