import { shortHash } from '../../core/hash.ts'
import { hasFields } from '../../kube/comparison.ts'
import { KINDS } from '../../kube/kinds.ts'
import type { Condition, KubeObject, Manifest, Ref } from '../../kube/objects.ts'
import { parseManifests } from '../../manifests/parse.ts'
import type { Metadata } from '../metadata/metadata.ts'

export const OPERATOR_NAMESPACE = 'external-secrets-operator'
export const OPERAND_NAMESPACE = 'external-secrets'
export const CONFIG: Ref = { ...KINDS.externalSecretsConfig, name: 'cluster' }
export const IDENTITY: Ref = { ...KINDS.serviceAccount, namespace: OPERATOR_NAMESPACE, name: 'external-secrets-sa' }
export const STORE: Ref = { ...KINDS.clusterSecretStore, name: 'customer-key-vault' }
export const EXTERNAL_SECRET: Ref = {
  ...KINDS.externalSecret,
  namespace: 'kube-system',
  name: 'additional-pull-secret',
}

export interface Store extends KubeObject {
  spec?: { conditions?: object[] }
  status?: { conditions?: Condition[] }
}

export interface ExternalSecret extends KubeObject {
  spec?: {
    secretStoreRef?: { name?: string }
    target?: { name?: string; creationPolicy?: string }
    refreshInterval?: string
    refreshPolicy?: string
  }
  status?: { conditions?: Condition[]; syncedResourceVersion?: string; refreshTime?: string }
}

/** The objects that connect External Secrets to Key Vault. */
export interface Wiring {
  readonly config: Manifest
  /** A merge patch for the ServiceAccount, which git makes. */
  readonly identity: Manifest
  readonly store: Manifest
  /** Missing when the pull secret is not to be refreshed. */
  readonly externalSecret?: Manifest
}

/** Fills in the templates that the sync hook carries, as its script does. */
export function wiringFor(templates: Readonly<Record<string, string>>, metadata: Metadata): Wiring {
  const { esoClientId: client, azureTenantId: tenant, keyVaultUri: vault } = metadata
  const secret = metadata.pullSecretKeyVaultSecretName
  const hash = shortHash([client, tenant, vault, secret].join('|'))
  const values: Record<string, string> = { client, tenant, vault, secret, hash, cloud: cloudOf(vault) }

  // The values go into the parsed template, so that none of them is ever read as YAML.
  const fill = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? value.replace(/\$\{(\w+)\}/g, (text, name: string) => values[name] ?? text) : value
  const render = (name: string): Manifest =>
    JSON.parse(JSON.stringify(parseManifests(templates[name] ?? '', `the hook's ${name}`)[0], fill)) as Manifest
  return {
    config: render('CONFIG'),
    identity: render('IDENTITY'),
    store: render('STORE'),
    externalSecret: metadata.pullSecretRefresh === 'false' ? undefined : render('EXTERNAL_SECRET'),
  }
}

function cloudOf(vaultUri: string): string {
  if (vaultUri.includes('.usgovcloudapi.net')) return 'USGovernmentCloud'
  return vaultUri.includes('.azure.cn') ? 'ChinaCloud' : 'PublicCloud'
}

/** Whether the ExternalSecret already reads the secret that the wiring names. The hash covers the vault too. */
export function readsSameSecret(live: ExternalSecret | undefined, wanted: Manifest): boolean {
  return hasFields(live, { metadata: wanted.metadata })
}

/** The ExternalSecret that writes the pull secret, whoever made it. */
export function managerOfPullSecret(externalSecrets: readonly ExternalSecret[]): ExternalSecret | undefined {
  return externalSecrets.find(
    ({ metadata, spec }) =>
      (spec?.target?.name || metadata.name) === EXTERNAL_SECRET.name && spec?.target?.creationPolicy !== 'None',
  )
}

export function isOurs({ metadata, spec }: ExternalSecret): boolean {
  return metadata.name === EXTERNAL_SECRET.name && spec?.secretStoreRef?.name === STORE.name
}
