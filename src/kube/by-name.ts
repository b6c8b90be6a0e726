// One list costs less than many reads, but the rights that release 1.0 asked for allow only `get` on several kinds.
import { unlessForbidden } from './api-error.ts'
import type { KubeObject, Query, Reader } from './objects.ts'

/** Returns those of the named objects that exist. */
export async function getEach<T extends KubeObject>(
  read: Reader,
  query: Query,
  names: readonly string[],
): Promise<T[]> {
  const objects = await Promise.all([...new Set(names)].map((name) => read.get<T>({ ...query, name })))
  return objects.filter((object) => object !== undefined)
}

/** Lists the objects. If the credential may not, reads the named ones, which must be all that the caller needs. */
export async function listOrGet<T extends KubeObject>(
  read: Reader,
  query: Query,
  names: readonly string[],
): Promise<T[]> {
  return (await read.list<T>(query).catch(unlessForbidden)) ?? getEach<T>(read, query, names)
}
