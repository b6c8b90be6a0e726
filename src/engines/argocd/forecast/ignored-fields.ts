import { isMapping, toJson } from '../../../core/json.ts'
import { groupOf, type KubeObject } from '../../../kube/objects.ts'
import { matchesGlob } from '../glob.ts'

/** One entry of an Application's `ignoreDifferences`. */
export interface IgnoreRule {
  readonly group?: string
  readonly kind?: string
  readonly name?: string
  readonly namespace?: string
  readonly jsonPointers?: readonly string[]
  readonly jqPathExpressions?: readonly string[]
  readonly managedFieldsManagers?: readonly string[]
}

/** A step leads to a field or an index, or to each item of a list that passes a test. */
type Step = string | ((item: unknown) => boolean)
export type FieldPath = readonly Step[]

export interface IgnoredFields {
  readonly paths: readonly FieldPath[]
  /** The jq expressions that are more than a path. */
  readonly unread: readonly string[]
}

const JQ_STEP =
  /\.(\w+)\??|\.?\["([^"]*)"\]\??|\."([^"]*)"\??|\.?\[(\d*)\]\??(?: *\| *select\(\.(\w+) *== *"([^"]*)"\))?| *\| */gy

export function ignoredFieldsOf(rules: readonly IgnoreRule[], live: KubeObject): IgnoredFields {
  const own = rules.filter((rule) => appliesTo(rule, live))
  const expressions = own.flatMap(({ jqPathExpressions = [] }) => jqPathExpressions)
  const managers = own.flatMap(({ managedFieldsManagers = [] }) => managedFieldsManagers)
  const managed = live.metadata.managedFields?.filter(({ manager = '' }) => managers.includes(manager)) ?? []
  return {
    paths: [
      ...own.flatMap(({ jsonPointers = [] }) => jsonPointers.map(pathOfPointer)),
      ...expressions.map(pathOfJq).filter((path) => path !== undefined),
      ...managed.flatMap(({ fieldsV1 }) => pathsOfManagedFields(fieldsV1)),
    ],
    unread: expressions.filter((expression) => !pathOfJq(expression)),
  }
}

/** Returns a copy of `value` without the field at `path`. */
export function withoutField(value: unknown, [step, ...rest]: FieldPath): unknown {
  if (step === undefined) return value
  const inner = (field: unknown): unknown[] => (rest.length > 0 ? [withoutField(field, rest)] : [])
  if (Array.isArray(value)) {
    const isMeant = (item: unknown, at: number): boolean =>
      typeof step === 'string' ? step === String(at) : step(item)
    return value.flatMap((item: unknown, at) => (isMeant(item, at) ? inner(item) : [item]))
  }
  if (!isMapping(value)) return value
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, field]) => (key === step ? inner(field) : [field]).map((kept) => [key, kept])),
  )
}

function appliesTo({ group = '', kind = '', name, namespace }: IgnoreRule, live: KubeObject): boolean {
  const isNamed = (!name || name === live.metadata.name) && (!namespace || namespace === live.metadata.namespace)
  return isNamed && matchesGlob(groupOf(live), group) && matchesGlob(live.kind, kind)
}

function pathOfPointer(pointer: string): FieldPath {
  const steps = pointer.split('/').slice(1)
  return steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
}

/** Reads paths such as `.spec.containers[] | select(.name == "proxy") | .image`. */
function pathOfJq(expression: string): FieldPath | undefined {
  const matches = [...expression.trim().matchAll(JQ_STEP)]
  if (matches.map(([text]) => text).join('') !== expression.trim()) return undefined
  return matches.flatMap(([, plain, bracketed, quoted, index, key, value]): Step[] => {
    if (index === '') return [(item) => key === undefined || (isMapping(item) && item[key] === value)]
    const step = plain ?? bracketed ?? quoted ?? index
    return step === undefined ? [] : [step]
  })
}

function pathsOfManagedFields(fields: unknown): FieldPath[] {
  return Object.entries(isMapping(fields) ? fields : {}).flatMap(([key, inner]): FieldPath[] => {
    const step = stepOfManagedField(key)
    if (!step) return []
    const isLeaf = Object.keys(inner as object).length === 0
    return isLeaf ? [[step]] : pathsOfManagedFields(inner).map((path) => [step, ...path])
  })
}

/** `f:` names a field, `k:` the item of a list with these fields, and `v:` the item with this value. */
function stepOfManagedField(key: string): Step | undefined {
  const text = key.slice(2)
  if (key.startsWith('f:')) return text
  if (key.startsWith('v:')) return (item) => toJson(item) === text
  if (!key.startsWith('k:')) return undefined
  const id = Object.entries(JSON.parse(text) as object)
  // Git may leave out a field of the key that has a default, such as a port's protocol.
  return (item) => isMapping(item) && id.every(([name, value]) => (item[name] ?? value) === value)
}
