// The OpenShift GitOps operator and the Argo CD server that it runs.
import { parse } from 'yaml'
import { idOf } from '../api/mirror.ts'
import { canonical, condition, decodeData, encodeData, hasLabels, isTrue, manifest, ownedBy } from '../api/objects.ts'
import { appsDomain } from '../openshift.ts'
import { canLoadPolicy, signIn, signInSettingsOf } from './argocd/sign-in.ts'
import { deployment, isRolledOut } from './deployments.ts'
import { ARGOCD, controllerRights, DEFAULT_POLICY, defaultArgoCd, DEX_CONFIG, KNOWN_HOSTS } from './gitops-defaults.ts'
import { each } from './loop.ts'
import { GITOPS, isNewer } from './olm/packages.ts'

const IMAGE = 'registry.redhat.io/openshift-gitops-1/argocd-rhel9'
const SERVER = `${ARGOCD}-server`
const DEX = `${ARGOCD}-dex-server`
const CONTROLLER = `${ARGOCD}-application-controller`
/** By the name of their settings. The operator undoes a change of their replicas, but not of Redis's. */
const COMPONENTS = {
  controller: ['StatefulSet', CONTROLLER],
  repo: ['Deployment', `${ARGOCD}-repo-server`],
  redis: ['Deployment', `${ARGOCD}-redis`],
  applicationSet: ['Deployment', `${ARGOCD}-applicationset-controller`],
}
const KINDS = [
  'ArgoCD',
  'Authentication',
  'Namespace',
  'Deployment',
  'StatefulSet',
  'Pod',
  'ConfigMap',
  'Secret',
  'ClusterRole',
  'Route',
]
/** How many times `delays.lag` the ConfigMaps and the Route trail the ArgoCD resource, and the AppProject the server. */
const SLOW = 6

const NO_DEX_CONFIG =
  'illegal SSO configuration: must supply valid dex configuration when requested SSO provider is dex'

const here = (name) => `${ARGOCD}/${name}`
const componentOf = (pod) => pod.metadata.namespace === ARGOCD && pod.metadata.labels?.['app.kubernetes.io/name']

export class GitOpsOperator {
  /** One entry for each start of the server, with the settings that it found. */
  serverStarts = []
  #cluster
  #serverPods = new Set()
  /** By pod: the sign-in settings that its server last loaded. */
  #loaded = new Map()
  #paused = false

  constructor(cluster) {
    this.#cluster = cluster
  }

  /** The operator does nothing, though its pod stays ready. */
  pause() {
    this.#paused = true
  }

  resume() {
    this.#paused = false
    this.#cluster.loop.wake()
  }

  async signIn(person) {
    const ready = this.#cluster.peekAll('Pod', ARGOCD).filter((pod) => isTrue(pod, 'Ready'))
    const start = this.serverStarts.findLast(({ uid }) => ready.some(({ metadata }) => metadata.uid === uid))
    return signIn(this.#cluster, start, person)
  }

  /** Whether a component has a ready pod. It takes the name of the component's settings, such as `repo`. */
  runs(component) {
    const [kind, name] = COMPONENTS[component]
    return this.#cluster.peek(kind, here(name))?.status?.readyReplicas > 0
  }

  /** Whether a login through Entra ID would get past the callback. */
  get signInWorks() {
    const cluster = this.#cluster
    const settings = cluster.peek('ConfigMap', here('argocd-cm'))?.data ?? {}
    const reference = parse(settings['oidc.config'] ?? '')?.clientSecret ?? ''
    const secret = decodeData(cluster.peek('Secret', here('argocd-secret')))[reference.slice(1)]
    const restarted =
      this.serverStarts.at(-1)?.withDex === false && isRolledOut(cluster.peek('Deployment', here(SERVER)))
    return restarted && !settings['dex.config'] && secret === cluster.consoleSecret
  }

  start() {
    const cluster = this.#cluster
    cluster.kubelet.rules.push((pod) => {
      const component = componentOf(pod)
      if (component === DEX && !this.#hasOAuthServer) return { fault: 'crash-loop' }
      if (component === SERVER && this.#exitsOnPolicy(pod)) return { fault: 'crash-loop' }
      const isRestart =
        component === SERVER &&
        cluster.peekAll('Pod', ARGOCD).some((one) => componentOf(one) === SERVER && isTrue(one, 'Ready'))
      return component && { startMs: isRestart ? cluster.delays.restart : cluster.delays.argoStart }
    })
    cluster.control('argocd server', ['Pod', 'AppProject'], () => this.#runServer())
    cluster.control('gitops operator', KINDS, () => this.#reconcile())
  }

  /** The server loads its policy when it starts and whenever its sign-in settings change, and exits if it cannot. */
  #exitsOnPolicy({ metadata: { uid } }) {
    const settings = signInSettingsOf(this.#cluster)
    if (canLoadPolicy(this.#cluster)) this.#loaded.set(uid, settings)
    return this.#loaded.get(uid) !== settings
  }

  get #isExternalAuth() {
    return this.#cluster.peek('Authentication', 'cluster')?.spec.type === 'OIDC'
  }

  get #hasOAuthServer() {
    return this.#cluster.options.platform !== 'Azure' && !this.#isExternalAuth
  }

  async #reconcile() {
    const cluster = this.#cluster
    const version = cluster.olm.runningVersion(GITOPS)
    // So the namespace and the ArgoCD resource can trail the CSV's success.
    if (!version || this.#paused || !cluster.elapsed('gitops operator', 2 * cluster.delays.lag)) return
    await cluster.ensure(manifest('Namespace', ARGOCD))
    const knowsOidc = isNewer(version, '1.20')
    const instance = await cluster.ensure(defaultArgoCd(!(knowsOidc && this.#isExternalAuth)))
    if (!cluster.elapsed(`argocd ${instance.metadata.uid}`, cluster.delays.lag)) return

    // The operator checks `spec.sso` first, and gives up on the whole resource if it is invalid.
    const { sso, server } = instance.spec
    if (sso?.provider === 'dex' && !sso.dex?.openShiftOAuth && !sso.dex?.config) {
      const conditions = [condition('Reconciled', false, 'ErrorOccurred', NO_DEX_CONFIG)]
      return cluster.setStatus(instance, { ...instance.status, sso: 'Failed', conditions })
    }

    const isManaged = (namespace) => hasLabels(namespace, { 'argocd.argoproj.io/managed-by': ARGOCD })
    const namespaces = [undefined, ARGOCD, ...cluster.peekAll('Namespace').filter(isManaged).map(idOf)]
    await each([...new Set(namespaces)].flatMap(controllerRights), (object) => cluster.enforce(object))
    const host = cluster.peek('Route', here(SERVER))?.spec.host
    // Until there is a Route, the URL names the Service.
    await this.#writeSettings(instance, host ?? SERVER)
    await this.#deploy(instance)
    if (server?.route?.enabled) await this.#expose(instance)
    else if (host) await cluster.remove('Route', here(SERVER))
    await cluster.setStatus(instance, this.#statusOf(instance, host))
  }

  async #expose(instance) {
    const cluster = this.#cluster
    if (!cluster.elapsed(`route ${instance.metadata.uid}`, SLOW * cluster.delays.lag)) return
    const host = `${SERVER}-${ARGOCD}.${appsDomain(cluster.options.name)}`
    const spec = { host, to: { kind: 'Service', name: SERVER }, tls: { termination: 'reencrypt' } }
    const route = await cluster.ensure(manifest('Route', here(SERVER), { metadata: ownedBy(instance), spec }))
    await cluster.setStatus(route, { ingress: [{ host, conditions: [condition('Admitted', true)] }] })
  }

  async #writeSettings(instance, host) {
    const cluster = this.#cluster
    const { sso, oidcConfig, extraConfig, rbac = {} } = instance.spec
    const own = (kind, name, data) => manifest(kind, here(name), { metadata: ownedBy(instance), data })
    const settings = {
      url: `https://${host}`,
      'dex.config': sso && DEX_CONFIG,
      'oidc.config': oidcConfig,
      'kustomize.buildOptions': instance.spec.kustomizeBuildOptions,
      'application.resourceTrackingMethod': instance.spec.resourceTrackingMethod,
      ...extraConfig,
    }
    // A field that the resource lacks keeps the value that it has in the ConfigMap.
    const policyOver = (kept) => ({
      ...kept,
      'policy.csv': rbac.policy ?? kept['policy.csv'],
      'policy.default': rbac.defaultPolicy ?? kept['policy.default'],
      scopes: rbac.scopes ?? kept.scopes,
    })
    const [liveSettings, livePolicy] = await Promise.all([
      cluster.ensure(own('ConfigMap', 'argocd-cm', settings)),
      cluster.ensure(own('ConfigMap', 'argocd-rbac-cm', policyOver(DEFAULT_POLICY))),
      cluster.ensure(own('ConfigMap', 'argocd-tls-certs-cm', instance.spec.tls?.initialCerts)),
      cluster.ensure(own('ConfigMap', 'argocd-ssh-known-hosts-cm', { ssh_known_hosts: KNOWN_HOSTS })),
      cluster.ensure(
        own('Secret', 'argocd-secret', encodeData({ 'admin.password': 'hash', 'server.secretkey': 'key' })),
      ),
      cluster.ensure(own('Secret', `${ARGOCD}-cluster`, encodeData({ 'admin.password': 'password' }))),
    ])
    await this.#updateLate(liveSettings, settings)
    await this.#updateLate(livePolicy, policyOver(livePolicy.data))
  }

  async #updateLate(live, data) {
    const cluster = this.#cluster
    const key = `${live.metadata.name} ${live.metadata.resourceVersion}`
    if (canonical(live.data) !== canonical(data) && cluster.elapsed(key, SLOW * cluster.delays.lag)) {
      await cluster.replace(live, { '/data': data })
    }
  }

  async #deploy(instance) {
    const cluster = this.#cluster
    await Promise.all([
      this.#deployServer(instance),
      ...Object.keys(COMPONENTS).map((component) => this.#deployComponent(instance, component)),
      instance.spec.sso
        ? cluster.ensure(deployment(instance, DEX, IMAGE))
        : cluster.peek('Deployment', here(DEX)) && cluster.remove('Deployment', here(DEX)),
    ])
  }

  async #deployComponent(instance, component) {
    const cluster = this.#cluster
    const [kind, name] = COMPONENTS[component]
    const settings = instance.spec[component]
    const { enabled = component !== 'applicationSet' || settings !== undefined, replicas = 1 } = settings ?? {}
    if (!enabled) return cluster.peek(kind, here(name)) && cluster.remove(kind, here(name))
    const live = await cluster.ensure({ ...deployment(instance, name, IMAGE), kind })
    if (component !== 'redis' && live.spec.replicas !== replicas)
      await cluster.replace(live, { '/spec/replicas': replicas })
  }

  async #deployServer(instance) {
    const cluster = this.#cluster
    const { annotations = {}, enabled = true, replicas = 1 } = instance.spec.server ?? {}
    if (!enabled) return cluster.peek('Deployment', here(SERVER)) && cluster.remove('Deployment', here(SERVER))
    const server = await cluster.ensure(deployment(instance, SERVER, IMAGE, { annotations }))
    if (server.spec.replicas !== replicas) return cluster.replace(server, { '/spec/replicas': replicas })
    // Whatever else is there goes, such as the stamp of `oc rollout restart`.
    if (canonical(server.spec.template.metadata.annotations ?? {}) !== canonical(annotations)) {
      await cluster.replace(server, { '/spec/template/metadata/annotations': annotations })
    }
  }

  #statusOf(instance, host) {
    const stateOf = (kind, name) => {
      const live = this.#cluster.peek(kind, here(name))
      if (!live) return 'Unknown'
      return live.status?.readyReplicas > 0 || live.spec.replicas === 0 ? 'Running' : 'Pending'
    }
    const states = {
      server: stateOf('Deployment', SERVER),
      sso: stateOf('Deployment', DEX),
      applicationController: stateOf(...COMPONENTS.controller),
      applicationSetController: stateOf(...COMPONENTS.applicationSet),
      repo: stateOf(...COMPONENTS.repo),
      redis: stateOf(...COMPONENTS.redis),
    }
    const phase = Object.values(states).includes('Pending') ? 'Pending' : 'Available'
    return { phase, host, ...states, conditions: [condition('Reconciled', true, 'Success', '')] }
  }

  async #runServer() {
    const cluster = this.#cluster
    const pods = cluster.peekAll('Pod', ARGOCD).filter((pod) => componentOf(pod) === SERVER)
    for (const { metadata } of pods.filter((pod) => !this.#serverPods.has(pod.metadata.uid))) {
      const settings = cluster.peek('ConfigMap', here('argocd-cm'))?.data ?? {}
      this.#serverPods.add(metadata.uid)
      this.serverStarts.push({
        uid: metadata.uid,
        withDex: Boolean(settings['dex.config']),
        oidcConfig: settings['oidc.config'],
      })
    }
    if (!pods.some((pod) => isTrue(pod, 'Ready')) || !cluster.elapsed('default project', SLOW * cluster.delays.lag))
      return
    const anything = { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }] }
    const spec = { ...anything, clusterResourceWhitelist: [{ group: '*', kind: '*' }] }
    await cluster.ensure(manifest('AppProject', here('default'), { spec }))
  }
}
