/** The names that differ from one Azure cloud to another. */
export interface Cloud {
  /** The hosts of Entra ID. The action signs in at the first, and an issuer may have any of them. */
  readonly signInHosts: readonly [string, ...string[]]
  /** The audience that Entra ID expects in a federated token. */
  readonly audience: string
  /** The domain below which the cloud's vaults lie, as `<name>.vault.<domain>`. */
  readonly domain: string
  /** The origin of Resource Manager. It is missing for a cloud in which the action asks for no cluster. */
  readonly resourceManager?: string
  /** The domain of ARO's API servers, where it tells the cloud. */
  readonly clusterDomain?: string
}

export const PUBLIC = {
  signInHosts: ['login.microsoftonline.com'],
  audience: 'api://AzureADTokenExchange',
  domain: 'azure.net',
  resourceManager: 'https://management.azure.com',
} as const satisfies Cloud

export const GOVERNMENT = {
  signInHosts: ['login.microsoftonline.us'],
  audience: 'api://AzureADTokenExchangeUSGov',
  domain: 'usgovcloudapi.net',
  resourceManager: 'https://management.usgovcloudapi.net',
  clusterDomain: 'aroapp.azure.us',
} as const satisfies Cloud

const CHINA = {
  signInHosts: ['login.chinacloudapi.cn', 'login.partner.microsoftonline.cn'],
  audience: 'api://AzureADTokenExchangeChina',
  domain: 'azure.cn',
} as const satisfies Cloud

export const CLOUDS: readonly Cloud[] = [PUBLIC, GOVERNMENT, CHINA]

/** The cloud of a vault's URI or of a token's scope. */
export function cloudOfResource(url: string): Cloud {
  return CLOUDS.find(({ domain }) => url.includes(`.${domain}/`)) ?? PUBLIC
}

/** The cloud of a value such as AZURE_AUTHORITY_HOST, which may be a host or a URL. */
export function cloudOfAuthority(authority = ''): Cloud {
  return CLOUDS.find(({ signInHosts }) => signInHosts.some((host) => authority.includes(host))) ?? PUBLIC
}

/** Returns undefined for an API server whose name does not tell its cloud. */
export function cloudOfApiServer(url: string): Cloud | undefined {
  const { hostname } = new URL(url)
  return CLOUDS.find(({ clusterDomain }) => clusterDomain && hostname.endsWith(`.${clusterDomain}`))
}
