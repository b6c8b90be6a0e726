import { Composer, isMap, isScalar, LineCounter, type Document } from 'yaml'
import { isMapping } from '../core/json.ts'
import { Failure } from '../core/problem.ts'
import type { Manifest } from '../kube/objects.ts'
import { parseWithLimits, type Progress } from '../parsing/yaml-tokens.ts'
import { tagsOf, type Dialect } from './scalars.ts'

const MOST_MIB = 16
const MOST_DEPTH = 500
/** The largest CRDs have about 150,000 tokens. Each token of a document takes memory until that document ends. */
const MOST_TOKENS = 500_000
/** Go's YAML libraries end a line at these characters, and ours does not, so the two would read different values. */
const OTHER_LINE_ENDS = /[\u0085\u2028\u2029]/

interface ParseOptions {
  readonly dialect?: Dialect
  readonly allowsDuplicateKeys?: boolean
  readonly allowsGenerateName?: boolean
}

/** What Argo CD takes from a plain folder or from Helm, although kustomize and the API server would refuse it. */
export const AS_ARGOCD_READS: ParseOptions = { allowsDuplicateKeys: true, allowsGenerateName: true }
/** For a file that kustomize would read. Its output is read as Kubernetes does. */
export const AS_KUSTOMIZE_READS: ParseOptions = { dialect: 'kustomize' }

/** Manifests that the action does not read, although an engine may. */
export class BeyondLimits extends Failure {
  constructor(object: string, cause: string) {
    const fix = 'Take that part out of overlays-path, and leave it to the sync.'
    super({ code: 'OVERLAY_INVALID', object, cause, fix })
  }
}

/** The objects in a YAML stream, with Lists unpacked. No error quotes the text, which may hold a Secret. */
export function parseManifests(text: string, origin: string, options: ParseOptions = {}): Manifest[] {
  return parseYamlStream(text, origin, options)
    .map((value) => (options.allowsGenerateName ? withName(value) : value))
    .flatMap((value, index) => toManifests(value, origin, `document ${index + 1}`))
}

/** Returns one value per YAML document, and null for an empty document. */
export function parseYamlStream(text: string, origin: string, options: ParseOptions = {}): unknown[] {
  const { dialect = 'kubernetes', allowsDuplicateKeys } = options
  if (text.length > MOST_MIB * 2 ** 20) throw new BeyondLimits(origin, `it is larger than the limit of ${MOST_MIB} MiB`)
  if (OTHER_LINE_ENDS.test(text))
    throw new BeyondLimits(origin, 'it has one of the line separators U+0085, U+2028 and U+2029 without an escape')

  const schema = { schema: 'failsafe', customTags: tagsOf(dialect), merge: true, resolveKnownTags: false }
  const composer = new Composer({ ...schema, uniqueKeys: !allowsDuplicateKeys, logLevel: 'error' })
  const lines = new LineCounter()
  const tokens = parseWithLimits(text, lines, (progress) => checkLimits(progress, origin))
  // A syntax tree takes many times the memory of its text, so each is dropped before the next document is read.
  return Array.from(composer.compose(tokens), (document) => {
    if (dialect === 'kustomize') quoteAnnotations(document)
    return valueOf(document, origin, lines)
  })
}

function checkLimits({ pendingTokens, depth }: Progress, origin: string): void {
  if (pendingTokens > MOST_TOKENS)
    throw new BeyondLimits(origin, `one of its documents has more than the limit of ${MOST_TOKENS} YAML tokens`)
  if (depth > MOST_DEPTH) throw new BeyondLimits(origin, `it is nested deeper than the limit of ${MOST_DEPTH} levels`)
}

/** Kustomize takes the value of an annotation as text, however it is written. */
function quoteAnnotations(document: Document): void {
  const annotations = document.getIn(['metadata', 'annotations'])
  if (!isMap(annotations)) return
  for (const { value } of annotations.items) if (isScalar(value)) value.value = value.source
}

/** A hook may leave its name to each sync. Until then it goes by the start of that name. */
function withName(value: unknown): unknown {
  if (!isMapping(value) || !isMapping(value.metadata)) return value
  return { ...value, metadata: { name: value.metadata.generateName, ...value.metadata } }
}

function valueOf(document: Document, origin: string, lines: LineCounter): unknown {
  const fault = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED')
  if (fault) {
    const kind = fault.code.toLowerCase().replaceAll('_', ' ')
    throw invalid(origin, `line ${lines.linePos(fault.pos[0]).line} is not valid YAML (${kind})`)
  }
  try {
    return copyOf(document.toJS({ maxAliasCount: 10_000 }), origin)
  } catch (error) {
    throw error instanceof Failure ? error : invalid(origin, 'an alias (*) or a merge (<<) cannot be resolved')
  }
}

/** Gives each alias its own copy. A circular alias overflows the stack, which is an error like any other. */
function copyOf(value: unknown, origin: string): unknown {
  if (Number.isNaN(value)) throw invalid(origin, 'it has .inf or .nan without quotes, which Kubernetes cannot store')
  if (Array.isArray(value)) return value.map((item) => copyOf(item, origin))
  if (!isMapping(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, copyOf(field, origin)]))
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
