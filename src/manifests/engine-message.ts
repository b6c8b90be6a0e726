import { KINDS } from '../kube/kinds.ts'
import type { Kind } from '../kube/objects.ts'
import { withoutUrlCredentials } from '../parsing/url-credentials.ts'
import { safeHelmMessage } from './helm-message.ts'
import { explainRenderError } from './render-error.ts'

export const FROM_RENDERER = /kustomize build|helm template|failed to unmarshal|failed to decode Kubernetes/i

/** Flux starts with the object that it could not apply, as `Kind/namespace/name`. Its log has that under `error`. */
const FROM_FLUX =
  /(?:^|"error":")(([A-Z]\w*)\/[\w.:/-]+) (?:dry-run failed|apply failed|not found|namespace not specified|normalization error|immutable field detected|metadata\.managedFields cleanup failed|is SOPS encrypted)/
/** A ResourceSet may quote its inputs and the Secrets that it copies, whichever object has failed. */
const FROM_OPERATOR = /health check failed|\b[A-Z]\w*\/[\w.:/-]+(?= (?:dry-run failed|apply failed|not found))/
const FROM_API_SERVER = /\b([A-Z]\w*)[\w.]* (?:"[^"]*" is invalid|in version "\w+" cannot be handled)/g
/** SOPS quotes a value that it cannot decrypt, and the object around that value need not be a Secret. */
const FROM_DECRYPTION = /decryption failed for '[^']*'|error decrypting sources|post build failed for '[^']*'/
/** These quote a patch or a value, of several objects at once or of one that they do not name. */
const OF_UNKNOWN_OBJECTS =
  /one or more (?:objects|synchronization tasks|SyncFail hooks)[^:]*: |error when (?:creating|patching|applying|replacing)|failed to calculate diff|error calculating [a-z ]*diff|failed to create typed patch object/i

/** The parts of a refusal that hold only names, field paths and fixed words. */
const SAFE_PARTS = [
  /^secret\/[\w.-]+ (?:created|configured|unchanged|replaced|serverside-applied)$/,
  /(?:\.[\w-]+)+: (?:expected (?:string|map|list|boolean|numeric)|field not declared in schema)/,
  /\b(?:data|type|metadata)[\w.[\]-]*: (?:Invalid value|Required value|Too long|Forbidden)/,
  /for resource [A-Z]\w*\/[\w.-]+/,
  /field is immutable/,
  /cannot unmarshal \w+ into Go struct field [\w.]+/,
  /unrecognized type: \w+|illegal base64 data/,
  /namespaces "[\w-]+" not found|namespace not specified/,
  /namespace [\w-]+ because it is being terminated/,
  /no matches for kind "\w+"/,
  /is forbidden(?:: (?:User "[^"]+" cannot \w+ resource "[\w/]+"|exceeded quota: [\w.-]+))?/,
  /failed calling webhook "[\w.-]+"|admission webhook "[\w.-]+" denied the request/,
  /ValidatingAdmissionPolicy '[\w.-]+'/,
  /is SOPS encrypted|cannot get sops data key|failed to verify sops data integrity|does not match sops' data format/,
]

/**
 * A status message of an engine, without the parts in which it may quote a Secret, Helm's values or a URL's credential.
 * The object that failed decides: `subject` where the status has it beside the message, or else the one that the message names.
 */
export function safeMessage(message: string, subject?: Pick<Kind, 'kind'>): string {
  const isAboutRelease = subject?.kind === KINDS.helmRelease.kind
  return withoutUrlCredentials(safeHelmMessage(message, isAboutRelease) ?? withoutSecrets(message, subject))
}

function withoutSecrets(message: string, subject?: Pick<Kind, 'kind'>): string {
  if (subject?.kind === KINDS.resourceSet.kind) return withoutValues(message, FROM_OPERATOR.exec(message)?.[0])
  const [, named, kind = subject?.kind] = (subject ? null : FROM_FLUX.exec(message)) ?? []
  if (kind) return kind === KINDS.secret.kind ? withoutValues(message, named) : withoutLongValues(message)

  const [step] = FROM_DECRYPTION.exec(message) ?? []
  if (step) return withoutValues(message, step)
  if (FROM_RENDERER.test(message)) return `rendering failed: ${explainRenderError(message)}`
  const refusedKinds = [...message.matchAll(FROM_API_SERVER)].map(([, refused]) => refused)
  const mayQuoteSecret = OF_UNKNOWN_OBJECTS.test(message) || refusedKinds.includes(KINDS.secret.kind)
  return mayQuoteSecret ? withoutValues(message) : message
}

function withoutValues(message: string, lead?: string): string {
  const parts = SAFE_PARTS.flatMap((pattern) => pattern.exec(message) ?? [])
  if (parts.includes(message)) return message
  const shown =
    parts.length > 0
      ? `${parts.join('; ')} (the rest is left out, as it may quote a Secret)`
      : 'its message is left out, as it may quote a Secret'
  return lead ? `${lead}: ${shown}` : shown
}

/** The API server prints a whole pod template before it says that the field is immutable. */
function withoutLongValues(message: string): string {
  return message.replace(/(Invalid value: ).{200,}?(: field is immutable)/g, '$1…$2')
}
