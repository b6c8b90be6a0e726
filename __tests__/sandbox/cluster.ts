import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { stringify } from 'yaml'
import { followAudit } from './api/audit.ts'
import { Client } from './api/client.ts'
import { base64, manifest, mapValues } from './api/objects.ts'
import { pki } from './api/pki.ts'
import { leaseServer } from './api/server.ts'
import { EntraApp } from './azure/entra-app.ts'
import { IS_REAL, timeoutOf } from './back-end.ts'
import { ArgoCd } from './controllers/argocd/controller.ts'
import { Console } from './controllers/console.ts'
import { ExternalSecrets } from './controllers/external-secrets.ts'
import { collectGarbage } from './controllers/garbage.ts'
import { GitOpsOperator } from './controllers/gitops-operator.ts'
import { Jobs } from './controllers/jobs.ts'
import { Kubelet } from './controllers/kubelet.ts'
import { Loop } from './controllers/loop.ts'
import { Olm } from './controllers/olm/olm.ts'
import { PullSecrets } from './controllers/pull-secrets.ts'
import { runDeployments } from './controllers/deployments.ts'
import { runStatefulSets } from './controllers/statefulsets.ts'
import { output } from './execute.ts'
import { GitHost } from './git-host.ts'
import { factsOf, pullSecretFor, randomSecret, seedOpenShift, setExternalAuth } from './openshift.ts'
import { RealBackEnd } from './real/back-end.ts'
import { scratch, tool } from './run-folder.ts'
import { startAction } from './runner/action.ts'
import { snapshotOf } from './snapshot.ts'

export const READ_ONLY = [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }]

const DEFAULTS = { name: 'sandbox', platform: 'Azure', version: '4.20.8', nodes: 'Replace', olm: true }
/** In milliseconds. `lag` is how far a status trails its cause; `retry` is Argo CD's first pause, which doubles. */
const DELAYS = {
  merge: 100,
  rollout: 200,
  operator: 400,
  argoStart: 400,
  restart: 200,
  webhook: 600,
  lag: 50,
  retry: 16,
  // Between the two writes in which Flux reports a status.
  statusGap: 50,
}
const TWINS = {
  kubeconfig: 'kubeconfig-path',
  'pull-secret': 'pull-secret-path',
  'cluster-outputs-path': 'cluster-outputs',
}

// The same for all clusters of a test file, so that their end states, hashes included, can be compared.
const CONSOLE_SECRET = randomSecret()
const PULL_SECRET = pullSecretFor([
  'cloud.openshift.com',
  'quay.io',
  'registry.connect.redhat.com',
  'registry.redhat.io',
])
const AZURE_PULL_SECRET = pullSecretFor(['arohcpocp.azurecr.io'])
const BARE_CLASSIC_PULL_SECRET = pullSecretFor(['arosvc.azurecr.io'])
const CLASSIC_PULL_SECRET = pullSecretFor(['arosvc.azurecr.io', 'quay.io', 'registry.redhat.io'])
const FULL_PULL_SECRET = pullSecretFor(['quay.io', 'registry.redhat.io'])

export async function startCluster(options = {}) {
  const cluster = new Cluster(options)
  await cluster.boot()
  return cluster
}

/** An OpenShift cluster as the action sees it: a real API server, and stand-ins or real controllers behind it. */
export class Cluster extends Client {
  loop = new Loop()
  kubelet = new Kubelet(this)
  jobs = new Jobs(this)
  pullSecrets = new PullSecrets(this)
  olm = new Olm(this)
  console = new Console(this)
  real = IS_REAL ? new RealBackEnd(this) : undefined
  gitops = this.real?.gitops ?? new GitOpsOperator(this)
  argo = this.real?.argo ?? new ArgoCd(this)
  externalSecrets = this.real?.externalSecrets ?? new ExternalSecrets(this)
  entraApp = new EntraApp(this)
  git = new GitHost()
  /** No run may leak any of these. */
  secrets = []
  pullSecret = PULL_SECRET
  consoleSecret = CONSOLE_SECRET
  #users = 0

  constructor(options = {}) {
    super()
    const onAzure = (options.platform ?? DEFAULTS.platform) === 'Azure'
    this.options = { ...DEFAULTS, externalAuth: onAzure ? 'ready' : 'none', ...options }
    this.delays = { ...DELAYS, ...options.delays }
    this.vault = options.vault ?? new Map([['redhat-pull-secret', PULL_SECRET]])
    const classic = options.withoutPullSecret ? BARE_CLASSIC_PULL_SECRET : CLASSIC_PULL_SECRET
    this.originalPullSecret = { Azure: AZURE_PULL_SECRET, classic }[this.options.platform] ?? FULL_PULL_SECRET
  }

  async boot() {
    await this.connect(await leaseServer())
    const { url, port, tokens } = this.server
    Object.assign(this, { url, port, token: tokens.admin, pki: pki(), ca: pki().caCert, folder: scratch('cluster') })
    this.facts = factsOf(this.options, url)
    this.kubeconfigPath = join(this.folder, 'kubeconfig')
    writeFileSync(this.kubeconfigPath, this.kubeconfig(), { mode: 0o600 })
    this.secrets.push(this.token, this.consoleSecret, ...authsOf(PULL_SECRET), ...authsOf(this.originalPullSecret))

    await this.git.start()
    await seedOpenShift(this, await this.kubelet.listen())
    this.loop.start(this.mirror)
    if (this.real) await this.real.start()
    else collectGarbage(this)
    runDeployments(this)
    runStatefulSets(this)
    const standIns = [
      this.kubelet,
      this.jobs,
      this.pullSecrets,
      this.olm,
      this.console,
      this.gitops,
      this.argo,
      this.externalSecrets,
    ]
    await Promise.all(standIns.map((standIn) => standIn.start?.()))
    await this.settle()
  }

  async stop() {
    if (!this.server || this.loop.signal.aborted) return
    await this.loop.stop()
    await this.real?.stop()
    this.kubelet.close()
    this.git.stop()
    this.mirror.close()
    this.server.release()
    rmSync(this.folder, { recursive: true, force: true })
  }

  control = (name, kinds, pass) => this.loop.control(name, kinds, pass)
  elapsed = (key, ms) => this.loop.elapsed(key, ms)
  snapshot = () => snapshotOf(this)
  restartApiServer = () => this.server.restart()
  /** Signs `{username, groups, objectId, email}` in to Argo CD through Entra. Resolves `{signedIn, admin}`. */
  signIn = (person) => this.gitops.signIn(person)
  followAudit = () => followAudit(this.server)

  async settle() {
    await this.mirror.catchUp()
    this.loop.wake()
    await this.until(() => this.loop.idle)
  }

  kubeconfig({ server = this.url, token = this.token, ca = this.ca, user = { token }, cluster = {} } = {}) {
    const { name } = this.options
    return stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name, cluster: { server, 'certificate-authority-data': base64(ca), ...cluster } }],
      users: [{ name: 'admin', user }],
      contexts: [{ name: 'admin', context: { cluster: name, user: 'admin' } }],
      'current-context': 'admin',
    })
  }

  /** What `terraform output -json` prints. */
  outputs(overrides = {}) {
    const typeOf = (value) => (Array.isArray(value) ? ['list', 'string'] : typeof value)
    const entry = (value) => (value === undefined ? undefined : { sensitive: false, type: typeOf(value), value })
    return JSON.stringify(mapValues({ ...this.facts, ...overrides }, entry), null, 2)
  }

  async tokenFor(rules) {
    const name = `user-${++this.#users}`
    await this.create(manifest('ClusterRole', name, { rules }))
    const binding = { roleRef: { kind: 'ClusterRole', name }, subjects: [{ kind: 'User', name }] }
    await this.create(manifest('ClusterRoleBinding', name, binding))
    this.secrets.push(this.server.tokens[name])
    return this.server.tokens[name]
  }

  makePullSecret(hosts = ['quay.io', 'registry.redhat.io']) {
    const content = pullSecretFor(hosts)
    this.secrets.push(...authsOf(content))
    return content
  }

  setExternalAuth(state, consoleSecret = this.consoleSecret) {
    if (consoleSecret !== this.consoleSecret) this.secrets.push(consoleSecret)
    this.consoleSecret = consoleSecret
    return setExternalAuth(this, state)
  }

  kubectl(args, input = '') {
    const KUBECONFIG = join(this.folder, 'sandbox-kubeconfig')
    writeFileSync(KUBECONFIG, this.kubeconfig({ token: this.server.tokens.sandbox }))
    return output(tool('kubectl'), args, { input, env: { ...this.git.env('runner'), KUBECONFIG, HOME: this.folder } })
  }

  /** Starts the action against this cluster. */
  start({ inputs = {}, files = {}, ...options } = {}) {
    const defaults = {
      kubeconfig: this.kubeconfig(),
      'cluster-outputs-path': 'outputs.json',
      'pull-secret': this.pullSecret,
      timeout: timeoutOf(90),
    }
    for (const [name, twin] of Object.entries(TWINS)) if (inputs[twin]) delete defaults[name]
    return startAction({
      ...options,
      inputs: { ...defaults, ...inputs },
      files: { 'outputs.json': this.outputs(), ...files },
      cluster: this,
    })
  }

  run = (options = {}) => this.start(options).done
}

/** Each credential, as stored and as the password alone. */
function authsOf(pullSecret) {
  return Object.values(JSON.parse(pullSecret).auths).flatMap(({ auth }) => [auth, atob(auth).split(':')[1]])
}
