import { isMapping } from '../core/json.ts'
import { FIELD_MANAGER } from './client.ts'
import type { KubeObject } from './objects.ts'

/** True only if applying `wanted` certainly changes nothing, which saves asking the server. */
export function isApplied(wanted: KubeObject, live: KubeObject): boolean {
  return contains(live, wanted) && !dropsField(appliedFields(live), wanted)
}

/** The fields that we have set by server-side apply; undefined if we never applied the object. */
export function appliedFields({ metadata }: KubeObject): unknown {
  return metadata.managedFields?.find((set) => set.manager === FIELD_MANAGER && set.operation === 'Apply')?.fieldsV1
}

export function isWrittenByUs({ metadata }: KubeObject): boolean {
  return metadata.managedFields?.some(({ manager }) => manager === FIELD_MANAGER) ?? false
}

/** Whether `live` has all that a merge patch asks for. The defaults that a server adds, in lists too, do not count. */
export function hasFields(live: unknown, patch: unknown): boolean {
  if (Array.isArray(patch)) {
    return Array.isArray(live) && live.length === patch.length && patch.every((item, at) => hasFields(live[at], item))
  }
  if (!isMapping(patch)) return (live ?? null) === patch
  return isMapping(live) && Object.entries(patch).every(([key, value]) => hasFields(live[key], value))
}

function contains(live: unknown, wanted: unknown): boolean {
  if (wanted === undefined || wanted === null) return true
  if (Array.isArray(wanted)) {
    const items: unknown[] = Array.isArray(live) ? live : []
    return items.length === wanted.length && wanted.every((item, index) => containsExactly(items[index], item))
  }
  if (!isMapping(wanted)) return live === wanted
  return Object.entries(wanted).every(([key, value]) => contains(isMapping(live) ? live[key] : undefined, value))
}

// The managed fields do not tell what we set inside a list, so there an extra field counts as a difference.
function containsExactly(live: unknown, wanted: unknown): boolean {
  return contains(live, wanted) && contains(wanted, live)
}

/** Whether we set a field last time that `wanted` no longer has, so that applying would remove it. */
function dropsField(managed: unknown, wanted: unknown): boolean {
  if (!isMapping(managed) || !isMapping(wanted)) return false
  return Object.entries(managed)
    .filter(([key]) => key.startsWith('f:'))
    .some(([key, inner]) => wanted[key.slice(2)] === undefined || dropsField(inner, wanted[key.slice(2)]))
}

/** JSON merge patch (RFC 7386), to work out a write that we may not even try. */
export function merged<T>(live: T, patch: unknown): T {
  if (!isMapping(patch)) return patch as T
  const fields = new Map(Object.entries(isMapping(live) ? live : {}))
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) fields.delete(key)
    else if (value !== undefined) fields.set(key, merged(fields.get(key), value))
  }
  return Object.fromEntries(fields) as T
}
