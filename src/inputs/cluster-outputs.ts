import { stripVTControlCharacters } from 'node:util'
import { isMapping } from '../core/json.ts'
import { attempt, BadValue } from '../parsing/bad-value.ts'
import { credentialsIn, worthMasking } from '../parsing/credentials.ts'
import { parseDocument, unwrapMapping, valueAt } from '../parsing/document.ts'
import { checkSize } from '../parsing/text.ts'
import { parseAssignments, startsWithAssignment } from './assignments.ts'
import { FACT_SYNTAX } from './fact-syntax.ts'

export interface Output {
  readonly name: string
  /** The output's name in lower case, without `-` and `_`, so that every spelling of a name has the same key. */
  readonly key: string
  readonly value: unknown
  readonly sensitive: boolean
}

/** Lines that the setup-terraform wrapper, Terragrunt and `terraform apply` print around the outputs. */
const NOISE = /^(\[command\]|::[a-z-]+[ :]|time=\S+ level=|[\d:.]{12} (TRACE|DEBUG|INFO|WARN) |Apply complete!).*$/gm
const TERRAGRUNT_PREFIX = /^[\d:.]{12} STDOUT +(\[[^\]\n]*\] )?(terraform|tofu): ?/gm

/** Where the outputs lie in an ARM deployment, in `terraform show -json`, and in a state file. */
const ENVELOPES = [['properties', 'outputs'], ['values', 'outputs'], ['outputs']]

export function normalizeName(name: string): string {
  return name.toLowerCase().replace(/[-_]/g, '')
}

/** The outputs that have a value, whichever tool printed them. Throws a BadValue. */
export function parseOutputs(given: string): Output[] {
  checkSize(given.length)
  const text = stripVTControlCharacters(given).replace(NOISE, '').replace(TERRAGRUNT_PREFIX, '')
  const entries = /^\W*Warning: No outputs found/.test(text) ? [] : entriesOf(text)
  if (entries.length === 0) {
    throw new BadValue(
      'it holds no outputs',
      'Run terraform output -json in the folder and workspace that hold the state of the cluster, after the apply.',
    )
  }
  const outputs = entries.map(([name, value]) => toOutput(name, value)).filter(hasValue)
  return [...outputs, ...fromPlatformOutput(outputs)]
}

/** The entries of an output that is a map or a list, as outputs. Those of a sensitive one are sensitive. */
export function outputsInside({ value, sensitive }: Output): Output[] {
  if (typeof value !== 'object' || value === null) return []
  return Object.entries(value)
    .map(([name, entry]) => toOutput(name, entry))
    .map((inner) => ({ ...inner, sensitive: sensitive || inner.sensitive }))
    .filter(hasValue)
}

/**
 * What to mask of the sensitive outputs: a plain value whole, and of a document only its credential fields.
 * Text that is part of `unmasked` is left out, because the runner drops a step output that contains masked text.
 */
export function secretsOf(outputs: readonly Output[], unmasked: readonly unknown[]): string[] {
  const shown = JSON.stringify(unmasked)
  return outputs
    .filter(({ key, sensitive }) => sensitive && key !== 'apivisibility')
    .flatMap(({ value }) => (typeof value === 'string' ? secretsOfText(value) : credentialsIn(value)))
    .filter((secret) => worthMasking(secret) && !shown.includes(secret))
}

function secretsOfText(text: string): string[] {
  if (text.trimStart().startsWith('-----BEGIN ')) return [text]
  const document = attempt(() => unwrapMapping(text).mapping)
  const fields = document instanceof BadValue ? [] : credentialsIn(document)
  return text.trim().includes('\n') ? fields : [text, ...fields]
}

function entriesOf(text: string): [string, unknown][] {
  const facts = Object.keys(FACT_SYNTAX).map(normalizeName)
  if (startsWithAssignment(text)) return parseAssignments(text, (name) => facts.includes(normalizeName(name)))
  const document = parseDocument(text) ?? {}
  if (!isMapping(document)) throw new BadValue('it is neither a JSON or YAML mapping nor name = value lines')
  return Object.entries(ENVELOPES.map((path) => valueAt(document, ...path)).find(isMapping) ?? document)
}

/** Terraform and ARM wrap each value with its type. */
function toOutput(name: string, entry: unknown): Output {
  const key = normalizeName(name)
  if (!isWrapped(entry)) return { name, key, value: entry, sensitive: false }
  const isSecure = typeof entry.type === 'string' && /^secure/i.test(entry.type)
  return { name, key, value: entry.value, sensitive: entry.sensitive === true || isSecure }
}

/** ARM gives a secure output a type and no value. A map that has a `type` among other keys is a value itself. */
function isWrapped(entry: unknown): entry is Record<string, unknown> {
  if (!isMapping(entry)) return false
  return 'value' in entry || ('type' in entry && Object.keys(entry).every((key) => ['type', 'sensitive'].includes(key)))
}

function hasValue({ value }: Output): boolean {
  return typeof value === 'string' ? value.trim() !== '' : value !== null && value !== undefined
}

/** The output `platform` is the content of platform.json. It supplies what no output of its own does. */
function fromPlatformOutput(outputs: readonly Output[]): Output[] {
  const platform = outputs.find(({ key }) => key === 'platform')
  if (!platform || !isMapping(platform.value)) return []
  const taken = new Set(outputs.map(({ key }) => key))
  return outputsInside(platform).filter(({ key }) => !taken.has(key))
}
