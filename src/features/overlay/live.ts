import { together } from '../../core/problem.ts'
import { BatchReader } from '../../kube/batch-reader.ts'
import { listOrGet } from '../../kube/by-name.ts'
import type { KubeClient } from '../../kube/client.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isKind, keyOf, refOf, type KubeObject, type Manifest, type Ref } from '../../kube/objects.ts'
import type { Subscription } from '../operators/olm/subscription.ts'
import type { Pair } from './apply-plan.ts'

/** Each operator brings one of each, so one list per kind takes the place of many reads. */
const LISTED = [KINDS.namespace, KINDS.operatorGroup, KINDS.subscription]

/** The live counterparts of an overlay's objects, each read once. */
export class LiveObjects {
  readonly subscriptions: Promise<Subscription[]>
  readonly #listed: Promise<Map<string, KubeObject>>
  readonly #others: BatchReader

  /** Starts to read the objects that are `expected`, so that those reads overlap with asking git. */
  constructor(kube: KubeClient, expected: readonly Manifest[]) {
    const names = expected.filter((object) => isKind(object, KINDS.namespace)).map(({ metadata }) => metadata.name)
    this.#others = new BatchReader(kube)
    this.subscriptions = kube.list<Subscription>(KINDS.subscription)
    this.#listed = together([
      listOrGet(kube, KINDS.namespace, names),
      kube.list(KINDS.operatorGroup),
      this.subscriptions,
    ]).then((lists) => new Map(lists.flat().map((live) => [keyOf(live), live])))
    // An error is thrown to whoever asks for that object.
    void Promise.allSettled([this.#listed, this.pairs(expected)])
  }

  async get(ref: Ref): Promise<KubeObject | undefined> {
    const kind = LISTED.find((one) => isKind(ref, one))
    if (kind) return (await this.#listed).get(keyOf(kind.namespaced ? ref : { ...ref, namespace: undefined }))
    return this.#others.get(ref)
  }

  pairs(objects: readonly Manifest[]): Promise<Pair[]> {
    return together(objects.map(async (manifest) => ({ manifest, live: await this.get(refOf(manifest)) })))
  }
}
