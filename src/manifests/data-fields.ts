import { isMapping } from '../core/json.ts'
import { listOf, type Problem } from '../core/problem.ts'
import { KINDS } from '../kube/kinds.ts'
import { describe, isKind, type Manifest } from '../kube/objects.ts'

const DATA_FIELDS = ['data', 'stringData', 'binaryData']

/**
 * Finds a value of a Secret or a ConfigMap that is not text. The API server refuses it too, but only after the run has
 * written other objects, and with a message that may quote the value.
 */
export function dataProblem(object: Manifest): Problem | undefined {
  if (!isKind(object, KINDS.secret) && !isKind(object, KINDS.configMap)) return undefined
  const keys = DATA_FIELDS.flatMap((field) =>
    Object.entries(isMapping(object[field]) ? object[field] : {})
      .filter(([, value]) => value !== null && typeof value !== 'string')
      .map(([key]) => `${field}.${key}`),
  )
  if (keys.length === 0) return undefined
  const cause = `YAML reads the value of ${listOf(keys)} as a number, a boolean, a list or a mapping, and not as text`
  return { code: 'OVERLAY_INVALID', object: describe(object), cause, fix: 'Put the value in quotes.' }
}
