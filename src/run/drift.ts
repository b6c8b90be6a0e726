import { isDeepStrictEqual } from 'node:util'
import { isMapping, toJson } from '../core/json.ts'
import { listOf } from '../core/problem.ts'
import { merged } from '../kube/comparison.ts'
import { KINDS } from '../kube/kinds.ts'
import { isKind, LAST_APPLIED, type KubeObject } from '../kube/objects.ts'

export const MISSING = 'it is missing'

const MOST_FIELDS = 5
const LONGEST_VALUE = 100
/** What the API server sets, and the annotation that may hold a copy of a Secret's values. */
const NOT_COMPARED = {
  status: null,
  metadata: { resourceVersion: null, generation: null, managedFields: null, annotations: { [LAST_APPLIED]: null } },
}

interface Difference {
  readonly path: readonly string[]
  readonly live: unknown
  readonly wanted: unknown
}

/** Says which fields of `live` are not as `wanted` has them. It quotes short values, but never those of a Secret. */
export function fieldDrift(live: KubeObject | undefined, wanted: KubeObject): string {
  if (!live) return MISSING
  const isSecret = isKind(live, KINDS.secret)
  const fields = differences([], merged(live, NOT_COMPARED), merged(wanted, NOT_COMPARED))
  const causes = fields.filter((field) => !isOurRecord(field) && !mayBeDefault(field))
  return listOf(
    (causes.length > 0 ? causes : fields).map((field) => clauseFor(field, isSecret && field.path[0] !== 'metadata')),
    MOST_FIELDS,
  )
}

/** For a Secret that is not as the inputs have it. Which of the two has changed is not known. */
export function rotated(secret: string): string {
  return `${secret} in the inputs was rotated, or this copy was changed`
}

function differences(path: readonly string[], live: unknown, wanted: unknown): Difference[] {
  if (isDeepStrictEqual(live, wanted)) return []
  if (Array.isArray(live) && Array.isArray(wanted) && live.length === wanted.length) {
    return live.flatMap((item, index) => differences([...path, String(index)], item, wanted[index]))
  }
  const [has, wants] = [live ?? {}, wanted ?? {}]
  if (!isMapping(has) || !isMapping(wants)) return [{ path, live, wanted }]
  const keys = Object.keys({ ...has, ...wants }).sort()
  return keys.length > 0
    ? keys.flatMap((key) => differences([...path, key], has[key], wants[key]))
    : [{ path, live, wanted }]
}

/** Our own annotations, such as a hash of the settings, only follow the fields that the user knows. */
function isOurRecord({ path }: Difference): boolean {
  return path.at(-2) === 'annotations' && path.at(-1)?.startsWith('aro-gitops-bootstrap/') === true
}

/** A change that we work out without the API server lacks the defaults that it adds to the items of a list. */
function mayBeDefault({ path, wanted }: Difference): boolean {
  return wanted === undefined && path.some((key) => /^\d+$/.test(key))
}

function clauseFor({ path, live, wanted }: Difference, isHidden: boolean): string {
  const field = path
    .map((key, index) => (/^[a-z]\w*$/i.test(key) ? `${index > 0 ? '.' : ''}${key}` : `[${key}]`))
    .join('')
  if (live === undefined) return `${field} is missing`
  if (wanted === undefined) return `${field} should not be set`
  const [has, wants] = [toJson(live), toJson(wanted)]
  // A long value is left out whole, because half a credential would slip past the redaction.
  const isQuoted = !isHidden && Math.max(has.length, wants.length) <= LONGEST_VALUE
  return isQuoted ? `${field} is ${has} instead of ${wants}` : `${field} differs`
}
