import { fieldsOf, isMapping, parseJson } from '../../core/json.ts'
import { attempt, BadValue } from '../../parsing/bad-value.ts'
import { credentialsIn } from '../../parsing/credentials.ts'
import { checkDepth } from '../../parsing/depth.ts'
import { unwrapMapping, valueAt } from '../../parsing/document.ts'

type Fields = Record<string, unknown>

export interface DockerConfig {
  /** The value for `.dockerconfigjson`: the same text whatever form was given. */
  readonly json: string
  readonly auths: Readonly<Record<string, Readonly<Fields>>>
  /** The given text is itself a dockerconfigjson, so External Secrets can copy it as it is. */
  readonly plain: boolean
  readonly hasRedHatRegistry: boolean
}

/** Mask `secrets` either way: an invalid pull secret holds credentials too. `cause` quotes nothing. */
export type DockerConfigReading = { readonly secrets: readonly string[] } & (
  ({ readonly valid: true } & DockerConfig) | { readonly valid: false; readonly cause: string }
)

/**
 * Reads a pull secret that is to be written: JSON, a Secret manifest that holds it, or base64 of either. It makes the
 * checks that the cluster makes without reporting, and also requires a credential in each entry.
 */
export function parseDockerConfig(text: string): DockerConfigReading {
  const unwrapped = attempt(() => unwrap(text))
  if (unwrapped instanceof BadValue) return invalid(unwrapped.message)
  const reading = readingOf(unwrapped.mapping, 'auths' in fieldsOf(text))
  if (parseJson(unwrapped.text) === undefined) return invalid(whyNotJson(unwrapped.text), reading.secrets)
  const index = reading.valid ? Object.values(reading.auths).findIndex((entry) => !hasCredential(entry)) : -1
  return index < 0 ? reading : invalid(`${placeOf(index)} holds no user name and password`, reading.secrets)
}

/** Reads the pull secret that a cluster has, as the cluster does: an empty entry or a repeated key does no harm. */
export function parseLiveDockerConfig(text: string): DockerConfigReading {
  const document = fieldsOf(text)
  if (!('auths' in document)) return parseDockerConfig(text)
  const tooDeep = attempt(() => checkDepth(document))
  return tooDeep instanceof BadValue ? invalid(tooDeep.message) : readingOf(document, true)
}

function invalid(cause: string, secrets: readonly string[] = []): DockerConfigReading {
  return { valid: false, cause, secrets }
}

function readingOf(document: Fields, plain: boolean): DockerConfigReading {
  const secrets = credentialsIn(document)
  const auths = attempt(() => validAuths(document))
  if (auths instanceof BadValue) return invalid(auths.message, secrets)
  return {
    valid: true,
    secrets,
    json: JSON.stringify({ auths }),
    auths,
    plain,
    hasRedHatRegistry: Object.entries(auths).some(
      ([registry, { auth, password }]) =>
        /^(https?:\/\/)?registry\.redhat\.io(\/|$)/.test(registry) && !!(auth || password),
    ),
  }
}

function unwrap(text: string): { text: string; mapping: Fields } {
  const outer = unwrapMapping(text)
  const { mapping } = outer
  if (mapping.kind !== 'Secret') return outer
  const inner = valueAt(mapping, 'stringData', '.dockerconfigjson') ?? valueAt(mapping, 'data', '.dockerconfigjson')
  if (typeof inner !== 'string') throw new BadValue('the Secret has no key .dockerconfigjson')
  return unwrapMapping(inner)
}

/** JSON without its quotes is still YAML, but with other keys and values. */
function whyNotJson(text: string): string {
  return /^\s*\{[^"']*$/.test(text)
    ? 'it is not JSON: it has lost its quotes, as an argument in PowerShell does'
    : 'it is not JSON, which has only double quotes, and neither comments nor a comma after the last item'
}

function placeOf(index: number): string {
  return `entry ${index + 1} of "auths"`
}

/** `auth` beats the other two fields, as in Kubernetes. A login by token leaves an identity token for the password. */
function hasCredential({ auth, username, password, identitytoken }: Readonly<Fields>): boolean {
  const pair = typeof auth === 'string' && auth ? Buffer.from(auth, 'base64').toString() : undefined
  const [user, secret] = pair ? pair.split(/:(.*)/s) : [username, password]
  const isGiven = (value: unknown): boolean => typeof value === 'string' && value.trim() !== ''
  return isGiven(user) && (isGiven(secret) || isGiven(identitytoken))
}

function validAuths({ auths }: Fields): DockerConfig['auths'] {
  if (!isMapping(auths)) throw new BadValue('it has no "auths" mapping')
  const entries = Object.entries(auths)
  if (entries.length === 0) throw new BadValue('its "auths" lists no registry')
  return Object.fromEntries(entries.map(([registry, entry], index) => [registry, validEntry(entry, placeOf(index))]))
}

function validEntry(entry: unknown, place: string): Fields {
  if (!isMapping(entry)) throw new BadValue(`${place} is not a mapping`)
  for (const field of ['auth', 'username', 'password', 'email']) {
    if (typeof (entry[field] ?? '') !== 'string') throw new BadValue(`"${field}" in ${place} is not a string`)
  }
  if (typeof entry.auth === 'string' && entry.auth && !isUserAndPassword(entry.auth)) {
    throw new BadValue(`"auth" in ${place} is not base64 of user:password`)
  }
  return entry
}

/** Decodes as Kubernetes does: the standard alphabet, line breaks ignored, the padding complete or left out. */
function isUserAndPassword(auth: string): boolean {
  const encoded = auth.replace(/[\r\n]/g, '')
  const fits = encoded.endsWith('=') ? encoded.length % 4 === 0 : encoded.length % 4 !== 1
  return fits && /^[A-Za-z\d+/]+={0,2}$/.test(encoded) && Buffer.from(encoded, 'base64').includes(':')
}
