import { parseAllDocuments, type Document, type ScalarTag } from 'yaml'
import { isMapping } from '../core/json.ts'
import { Failure } from '../core/problem.ts'
import type { Manifest } from '../kube/objects.ts'

function scalar(type: string, test: RegExp, resolve: (text: string) => unknown): ScalarTag {
  return { tag: `tag:yaml.org,2002:${type}`, default: true, test, resolve }
}

function toNumber(text: string): number {
  const digits = text.replace(/^[-+]|_/g, '')
  const magnitude = /^0[0-7]+$/.test(digits) ? parseInt(digits, 8) : Number(digits)
  return text.startsWith('-') ? 0 - magnitude : magnitude
}

// Kubernetes reads neither YAML 1.1 nor 1.2: `yes` is true and `0644` is octal, but dates and `1:30` stay text.
const KUBERNETES_SCALARS = [
  scalar('null', /^(~|null|Null|NULL)?$/, () => null),
  scalar('bool', /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/, () => true),
  scalar('bool', /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/, () => false),
  scalar('int', /^[-+]?0(b[01][01_]*|o[0-7][0-7_]*|x[\da-f][\da-f_]*|[0-7_]*)$|^[-+]?[1-9][\d_]*$/i, toNumber),
  scalar('float', /^[-+]?(\.\d[\d_]*|\d[\d_]*(\.[\d_]*)?)(e[-+]?\d+)?$/i, toNumber),
]

/** What Argo CD takes from a plain folder or from Helm, although kustomize and the API server would refuse it. */
export const AS_ARGOCD_READS = { allowsDuplicateKeys: true, allowsGenerateName: true }
type Leniency = Partial<typeof AS_ARGOCD_READS>

/** The objects in a YAML stream, with Lists unpacked. No error quotes the text, which may hold a Secret. */
export function parseManifests(text: string, origin: string, leniency: Leniency = {}): Manifest[] {
  return parseYaml(text, origin, leniency)
    .map((value) => (leniency.allowsGenerateName ? withName(value) : value))
    .flatMap((value, index) => toManifests(value, origin, `document ${index + 1}`))
}

/** Returns one value per YAML document, and null for an empty document. */
export function parseYaml(text: string, origin: string, { allowsDuplicateKeys }: Leniency = {}): unknown[] {
  const options = { schema: 'failsafe', customTags: KUBERNETES_SCALARS, merge: true, resolveKnownTags: false }
  const documents = parseAllDocuments(text, { ...options, uniqueKeys: !allowsDuplicateKeys, logLevel: 'error' })
  return documents.map((document) => valueOf(document, origin))
}

/** A hook may leave its name to each sync. Until then it goes by the start of that name. */
function withName(value: unknown): unknown {
  if (!isMapping(value) || !isMapping(value.metadata)) return value
  return { ...value, metadata: { name: value.metadata.generateName, ...value.metadata } }
}

function valueOf(document: Document, origin: string): unknown {
  const fault = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED')
  if (fault) {
    const kind = fault.code.toLowerCase().replaceAll('_', ' ')
    throw invalid(origin, `line ${fault.linePos?.[0].line ?? 1} is not valid YAML (${kind})`)
  }
  try {
    const value: unknown = document.toJS({ maxAliasCount: 10_000 })
    // The JSON round trip gives each alias its own copy, and throws on a circular alias.
    return JSON.parse(JSON.stringify(value))
  } catch {
    throw invalid(origin, 'an alias (*) or a merge (<<) cannot be resolved')
  }
}

function toManifests(value: unknown, origin: string, place: string): Manifest[] {
  if (value === null) return []
  if (!isMapping(value)) throw invalid(origin, `${place} is not a Kubernetes object`)
  const { apiVersion, kind, metadata, items } = value
  if (typeof kind === 'string' && kind.endsWith('List') && (Array.isArray(items) || items === null)) {
    return (items ?? []).flatMap((item, index) => toManifests(item, origin, `item ${index + 1} of ${place}`))
  }
  const required = { apiVersion, kind, 'metadata.name': isMapping(metadata) ? metadata.name : undefined }
  for (const [field, text] of Object.entries(required)) {
    if (typeof text !== 'string' || text === '') throw invalid(origin, `${place} needs a string for ${field}`)
  }
  return [value as Manifest]
}

function invalid(origin: string, cause: string): Failure {
  return new Failure({ code: 'OVERLAY_INVALID', object: origin, cause, fix: 'Correct the manifest.' })
}
