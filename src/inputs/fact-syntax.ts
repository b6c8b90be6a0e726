import { CLOUDS } from '../azure/clouds.ts'
import { vaultUriOf } from '../azure/vault-name.ts'
import { isGuid } from '../core/guid.ts'
import { BadValue } from '../parsing/bad-value.ts'
import { matching, oneOf, parseGuid, withoutTrailingSlashes } from './values.ts'

const VAULT_NAME = /^(?!.*--)[a-z][a-z\d-]{1,22}[a-z\d]$/i
const CLUSTER_ID =
  /^subscriptions\/[\da-f-]{36}\/resourceGroups\/[\p{L}\d_.()-]{0,89}[\p{L}\d_()-]\/providers\/Microsoft\.RedHatOpenShift\/(hcp)?OpenShiftClusters\/[a-z\d][\w-]{0,62}$/iu

/** Facts end up in URLs, in YAML and in the shell of the sync hook, so each is held to its real syntax. */
export const FACT_SYNTAX = {
  'cluster-name': matching(
    /^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i,
    'a cluster name',
    'Give up to 63 letters, digits and hyphens that start and end with a letter or digit.',
  ),
  'cluster-id': parseClusterId,
  'api-url': parseApiUrl,
  'api-visibility': oneOf('public', 'private'),
  'tenant-id': parseTenant,
  'key-vault-name': parseVaultName,
  'key-vault-uri': parseVaultUri,
  'eso-client-id': parseGuid,
  'entra-client-id': parseGuid,
  'entra-client-secret-name': parseSecretName,
  'pull-secret-key-vault-secret-name': parseSecretName,
} as const

export type FactName = keyof typeof FACT_SYNTAX

function parseSecretName(text: string): string {
  const fix = 'Give up to 127 letters, digits and hyphens.'
  return matching(/^[a-z\d-]{1,127}$/i, 'the name of a Key Vault secret', fix)(text)
}

function parseClusterId(text: string): string {
  const id = withoutTrailingSlashes(text).replace(/^\//, '')
  if (CLUSTER_ID.test(id)) return `/${id}`
  throw new BadValue(
    'it is not the resource ID of an ARO cluster',
    'Give /subscriptions/<id>/resourceGroups/<group>/providers/Microsoft.RedHatOpenShift/hcpOpenShiftClusters/<name>.',
  )
}

/** Parses with a pattern, because `URL` would drop the `:443` that the URLs of hosted clusters include. */
function parseApiUrl(text: string): string {
  const syntax = /^(https?:\/\/)?((?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?)(\/[\w./~:-]*)?$/i
  const [, scheme = 'https://', host, path = ''] = syntax.exec(withoutTrailingSlashes(text)) ?? []
  const url = host && `${(scheme + host).toLowerCase()}${path}`
  if (url && URL.canParse(url)) return url
  throw new BadValue('it is not the URL of an API server', 'Give https://<host>:<port>, with no credentials or query.')
}

function parseTenant(text: string): string {
  if (isGuid(text) || /^(?=.{4,253}$)([a-z\d][a-z\d-]*\.)+[a-z]{2,}$/i.test(text)) return text.toLowerCase()
  throw new BadValue('it is neither a GUID nor a domain', 'Give what az account show --query tenantId prints.')
}

function parseVaultName(text: string): string {
  const fix = 'Give 3 to 24 letters, digits and single hyphens, starting with a letter. A URI belongs in key-vault-uri.'
  return matching(VAULT_NAME, 'the name of a Key Vault', fix)(text).toLowerCase()
}

/** Accepts only Azure's own vault hosts, because an access token is sent to this URI. */
function parseVaultUri(text: string): string {
  const [, name = '', domain] = /^(?:https:\/\/)?([^.]+)\.vault\.([a-z.]+)(?::443)?\/*$/.exec(text.toLowerCase()) ?? []
  const cloud = CLOUDS.find((known) => known.domain === domain)
  if (cloud && VAULT_NAME.test(name)) return vaultUriOf(name, cloud)
  throw new BadValue(
    'it is not the URI of a Key Vault',
    'Give https://<name>.vault.azure.net/, or its like in a sovereign cloud, with no path.',
  )
}
