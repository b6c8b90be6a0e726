import { KINDS } from '../../kube/kinds.ts'
import type { Condition, KubeObject, Ref } from '../../kube/objects.ts'

export const AUTHENTICATION: Ref = { ...KINDS.authentication, name: 'cluster' }
export const CONFIG_NAMESPACE = 'openshift-config'
export const CLIENT_SECRET_KEY = 'clientSecret'

interface Component {
  componentName: string
  componentNamespace: string
}

interface UsernameMapping {
  claim?: string
  prefixPolicy?: string
  prefix?: { prefixString?: string }
}

export interface Authentication extends KubeObject {
  spec?: {
    type?: string
    oidcProviders?: {
      name: string
      issuer: { issuerURL: string; issuerCertificateAuthority?: { name?: string } }
      claimMappings?: { username?: UsernameMapping; groups?: { claim?: string; prefix?: string } }
      oidcClients?: (Component & { clientID: string; clientSecret?: { name?: string } })[]
    }[]
  }
  status?: { oidcClients?: (Component & { conditions?: Condition[] })[] | null }
}

/** How the console signs in on a cluster with external authentication. */
export interface ExternalAuth {
  readonly issuer: string
  readonly clientId?: string
  /** The console's client Secret. Azure leaves it to the customer, so it may not exist. */
  readonly secret: Ref
  readonly ca?: Ref
  readonly usernameClaim?: string
  readonly groupsClaim?: string
  /** What the API server puts before the values of those claims. */
  readonly usernamePrefix: string
  readonly groupsPrefix: string
}

export function externalAuthOf(authentication: Authentication | undefined): ExternalAuth | undefined {
  const provider = authentication?.spec?.type === 'OIDC' ? authentication.spec.oidcProviders?.[0] : undefined
  if (!provider) return undefined
  const client = provider.oidcClients?.find(isConsole)
  const namespace = CONFIG_NAMESPACE
  const caName = provider.issuer.issuerCertificateAuthority?.name
  return {
    issuer: provider.issuer.issuerURL,
    clientId: client?.clientID,
    secret: {
      ...KINDS.secret,
      namespace,
      name: client?.clientSecret?.name || `${provider.name}-console-openshift-console`,
    },
    ca: caName ? { ...KINDS.configMap, namespace, name: caName } : undefined,
    usernameClaim: provider.claimMappings?.username?.claim || undefined,
    groupsClaim: provider.claimMappings?.groups?.claim || undefined,
    usernamePrefix: usernamePrefixOf(provider.claimMappings?.username ?? {}, provider.issuer.issuerURL),
    groupsPrefix: provider.claimMappings?.groups?.prefix ?? '',
  }
}

/** What the console operator reports about its OIDC client, if it does. */
export function consoleConditionsOf(authentication: Authentication | undefined): Condition[] | undefined {
  return authentication?.status?.oidcClients?.find(isConsole)?.conditions
}

function isConsole({ componentName, componentNamespace }: Component): boolean {
  return componentName === 'console' && componentNamespace === 'openshift-console'
}

/** Without a policy, the issuer comes before any claim but `email`. */
function usernamePrefixOf({ claim, prefixPolicy, prefix }: UsernameMapping, issuer: string): string {
  if (prefixPolicy === 'Prefix') return prefix?.prefixString ?? ''
  return prefixPolicy === 'NoPrefix' || !claim || claim === 'email' ? '' : `${issuer}#`
}
