// The console operator's part in external authentication: it copies the client secret, rolls the console, and reports.
import { condition, conditionOf, decodeData, encodeData, manifest } from '../api/objects.ts'
import { appsDomain, CONSOLE_SECRET } from '../openshift.ts'
import { deployment, isRolledOut } from './deployments.ts'

export const CONSOLE = 'openshift-console/console'
export const CONSOLE_COPY = 'openshift-console/console-oauth-config'
export const COPY_VERSION = 'console.openshift.io/oauth-secret-version'

export class Console {
  /** A paused operator leaves its status as it is. */
  isPaused = false
  #cluster

  constructor(cluster) {
    this.#cluster = cluster
  }

  /** The client secret that the running console has, if it runs. */
  get clientSecret() {
    const [copy, live] = [this.#cluster.peek('Secret', CONSOLE_COPY), this.#cluster.peek('Deployment', CONSOLE)]
    const isCurrent = copy && live?.metadata.annotations[COPY_VERSION] === copy.metadata.resourceVersion
    return isCurrent && isRolledOut(live) ? decodeData(copy).clientSecret : undefined
  }

  async start() {
    const cluster = this.#cluster
    const config = await cluster.create(manifest('Console', 'cluster', { spec: {} }))
    await cluster.setStatus(config, {
      consoleURL: `https://console-openshift-console.${appsDomain(cluster.options.name)}`,
    })
    cluster.control('console', ['Authentication', 'Secret', 'Deployment'], () => this.#reconcile(config))
  }

  async #reconcile(config) {
    const cluster = this.#cluster
    const authentication = cluster.peek('Authentication', 'cluster')
    if (this.isPaused || authentication?.spec.type !== 'OIDC') return

    // The copy outlives the Secret that it was made from.
    const { clientSecret } = decodeData(cluster.peek('Secret', CONSOLE_SECRET))
    if (clientSecret) await cluster.enforce(manifest('Secret', CONSOLE_COPY, { data: encodeData({ clientSecret }) }))
    const copy = cluster.peek('Secret', CONSOLE_COPY)
    if (copy) {
      const annotations = { [COPY_VERSION]: copy.metadata.resourceVersion }
      const wanted = deployment(config, CONSOLE, 'quay.io/openshift-release-dev/console', { annotations })
      await cluster.enforce({ ...wanted, metadata: { ...wanted.metadata, annotations } })
    }

    const componentNamespace = 'openshift-console'
    const conditions = this.#conditions(copy, authentication.status?.oidcClients?.[0])
    const oidcClients = [
      { componentName: 'console', componentNamespace, conditions },
      { componentName: 'cli', componentNamespace },
    ]
    await cluster.setStatus(authentication, { oidcClients })
  }

  /** Available is never cleared. */
  #conditions(copy, earlier) {
    const [active, reason, message] = !copy
      ? ['Degraded', 'OIDCClientSecretGet', 'secret "console-oauth-config" not found']
      : this.clientSecret
        ? ['Available', 'OIDCConfigAvailable', '']
        : ['Progressing', 'DeploymentOIDCConfig', 'deployment unavailable or outdated']
    const unknown = { ...condition('Available', false, 'Unknown', ''), status: 'Unknown' }
    return [
      condition('Degraded', active === 'Degraded', reason, message),
      condition('Progressing', active === 'Progressing', reason, message),
      active === 'Available'
        ? condition('Available', true, reason, message)
        : (conditionOf({ status: earlier }, 'Available') ?? unknown),
    ]
  }
}
