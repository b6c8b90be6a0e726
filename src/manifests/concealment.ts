import { isDeepStrictEqual } from 'node:util'
import { distance } from 'fastest-levenshtein'
import { isMapping, toJson } from '../core/json.ts'
import { TextSet } from '../core/text-set.ts'
import { diffOf } from '../kube/diff.ts'
import { KINDS } from '../kube/kinds.ts'
import type { KubeObject, Manifest } from '../kube/objects.ts'
import { secretFields } from './secrets.ts'

const HIDDEN = '(hidden)'
const CHANGED = '(hidden, changed)'
const OPEN_IN_A_SECRET = ['apiVersion', 'kind', 'type', 'immutable', 'metadata']
const OPEN_IN_METADATA = [
  ...['name', 'generateName', 'namespace', 'labels', 'finalizers', 'ownerReferences'],
  ...['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'deletionTimestamp', 'managedFields'],
]
const CREDENTIAL = String.raw`(password|passwd|passphrase|token|secret|credentials?|(api|access|private|secret)[-_]?key)`
const CREDENTIAL_NAME = new RegExp(`${CREDENTIAL}$`, 'i')
const CREDENTIAL_ANNOTATION = new RegExp(String.raw`${CREDENTIAL}(\.value)?$`, 'i')
/** Text that embeds a Secret, ciphertext, a private key, or a URL with a credential. */
const SECRET_TEXTS = [
  [/kind["']?: *["']?secret\b/i, /data["']?:/i],
  [/string.?data["']?:|ENC\[AES256_GCM,|PRIVATE KEY-----|:\/\/[^\s/:@]*:[^\s/@]+@/i],
]
const CREDENTIAL_SETTING = new RegExp(String.raw`${CREDENTIAL}["']? *[:=] *\S`, 'i')

/**
 * A diff is for reading, so it also hides what only looks like a credential. A file that is to be applied keeps that,
 * and hides only what is known to be secret.
 */
type Purpose = 'diff' | 'file'

/** Hides what must not be shown of an object. Git may be more private than a job's log or a pull request. */
export class Concealment {
  readonly #secretValues: TextSet
  readonly #hidesSuspects: boolean

  /** The values of the Secrets among `objects` are hidden wherever they recur, as in a chart's values. */
  constructor(objects: readonly KubeObject[], purpose: Purpose = 'diff') {
    const secrets = objects.flatMap(secretsIn).map((secret) => ({ ...secret, ...KINDS.secret }))
    this.#secretValues = new TextSet(secretFields(objects, secrets))
    this.#hidesSuspects = purpose === 'diff'
  }

  apply<T extends KubeObject>(object: T): T {
    return this.#conceal(object, object, false) as T
  }

  /** Both forms of an object, in which a hidden value that differs is marked. */
  applyToChange(before: KubeObject | undefined, after: KubeObject): [KubeObject | undefined, KubeObject] {
    return [before && this.apply(before), this.#conceal(after, before ?? after, false) as KubeObject]
  }

  /** It is empty only if the two are equal. */
  diff(before: KubeObject | undefined, after: KubeObject): string {
    return diffOf(before, after) && (diffOf(...this.applyToChange(before, after)) || CHANGED)
  }

  /** Whether the object has anything to hide. A message of the API server about it may quote that. */
  hidesPartOf(object: KubeObject): boolean {
    return !isDeepStrictEqual(this.apply(object), object)
  }

  #conceal(value: unknown, earlier: unknown, isHidden: boolean): unknown {
    if (Array.isArray(value)) return value.map((item, at) => this.#conceal(item, itemLike(item, at, earlier), isHidden))
    if (isMapping(value)) {
      const fields = Object.entries(value).map(([key, field]) => {
        const old = isMapping(earlier) ? earlier[key] : undefined
        if (key === 'metadata' && isSecret(value) && isMapping(field)) return [key, this.#concealMetadata(field, old)]
        if (key === 'parameters' && value.kind === 'Template' && Array.isArray(field) && !isHidden)
          return [key, this.#concealParameters(field, value.objects, old)]
        const isSuspect = this.#hidesSuspects && isCredentialField(value, key)
        return [key, this.#conceal(field, old, isHidden || isSuspect || isSecretField(value, key))]
      })
      return Object.fromEntries(fields)
    }
    if (value === undefined || value === null || !(isHidden || this.#isSecretText(value))) return value
    return earlier === undefined || earlier === value ? HIDDEN : CHANGED
  }

  /** A Secret's metadata may hold its values too: by a slip of the indentation, or in an annotation. */
  #concealMetadata(metadata: Record<string, unknown>, earlier: unknown): unknown {
    const fields = Object.entries(metadata).map(([key, field]) => {
      if (OPEN_IN_METADATA.includes(key)) return [key, field]
      const old = isMapping(earlier) ? earlier[key] : undefined
      if (key !== 'annotations' || this.#hidesSuspects || !isMapping(field))
        return [key, this.#conceal(field, old, true)]
      // A file keeps the annotations that controllers act on.
      const annotations = Object.entries(field).map(([name, text]) => [
        name,
        this.#conceal(text, text, CREDENTIAL_ANNOTATION.test(name)),
      ])
      return [key, Object.fromEntries(annotations) as unknown]
    })
    return Object.fromEntries(fields)
  }

  /** The Secrets of an OpenShift Template hold placeholders, and its parameters hold the values. */
  #concealParameters(parameters: readonly unknown[], objects: unknown, earlier: unknown): unknown[] {
    const contents = toJson(secretsIn(objects).map((secret) => ({ ...secret, metadata: null })))
    return parameters.map((parameter, at) => {
      const old = itemLike(parameter, at, earlier)
      const shown = this.#conceal(parameter, old, false)
      const fillsSecret = isMapping(parameter) && contents.includes(`{${String(parameter.name)}}`)
      if (!fillsSecret || parameter.value === undefined) return shown
      return {
        ...(shown as object),
        value: this.#conceal(parameter.value, isMapping(old) ? old.value : undefined, true),
      }
    })
  }

  #isSecretText(value: unknown): boolean {
    if (typeof value !== 'string') return false
    if (this.#hidesSuspects && CREDENTIAL_SETTING.test(value)) return true
    return SECRET_TEXTS.some((signs) => signs.every((sign) => sign.test(value))) || this.#secretValues.occursIn(value)
  }
}

/** A Secret whose kind or API version is misspelt holds real values all the same. A reference to one has a kind too, but only names. */
function isSecret(fields: Record<string, unknown>): boolean {
  const { kind } = fields
  const isNamedSo = typeof kind === 'string' && distance(kind.toLowerCase(), 'secret') <= 2
  return (
    isNamedSo &&
    Object.entries(fields).some(
      ([key, field]) => /data/i.test(key) || (isMapping(field) && !/selector|labels|ref/i.test(key)),
    )
  )
}

function isSecretField(parent: Record<string, unknown>, key: string): boolean {
  return isSecret(parent) ? !OPEN_IN_A_SECRET.includes(key) : key.toLowerCase() === 'stringdata'
}

function isCredentialField(parent: Record<string, unknown>, key: string): boolean {
  // An environment variable or a Helm parameter has its name beside its value.
  const name = key === 'value' && typeof parent.name === 'string' ? parent.name : key
  return CREDENTIAL_NAME.test(name) && ['string', 'number', 'bigint'].includes(typeof parent[key])
}

/** The earlier form of a list's item: the one with its name, or else the one in its place. */
function itemLike(item: unknown, index: number, earlier: unknown): unknown {
  const items: unknown[] = Array.isArray(earlier) ? earlier : []
  const name = isMapping(item) ? item.name : undefined
  const namesakes = items.filter((other) => isMapping(other) && name !== undefined && other.name === name)
  return namesakes.length === 1 ? namesakes[0] : items[index]
}

function secretsIn(value: unknown): Manifest[] {
  if (Array.isArray(value)) return value.flatMap(secretsIn)
  if (!isMapping(value)) return []
  if (!isSecret(value)) return Object.values(value).flatMap(secretsIn)
  return [{ ...value, metadata: isMapping(value.metadata) ? value.metadata : {} } as Manifest]
}
