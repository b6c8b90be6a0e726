import { getOrInsert } from '../../core/get-or-insert.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, isKind, keyOf, type KubeObject, type Query, type Reader, type Ref } from '../../kube/objects.ts'
import type { ApplicationSet } from './application-set.ts'
import { ARGOCD_NAMESPACE, type Application } from './application.ts'
import { isFailing } from './operation.ts'
import { isSyncing } from './status.ts'

/** The objects of one kind by their keys, or undefined if the credential may not list them. */
type Listed = Map<string, KubeObject> | undefined

/**
 * The objects of a tree during one look at the cluster. Each kind costs one list, and none until it is needed.
 * Where the list is forbidden, objects are read by name. `onUnread` hears of those that cannot be read at all.
 */
export class ApplicationReader {
  readonly #read: Reader
  readonly #onUnread: (object: string) => void
  readonly #lists = new Map<string, Promise<Listed>>()
  readonly #named = new Map<string, Promise<{ live?: KubeObject } | undefined>>()

  constructor(read: Reader, onUnread: (object: string) => void) {
    this.#onUnread = onUnread
    this.#read = read
  }

  async get<T extends KubeObject>(ref: Ref): Promise<T | undefined> {
    return (await this.#find(ref))?.live as T | undefined
  }

  async canRead(ref: Ref): Promise<boolean> {
    return (await this.#find(ref)) !== undefined
  }

  /** The set's status does not list them in every version, but each has an owner reference. */
  async generatedBy(set: ApplicationSet): Promise<Application[]> {
    const { namespace, uid } = set.metadata
    const applications = await this.#list({ ...KINDS.application, namespace })
    if (!applications) this.#onUnread(`the Applications of ${describe(set)}`)
    return [...(applications?.values() ?? [])].filter(({ metadata }) =>
      metadata.ownerReferences?.some((owner) => owner.uid === uid),
    )
  }

  async generatorOf({ metadata: { namespace, ownerReferences } }: Application): Promise<ApplicationSet | undefined> {
    const owner = ownerReferences?.find(({ kind }) => kind === KINDS.applicationSet.kind)
    return owner?.name ? this.get({ ...KINDS.applicationSet, namespace, name: owner.name }) : undefined
  }

  /** An Application that is being synced now, and may so bring what another lacks. */
  async syncing(): Promise<Application | undefined> {
    const applications = await this.#list({ ...KINDS.application, namespace: ARGOCD_NAMESPACE })
    return applications
      ?.values()
      .find((one: Application) => isSyncing(one) && !isFailing(one.status?.operationState ?? {}))
  }

  /** Returns undefined if the credential may not read the object. */
  async #find(ref: Ref): Promise<{ live?: KubeObject } | undefined> {
    const key = keyOf(ref)
    const listed = await this.#list(ref)
    if (listed) return { live: listed.get(key) }
    const named = getOrInsert(this.#named, key, () => this.#read.get(ref).then((live) => ({ live }), unlessForbidden))
    if (!(await named)) this.#onUnread(describe(ref))
    return named
  }

  #list({ apiVersion, kind, namespace }: Query): Promise<Listed> {
    // Most trees stay in Argo CD's own namespace, and then need no right beyond it.
    const isLocal = namespace === ARGOCD_NAMESPACE && !isKind({ apiVersion, kind }, KINDS.subscription)
    const key = `${kind} ${isLocal}`
    return getOrInsert(this.#lists, key, () =>
      this.#fetch({ apiVersion, kind, namespace: isLocal ? namespace : undefined }),
    )
  }

  async #fetch(query: Query): Promise<Listed> {
    // The sets are read first, so that no set's status speaks of Applications that the list lacks.
    if (isKind(query, KINDS.application)) await this.#list({ ...KINDS.applicationSet, namespace: query.namespace })
    const objects = await this.#read.list(query).catch(unlessForbidden)
    return objects && new Map(objects.map((object) => [keyOf(object), object]))
  }
}
