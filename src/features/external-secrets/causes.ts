import type { Metadata } from '../metadata/metadata.ts'
import { IDENTITY } from './wiring.ts'

/** Why External Secrets cannot read the vault, in the user's terms. */
export interface Cause {
  readonly cause: string
  readonly fix: string
  /** Whether it may pass by itself, as it does while a new identity, credential or role spreads through Azure. */
  readonly mayHeal: boolean
}

const LONGEST_QUOTE = 400
const SUBJECT = `system:serviceaccount:${IDENTITY.namespace}:${IDENTITY.name}`

/** Explains the message of a store's or an ExternalSecret's Event. Returns undefined for one that it does not know. */
export function causeOf(message: string, metadata: Metadata): Cause | undefined {
  return causeInEntra(message, metadata) ?? causeInVault(message, metadata) ?? causeInNetwork(message)
}

/** For a value that the ExternalSecret's template has refused. Its Event is never quoted, as it could hold the value. */
export function refusedValue({ keyVaultName, pullSecretKeyVaultSecretName: name }: Metadata): Cause {
  return {
    cause: `${name} is not a pull secret in plain JSON, so the cluster keeps the one it has`,
    fix: `Check pull-secret-key-vault-secret-name, or store the whole file as Red Hat gives it, and not in base64: ${setCommand(keyVaultName, name)}`,
    mayHeal: false,
  }
}

/** Shortens an Event's message to one line. */
export function quote(message: string): string {
  const line = message.replace(/\s+/g, ' ').trim()
  return line.length > LONGEST_QUOTE ? `${line.slice(0, LONGEST_QUOTE)}…` : line
}

function causeInEntra(message: string, { esoClientId, azureTenantId }: Metadata): Cause | undefined {
  const [code] = /AADSTS\d+/.exec(message) ?? []
  if (!code) return undefined
  if (/^AADSTS(90002|900023)$/.test(code)) {
    const cause = `Entra ID does not know the tenant ${azureTenantId} (${code})`
    return { cause, fix: 'Correct tenant-id, and run in mode apply.', mayHeal: false }
  }
  if (code === 'AADSTS700016') {
    return {
      cause: `the tenant ${azureTenantId} has no identity with the client ID ${esoClientId} (${code})`,
      fix: "Set eso-client-id to the managed identity's client ID, not its principal ID, and run in mode apply.",
      mayHeal: true,
    }
  }
  if (/^AADSTS(70021[123]?|70025)$/.test(code)) {
    return {
      cause: `no federated credential of the identity ${esoClientId} matches the cluster's token (${code})`,
      fix: `Give that identity one for the subject ${SUBJECT} and the audience api://AzureADTokenExchange. Its issuer is what this prints: oc get authentication cluster -o 'jsonpath={.spec.serviceAccountIssuer}'`,
      mayHeal: true,
    }
  }
  // The trace ID differs with each try, and would make each a new line in the log.
  const [description = code] = /AADSTS\d+:.*?(?=\s*Trace ID|"|$)/s.exec(message) ?? []
  return {
    cause: `Entra ID refuses the identity ${esoClientId}: ${quote(description)}`,
    fix: `Look the code up at https://login.microsoftonline.com/error?code=${code.slice('AADSTS'.length)}`,
    mayHeal: true,
  }
}

function causeInVault(message: string, metadata: Metadata): Cause | undefined {
  const { esoClientId, keyVaultName: vault, pullSecretKeyVaultSecretName: name } = metadata
  if (message.includes('Secret does not exist')) {
    const fix = `Correct pull-secret-key-vault-secret-name, or store the pull secret: ${setCommand(vault, name)}`
    return { cause: `the vault ${vault} has no secret ${name}`, fix, mayHeal: false }
  }
  if (message.includes('SecretDisabled')) {
    const fix = `Enable it: az keyvault secret set-attributes ${secretFlags(vault, name)} --enabled true`
    return { cause: `the secret ${name} is disabled in the vault ${vault}`, fix, mayHeal: false }
  }
  if (/ForbiddenBy(Firewall|Connection)/.test(message)) {
    const fix = "Allow the workers' subnet in the vault's firewall, or give the vault a private endpoint in their VNet."
    return { cause: `the network rules of the vault ${vault} keep the cluster out`, fix, mayHeal: false }
  }
  if (!/StatusCode=403|RESPONSE 403/.test(message)) return undefined
  return {
    cause: `the identity ${esoClientId} may not read the secret ${name} in the vault ${vault} (403)`,
    fix: 'Give that identity the role Key Vault Secrets User on the vault, or an access policy that may get secrets.',
    mayHeal: true,
  }
}

function causeInNetwork(message: string): Cause | undefined {
  if (!/dial tcp|no such host|i\/o timeout|deadline exceeded|proxyconnect|TLS handshake/.test(message)) return undefined
  return {
    cause: `the cluster cannot reach Entra ID or the vault: ${quote(message)}`,
    fix: "Check the vault's name, the cluster's DNS and firewall, and that the network policies in ExternalSecretsConfig cluster allow port 443 to both.",
    mayHeal: true,
  }
}

function setCommand(vault: string, name: string): string {
  return `az keyvault secret set ${secretFlags(vault, name)} --file pull-secret.txt`
}

/** The names may come from the cluster's metadata, so one that Azure would not allow stays out of a command. */
function secretFlags(vault: string, name: string): string {
  const word = (value: string, placeholder: string): string => (/^\w[\w-]*$/.test(value) ? value : placeholder)
  return `--vault-name ${word(vault, 'VAULT')} --name ${word(name, 'SECRET')}`
}
