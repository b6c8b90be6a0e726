import { describe } from '../../../kube/objects.ts'
import type { Tracking } from '../../../run/state.ts'
import { INSTANCE, type ArgoCd, type Instance } from '../instance.ts'
import {
  CLIENT_SECRET_KEY,
  foreignOidcField,
  oidcPatch,
  storedClientSecret,
  wrongOidcKeys,
  type OidcClient,
} from './oidc.ts'
import { callbackOf, signInUrl } from './url.ts'

const RESOURCE = describe(INSTANCE.argoCd)

/** Why people cannot sign in to Argo CD with the console's application now. */
export interface Obstacle {
  readonly cause: string
  readonly fix: string
  /**
   * `routine`: Argo CD's own sign-in serves instead. `chosen`: the user has switched the server off. `shared`: it stops
   * the console too, and the run has warned of that.
   */
  readonly nature?: 'routine' | 'chosen' | 'shared'
}

/** What the user has set on the ArgoCD resource, which we never overrule. */
export function obstacleInSpec(argoCd: ArgoCd): Obstacle | undefined {
  const { server = {}, extraConfig = {} } = argoCd.spec ?? {}
  const hasNoReplicas = server.replicas === 0 && !server.autoscale?.enabled
  if (server.enabled === false || hasNoReplicas) {
    const field = server.enabled === false ? 'spec.server.enabled' : 'spec.server.replicas'
    const fix = 'Switch it on and run again, or set sso to off.'
    return { cause: `${field} of ${RESOURCE} switches the server off`, fix, nature: 'chosen' }
  }
  const foreign = foreignOidcField(argoCd)
  if (foreign) {
    const fix = 'Set sso to off to keep them, or remove that field to have ours.'
    return { cause: `${RESOURCE} has OIDC settings that someone else made (${foreign})`, fix }
  }
  if (extraConfig.url !== undefined) {
    if (/^https?:\/\/\S+$/.test(extraConfig.url)) return undefined
    const fix = 'Give the URL that people open, with https://, or remove it.'
    return { cause: `url in spec.extraConfig of ${RESOURCE} is not a URL`, fix }
  }
  if (server.route?.enabled || server.ingress?.enabled || server.host) return undefined
  return {
    cause: `spec.server.route.enabled of ${RESOURCE} is not true, so the server has no URL for Entra to send people back to`,
    fix: 'Enable the Route, or name your own host in spec.server.host.',
  }
}

/** What sign-in needs and we may not write. */
export function obstacleInGit({ argoCd, secret }: Instance, client: OidcClient, git: Tracking): Obstacle | undefined {
  if (argoCd && git.isTracked(argoCd) && oidcPatch(argoCd, client)) {
    const needs = argoCd.spec?.oidcConfig ? `another ${wrongOidcKeys(argoCd, client).join(', ')} in` : 'our'
    return {
      cause: `${RESOURCE} is owned by git, and needs ${needs} spec.oidcConfig`,
      fix: 'Commit the settings that dry-run prints, then run again.',
    }
  }
  if (!secret || !git.isTracked(secret) || storedClientSecret(secret)) return undefined
  const fix = "Have git supply the console's client secret under that key, then run again."
  return { cause: `${describe(secret)} is owned by git, and has no ${CLIENT_SECRET_KEY}`, fix }
}

/** `registered` are the application's redirect URIs, if Terraform's outputs name them. */
export function obstacleInEntra(instance: Instance, registered: readonly string[] | undefined): Obstacle | undefined {
  const url = signInUrl(instance, registered)
  if (!url || !registered || registered.includes(callbackOf(url))) return undefined
  const isOverridden = instance.argoCd?.spec?.extraConfig?.url !== undefined
  const otherwise = isOverridden ? `, or remove url from spec.extraConfig of ${RESOURCE}` : ''
  return {
    cause: "Terraform's outputs lack its redirect URI, so Entra will refuse it (AADSTS50011)",
    fix: `To allow it, add ${callbackOf(url)} to entra_web_redirect_uris in Terraform${otherwise}.`,
  }
}
