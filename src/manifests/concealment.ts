import { isDeepStrictEqual } from 'node:util'
import { distance } from 'fastest-levenshtein'
import { isMapping } from '../core/json.ts'
import { diffOf } from '../kube/comparison.ts'
import { KINDS } from '../kube/kinds.ts'
import type { KubeObject, Manifest } from '../kube/objects.ts'
import { secretFields } from './secrets.ts'

const HIDDEN = '(hidden)'
const CHANGED = '(hidden, changed)'
const OPEN_IN_A_SECRET = ['apiVersion', 'kind', 'type', 'immutable', 'metadata']
const CREDENTIAL = String.raw`(password|passwd|passphrase|token|secret|credentials?|(api|access|private|secret)[-_]?key)`
const CREDENTIAL_NAME = new RegExp(`${CREDENTIAL}$`, 'i')
/** Text that embeds a Secret, ciphertext, a private key, or a setting or a URL with a credential. */
const SECRET_TEXT = new RegExp(
  String.raw`kind["']?: *["']?secret|stringData|ENC\[AES256_GCM,|PRIVATE KEY-----|${CREDENTIAL}["']? *[:=] *\S|://[^\s/:@]*:[^\s/@]+@`,
  'i',
)

/** Hides what a diff must not show. Git may be more private than a job's log or a pull request. */
export class Concealment {
  readonly #secretValues: readonly string[]

  /** The values of the Secrets among `objects` are hidden wherever they recur, as in a chart's values. */
  constructor(objects: readonly KubeObject[]) {
    const secrets = objects.flatMap(secretsIn).map((secret) => ({ ...secret, ...KINDS.secret }))
    const names = new Set(objects.flatMap(({ metadata }) => [metadata.name, metadata.namespace]))
    this.#secretValues = [...secretFields(secrets)].filter((value) => !names.has(value))
  }

  /** It is empty only if the two are equal. */
  diff(before: KubeObject | undefined, after: KubeObject): string {
    const concealed = (object: KubeObject): KubeObject => this.#conceal(object, before ?? object, false) as KubeObject
    if (diffOf(before, after) === '') return ''
    return diffOf(before && concealed(before), concealed(after)) || CHANGED
  }

  /** Whether the object has anything to hide. A message of the API server about it may quote that. */
  hidesPartOf(object: KubeObject): boolean {
    return !isDeepStrictEqual(this.#conceal(object, object, false), object)
  }

  #conceal(value: unknown, earlier: unknown, isHidden: boolean): unknown {
    if (Array.isArray(value)) return value.map((item, at) => this.#conceal(item, itemLike(item, at, earlier), isHidden))
    if (isMapping(value)) {
      const fields = Object.entries(value).map(([key, field]) => {
        const old = isMapping(earlier) ? earlier[key] : undefined
        if (key === 'metadata' && isSecret(value) && isMapping(field)) {
          const annotations = this.#conceal(field.annotations, isMapping(old) ? old.annotations : undefined, true)
          return [key, isMapping(annotations) ? { ...field, annotations } : field]
        }
        return [key, this.#conceal(field, old, isHidden || isSecretField(value, key))]
      })
      return Object.fromEntries(fields)
    }
    if (value === undefined || value === null || !(isHidden || this.#isSecretText(value))) return value
    return earlier === undefined || earlier === value ? HIDDEN : CHANGED
  }

  #isSecretText(value: unknown): boolean {
    if (typeof value !== 'string') return false
    return SECRET_TEXT.test(value) || this.#secretValues.some((secret) => value.includes(secret))
  }
}

/** A Secret whose kind or API version is misspelt holds real values all the same. */
function isSecret({ kind }: Record<string, unknown>): boolean {
  return typeof kind === 'string' && distance(kind.toLowerCase(), 'secret') <= 2
}

function isSecretField(parent: Record<string, unknown>, key: string): boolean {
  // A reference to a Secret has a kind too, and a name in place of metadata.
  if (isSecret(parent)) return ![...OPEN_IN_A_SECRET, 'name', 'namespace'].includes(key)
  if (key.toLowerCase() === 'stringdata') return true
  // An environment variable or a Helm parameter has its name beside its value.
  const name = key === 'value' && typeof parent.name === 'string' ? parent.name : key
  return CREDENTIAL_NAME.test(name) && ['string', 'number'].includes(typeof parent[key])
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
