import { isMapping } from '../core/json.ts'
import { TextSet } from '../core/text-set.ts'
import { KINDS } from '../kube/kinds.ts'
import { isKind, type KubeObject, type Manifest } from '../kube/objects.ts'

// Masking `true` or a cluster's name would garble the log, and the runner would drop every output that holds it.
const SHORTEST_MASK = 8
const IDENTIFIER_KEY = /(name|namespaces?|user|host|type|project)$/i
const ARGO_CD_ADDRESS_KEY = /^(url|server)$/
/** Certificates are public, and a CA is often in a ConfigMap too. */
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g
/** The lines that a file in a Secret, such as a kubeconfig, has in common with any manifest. */
const COMMON_LINE =
  /^(-----(BEGIN|END) |(- )?((apiVersion|kind|name|namespace|type): \S+|[\w-]+:( (\{\}|\[\]|true|false))?)$)/

/**
 * Returns the Secret values to mask. We never print them, but another program's message might. A value that is part of
 * a name, a kind or a key of `objects`, such as `postgres`, is public already, and masking it would garble them.
 */
export function secretFields(
  objects: readonly KubeObject[],
  secrets = objects.filter((object) => isKind(object, KINDS.secret)) as Manifest[],
): Set<string> {
  const fields = new Set(secrets.flatMap(fieldsOfSecret))
  if (fields.size === 0) return fields
  const search = new TextSet(fields)
  for (const identifier of new Set(objects.flatMap(identifiersOf))) {
    for (const [start, end] of search.occurrencesIn(identifier)) fields.delete(identifier.slice(start, end))
  }
  return fields
}

function identifiersOf(object: KubeObject): string[] {
  const { apiVersion, kind, metadata } = object
  const labels = entriesOf(metadata.labels).map(([, value]) => value)
  return [apiVersion, kind, metadata.name, metadata.namespace ?? '', ...labels, ...keysAndImagesIn(object)]
}

function keysAndImagesIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(keysAndImagesIn)
  if (!isMapping(value)) return []
  const image = typeof value.image === 'string' && 'name' in value ? [value.image] : []
  return [...Object.keys(value), ...image, ...Object.values(value).flatMap(keysAndImagesIn)]
}

function fieldsOfSecret(secret: Manifest): string[] {
  const isArgoCds = secret.metadata.labels?.['argocd.argoproj.io/secret-type'] !== undefined
  const misspelt = Object.keys(secret).filter((field) => field !== 'stringData' && /^string.?data$/i.test(field))
  const values = [
    ...entriesOf(secret.data).map(([key, value]) => ({ key, bytes: Buffer.from(value, 'base64') })),
    ...misspelt
      .concat('stringData')
      .flatMap((field) => entriesOf(secret[field]))
      .map(([key, value]) => ({ key, bytes: Buffer.from(value) })),
  ]
  return values
    .filter(({ key }) => !IDENTIFIER_KEY.test(key) && !(isArgoCds && ARGO_CD_ADDRESS_KEY.test(key)))
    .map(({ bytes }) => ({ bytes, text: bytes.toString().replace(CERTIFICATE, '') }))
    .filter(({ bytes, text }) => bytes.length >= SHORTEST_MASK && text.trim())
    .flatMap(({ bytes, text }) => [bytes.toString('base64'), ...partsOf(text)])
    .filter((field) => field.length >= SHORTEST_MASK && !field.includes('\uFFFD'))
}

function entriesOf(values: unknown): [string, string][] {
  return Object.entries(isMapping(values) ? values : {}).map(([key, value]) => [key, String(value)])
}

/** The strings of a JSON document, such as a pull secret, or else the lines of the text. */
function partsOf(text: string): string[] {
  const strings: string[] = []
  try {
    JSON.parse(text, (key, value: unknown) => {
      if (typeof value === 'string' && !IDENTIFIER_KEY.test(key)) strings.push(value)
    })
  } catch {
    // The text is not JSON, so its lines are used.
  }
  const lines = (strings.length > 0 ? strings : [text]).flatMap((part) => part.split('\n'))
  return lines.map((line) => line.trim()).filter((line) => lines.length === 1 || !COMMON_LINE.test(line))
}
