import { KINDS } from '../../kube/kinds.ts'
import { isKind, keyOf, refOf, type KubeObject, type Query, type Reader, type Ref } from '../../kube/objects.ts'
import type { ApplicationSet } from './application-set.ts'
import { ARGOCD_NAMESPACE, type Application } from './application.ts'
import { isFailing } from './operation.ts'
import { isSyncing } from './status.ts'

/** The objects of a tree during one look at the cluster. Each kind costs one list, and none until it is needed. */
export class Listing {
  readonly #read: Reader
  readonly #lists = new Map<string, Promise<Map<string, KubeObject>>>()

  constructor(read: Reader) {
    this.#read = read
  }

  async get<T extends KubeObject>(ref: Ref): Promise<T | undefined> {
    return (await this.#list(ref)).get(keyOf(ref)) as T | undefined
  }

  /** The set's status does not list them in every version, but each has an owner reference. */
  async generatedBy({ metadata: { namespace, uid } }: ApplicationSet): Promise<Application[]> {
    const applications = await this.#list({ ...KINDS.application, namespace })
    return [...applications.values()].filter(({ metadata }) =>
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
      .values()
      .find((one: Application) => isSyncing(one) && !isFailing(one.status?.operationState ?? {}))
  }

  #list({ apiVersion, kind, namespace }: Query): Promise<Map<string, KubeObject>> {
    // Most trees stay in Argo CD's own namespace, and then need no right beyond it.
    const isLocal = namespace === ARGOCD_NAMESPACE && !isKind({ apiVersion, kind }, KINDS.subscription)
    const key = `${kind} ${isLocal}`
    const list = this.#lists.get(key) ?? this.#fetch({ apiVersion, kind, namespace: isLocal ? namespace : undefined })
    this.#lists.set(key, list)
    return list
  }

  async #fetch(query: Query): Promise<Map<string, KubeObject>> {
    // The sets are read first, so that no set's status speaks of Applications that the list lacks.
    if (isKind(query, KINDS.application)) await this.#list({ ...KINDS.applicationSet, namespace: query.namespace })
    const objects = await this.#read.list(query)
    return new Map(objects.map((object) => [keyOf(refOf(object)), object]))
  }
}
