// Argo CD applies as `kubectl apply` does: it sets what git has, drops what it set last time and git no longer has, and
// leaves the rest to whoever set it.
import { isDeepStrictEqual } from 'node:util'
import { isMapping, toJson } from '../../../core/json.ts'
import { hasFields } from '../../../kube/comparison.ts'

type Fields = Record<string, unknown>

/** The lists of built-in kinds that are merged item by item, with the fields that identify an item. */
const MERGE_KEYS = new Map(
  Object.entries({
    containers: ['name'],
    initContainers: ['name'],
    env: ['name'],
    volumes: ['name'],
    volumeMounts: ['mountPath'],
    ports: ['containerPort', 'port'],
    imagePullSecrets: ['name'],
    secrets: ['name'],
    hostAliases: ['ip'],
    webhooks: ['name'],
    ownerReferences: ['uid'],
  }),
)

/** The three forms of one value. */
export interface Forms<T = unknown> {
  readonly lastApplied: T
  readonly wanted: T
  readonly live: T
}

/** Returns the live object after the apply. Each list of a custom resource is replaced whole. */
export function threeWayMerge({ lastApplied, wanted, live }: Forms<Fields>, isBuiltIn: boolean): Fields {
  const fields = new Map(Object.entries(live))
  for (const key of Object.keys(lastApplied)) if (wanted[key] === undefined) fields.delete(key)
  for (const [key, value] of Object.entries(wanted)) {
    if (value !== undefined) {
      fields.set(key, mergeField(key, { lastApplied: lastApplied[key], wanted: value, live: live[key] }, isBuiltIn))
    }
  }
  return Object.fromEntries(fields)
}

/** The JSON merge patch that turns `live` into `after`. */
export function mergePatchBetween(live: Fields, after: Fields): Fields {
  const changed = Object.keys({ ...live, ...after }).filter((key) => !isDeepStrictEqual(live[key], after[key]))
  return Object.fromEntries(
    changed.map((key) => {
      const [old, value] = [live[key], after[key]]
      return [key, isMapping(old) && isMapping(value) ? mergePatchBetween(old, value) : (value ?? null)]
    }),
  )
}

function mergeField(key: string, { lastApplied, wanted, live }: Forms, isBuiltIn: boolean): unknown {
  if (isMapping(wanted)) {
    // A Deployment's new strategy does not inherit the defaults of the old one.
    const isReplaced = isBuiltIn && key === 'strategy' && wanted.type && wanted.type !== fieldsIn(live).type
    return threeWayMerge(
      { lastApplied: fieldsIn(lastApplied), wanted, live: isReplaced ? {} : fieldsIn(live) },
      isBuiltIn,
    )
  }
  if (!Array.isArray(wanted) || !Array.isArray(live)) return wanted
  const keys = isBuiltIn ? MERGE_KEYS.get(key) : undefined
  if (keys) return mergeItems(keys, { lastApplied: Array.isArray(lastApplied) ? lastApplied : [], wanted, live })
  return isDeepStrictEqual(lastApplied, wanted) && hasFields(live, wanted) ? live : wanted
}

function mergeItems(keys: readonly string[], { lastApplied, wanted, live }: Forms<readonly unknown[]>): unknown[] {
  const idOf = (item: unknown): string => {
    const fields = fieldsIn(item)
    return toJson([...keys.map((key) => fields[key]), fields.protocol ?? 'TCP'])
  }
  const find = (items: readonly unknown[], like: unknown): unknown => items.find((item) => idOf(item) === idOf(like))
  const fromGit = wanted.map((item) => {
    const forms = { lastApplied: fieldsIn(find(lastApplied, item)), live: fieldsIn(find(live, item)) }
    return threeWayMerge({ ...forms, wanted: fieldsIn(item) }, true)
  })
  // The items that others have added keep their places, and git's items fill the rest in git's order.
  const kept = live.filter((item) => find(wanted, item) !== undefined || find(lastApplied, item) === undefined)
  const merged = kept.flatMap((item) => (find(wanted, item) ? fromGit.splice(0, 1) : [item]))
  return [...merged, ...fromGit]
}

function fieldsIn(value: unknown): Fields {
  return isMapping(value) ? value : {}
}
