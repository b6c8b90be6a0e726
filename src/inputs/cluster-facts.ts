import { cloudOfApiServer, cloudOfAuthority, cloudOfResource, GOVERNMENT, type Cloud } from '../azure/clouds.ts'
import { resourceNameOf } from '../azure/resource-id.ts'
import { vaultNameOf, vaultUriOf } from '../azure/vault-name.ts'
import { parseJson } from '../core/json.ts'
import type { ClusterFacts } from '../core/settings.ts'
import { attempt, BadValue } from '../parsing/bad-value.ts'
import { WITHHELD } from './assignments.ts'
import { normalizeName, parseOutputs, secretsOf, type Output } from './cluster-outputs.ts'
import { FACT_NAMES, hasFact, nearMisses, outputsFor, terraformName, valueAs } from './fact-names.ts'
import { FACT_SYNTAX, type FactName } from './fact-syntax.ts'
import { nestedOutputs } from './nested-outputs.ts'
import type { InputReader } from './reader.ts'

/** Outputs that are published but not used. They are listed by name, as most formats do not mark sensitive ones. */
const PASSED_ON = ['cluster_version', 'location', 'oidc_issuer_url', 'resource_group_name', 'subscription_id']
/** Only the action needs this fact, and publishing it would change the clusters of the first release. */
const UNPUBLISHED: FactName = 'entra-client-secret-name'
const REDIRECT_URIS = 'entra_web_redirect_uris'

type Facts = Partial<Record<FactName, { readonly value: string; readonly sensitive: boolean }>>

export function readClusterFacts(inputs: InputReader): ClusterFacts {
  const outputs = inputs.inlineOrFile('cluster-outputs', ({ text }) => readOutputs(inputs, text)) ?? []
  const facts: Facts = {}
  for (const name of FACT_NAMES) {
    const value = inputs.read(name)
    facts[name] = value
      ? { value, sensitive: false }
      : inputs.has(name)
        ? undefined
        : fromOutputs(inputs, outputs, name)
  }
  deriveName(facts)
  deriveTenant(facts, inputs)
  const cloud = cloudOf(facts)
  deriveVault(facts, inputs, cloud)
  warnOfNearMisses(inputs, outputs, facts)
  for (const name of FACT_NAMES) {
    // Short and derived facts are masked too, because facts get printed. "public" and "private" are too common to mask.
    if (facts[name]?.sensitive && name !== 'api-visibility') inputs.log.mask(facts[name].value)
  }
  return {
    name: facts['cluster-name']?.value,
    id: facts['cluster-id']?.value,
    apiUrl: facts['api-url']?.value,
    apiVisibility: facts['api-visibility'] && FACT_SYNTAX['api-visibility'](facts['api-visibility'].value),
    tenantId: facts['tenant-id']?.value,
    keyVaultName: facts['key-vault-name']?.value,
    keyVaultUri: facts['key-vault-uri']?.value,
    esoClientId: facts['eso-client-id']?.value,
    entraClientId: facts['entra-client-id']?.value,
    pullSecretName: facts['pull-secret-key-vault-secret-name']?.value,
    entraClientSecretName: facts['entra-client-secret-name']?.value,
    ...(cloud === GOVERNMENT && { isGovernment: true }),
    entraRedirectUris: redirectUris(inputs, outputs),
    publishable: publishable(facts, outputs),
  }
}

function readOutputs(inputs: InputReader, text: string): Output[] {
  const outer = parseOutputs(text)
  const name = inputs.text('cluster-name')
  const nested = attempt(() => nestedOutputs(outer, name))
  const own = nested instanceof BadValue ? [] : nested
  // The outer outputs are shared by all clusters, so a cluster's own beat them.
  const ownKeys = new Set(own.map(({ key }) => key))
  const outputs = [...own, ...outer.filter(({ key }) => !ownKeys.has(key))]
  const shown = [...outputsFor('cluster-name', outputs), ...outputsFor('api-url', outputs)]
  const unmasked = [name, ...shown.filter(({ sensitive }) => !sensitive).map(({ value }) => value)]
  inputs.mask(...secretsOf([...own, ...outer], unmasked))

  if (nested instanceof BadValue) {
    if (!hasFact(outer)) throw nested
    inputs.log.warning(`Only the top level of the cluster outputs is used: ${nested.message}. ${nested.fix}`)
  }
  if (hasFact(outputs)) return outputs
  warnOfNearMisses(inputs, outputs, {})
  throw new BadValue(
    'none of its outputs is a cluster fact',
    `Check that these are the outputs of the cluster. Known names: ${FACT_NAMES.map(terraformName).join(', ')}.`,
  )
}

/** Warns of each output that looks meant for a fact which nothing gives, and whose value would make a difference. */
function warnOfNearMisses(inputs: InputReader, outputs: readonly Output[], facts: Facts): void {
  const warn = ({ name }: Output, meant: string): void =>
    inputs.log.warning(`The cluster output ${name} is not used. If it means ${meant}, rename it to that.`)
  for (const fact of FACT_NAMES.filter((fact) => !inputs.has(fact) && !hasFact(outputs, [fact]))) {
    for (const output of nearMisses(fact, outputs)) {
      const value = valueAs(fact, output)
      if (value !== undefined && value !== facts[fact]?.value) warn(output, terraformName(fact))
    }
  }
  if (outputs.some(({ key }) => key === normalizeName(REDIRECT_URIS))) return
  for (const output of nearMisses(REDIRECT_URIS, outputs)) warn(output, REDIRECT_URIS)
}

function fromOutputs(inputs: InputReader, outputs: readonly Output[], name: FactName): Facts[FactName] {
  const found = outputsFor(name, outputs)
  if (found.length === 0) return undefined
  const value = inputs.check(outputObject(terraformName(name)), () => FACT_SYNTAX[name](onlyText(found)))
  return value ? { value, sensitive: found.some(({ sensitive }) => sensitive) } : undefined
}

function onlyText(spellings: readonly Output[]): string {
  const [value, ...others] = new Set(spellings.map((output) => output.value))
  if (others.length > 0) throw new BadValue('it is given more than once, with different values', 'Keep one of them.')
  if (typeof value !== 'string') throw new BadValue('it is not a string', 'Make it one; in YAML, add quotes.')
  if (value === WITHHELD)
    throw new BadValue('Terraform left it out because it is sensitive', 'Use terraform output -json.')
  return value.trim()
}

function outputObject(name: string): string {
  return `output ${name} in the cluster outputs`
}

function deriveName(facts: Facts): void {
  const id = facts['cluster-id']
  if (id && !id.sensitive) facts['cluster-name'] ??= { ...id, value: resourceNameOf(id.value) }
}

function deriveTenant(facts: Facts, inputs: InputReader): void {
  if (facts['tenant-id']) return
  const value = inputs.variable('AZURE_TENANT_ID', FACT_SYNTAX['tenant-id'])
  if (value) facts['tenant-id'] = { value, sensitive: false }
}

/** A resource ID does not tell its cloud, so that follows from the vault, the API's domain or the sign-in host. */
function cloudOf({ 'key-vault-uri': vault, 'api-url': api }: Facts): Cloud {
  if (vault) return cloudOfResource(vault.value)
  return (api && cloudOfApiServer(api.value)) ?? cloudOfAuthority(process.env.AZURE_AUTHORITY_HOST)
}

/** Derives the vault's name from its URI, or the reverse. An input for either beats the outputs for both. */
function deriveVault(facts: Facts, inputs: InputReader, cloud: Cloud): void {
  const { 'key-vault-name': name, 'key-vault-uri': uri } = facts
  const [nameGiven, uriGiven] = [inputs.has('key-vault-name'), inputs.has('key-vault-uri')]
  if (name && (!uri || (nameGiven && !uriGiven))) {
    facts['key-vault-uri'] = { ...name, value: vaultUriOf(name.value, cloud) }
  } else if (uri && (!name || (uriGiven && !nameGiven))) {
    facts['key-vault-name'] = { ...uri, value: vaultNameOf(uri.value) }
  } else if (name && uri && name.value !== vaultNameOf(uri.value)) {
    const object = uriGiven ? 'input key-vault-uri' : outputObject('key_vault_uri')
    inputs.report(
      object,
      new BadValue('it is not the URI of the vault that is named', 'Give only the name or the URI.'),
    )
  }
}

function redirectUris(inputs: InputReader, outputs: readonly Output[]): string[] | undefined {
  const output = outputs.find(({ key }) => key === normalizeName(REDIRECT_URIS))
  if (!output || output.value === WITHHELD) return undefined
  const { value } = output
  const list = typeof value === 'string' ? (parseJson(value) ?? value.split(/[\s,]+/).filter(Boolean)) : value
  if (Array.isArray(list) && list.every((uri) => typeof uri === 'string')) return list
  inputs.report(outputObject(REDIRECT_URIS), new BadValue('it is not a list of strings'))
  return undefined
}

/** Leaves out the sensitive facts, and any that would give one away, as a vault's URI does its name. */
function publishable(facts: Facts, outputs: readonly Output[]): Record<string, string> {
  const known = [
    ...FACT_NAMES.filter((name) => name !== UNPUBLISHED).map((name) => ({ name: terraformName(name), ...facts[name] })),
    ...PASSED_ON.map((name) => ({ name, ...outputs.find(({ key }) => key === normalizeName(name)) })),
  ].flatMap(({ name, value, sensitive }) =>
    typeof value === 'string' && value !== WITHHELD ? [{ name, value: value.trim(), sensitive }] : [],
  )
  const hidden = known.filter(({ sensitive }) => sensitive).map(({ value }) => value.toLowerCase())
  const shown = known.filter(({ value }) => !hidden.some((secret) => value.toLowerCase().includes(secret)))
  return Object.fromEntries(shown.map(({ name, value }) => [name, value]))
}
