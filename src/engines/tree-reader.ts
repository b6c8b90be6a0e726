import { getOrInsert } from '../core/get-or-insert.ts'
import { unlessForbidden } from '../kube/api-error.ts'
import { KINDS, type Deployment, type Pod } from '../kube/kinds.ts'
import { keyOf, type KubeObject, type Query, type Reader, type Ref } from '../kube/objects.ts'
import { isPodOf } from '../kube/pods.ts'

type ByKey = ReadonlyMap<string, KubeObject>

/** What one look at the tree reads. A kind costs one list, however many of its objects are asked for. */
export class TreeReader {
  readonly #read: Reader
  readonly #known: ByKey
  readonly #lists = new Map<string, Promise<ByKey | undefined>>()
  readonly #singles = new Map<string, Promise<KubeObject | undefined>>()

  constructor(read: Reader, known: readonly KubeObject[]) {
    this.#read = read
    this.#known = byKey(known)
  }

  async get<T extends KubeObject>(ref: Ref): Promise<T | undefined> {
    const known = this.#known.get(keyOf(ref))
    if (known) return known as T
    const all = await this.#list({ apiVersion: ref.apiVersion, kind: ref.kind })
    // A credential that may not list a kind in all namespaces may still read the objects of the tree.
    return (all ? all.get(keyOf(ref)) : await this.#getOne(ref)) as T | undefined
  }

  /** The pods of a workload. They only explain its state, so a credential that may not list them gets none. */
  async podsOf(workload: Deployment): Promise<Pod[]> {
    const pods = await this.#list({ ...KINDS.pod, namespace: workload.metadata.namespace })
    return [...(pods?.values() ?? [])].filter((pod) => isPodOf(workload, pod))
  }

  #getOne(ref: Ref): Promise<KubeObject | undefined> {
    return getOrInsert(this.#singles, keyOf(ref), () => this.#read.get(ref))
  }

  #list(query: Query): Promise<ByKey | undefined> {
    const key = [query.apiVersion, query.kind, query.namespace].join()
    return getOrInsert(this.#lists, key, () => this.#read.list(query).then(byKey, unlessForbidden))
  }
}

function byKey(objects: readonly KubeObject[]): ByKey {
  return new Map(objects.map((object) => [keyOf(object), object]))
}
