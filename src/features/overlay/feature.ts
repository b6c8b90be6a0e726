import { together } from '../../core/problem.ts'
import { listOrGet } from '../../kube/by-name.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isKind, keyOf, refOf, type Manifest } from '../../kube/objects.ts'
import { rightsTo, WRITE, type Feature, type Right } from '../../run/feature.ts'
import type { Subscription } from '../operators/olm/subscription.ts'
import { planApply, type ApplyPlan, type Pair } from './apply-plan.ts'
import { Ownership } from './ownership.ts'

/** Each operator brings one of each, so one list per kind takes the place of many reads. */
const LISTED = [KINDS.namespace, KINDS.operatorGroup, KINDS.subscription]

/** Decides which objects of the overlay are ours to apply. The operators feature then applies them. */
export const overlay: Feature<ApplyPlan> = {
  rights: ({ overlay: { objects, fallback } }) => [...objects, ...fallback].flatMap(rightsToApply),
  preview: ({ overlay: { fallback, objects, reserved } }) => ({ objects: [...fallback, ...objects, ...reserved] }),
  diagnostics: () => ({}),

  async decide({ kube, engine, cluster, overlay: { objects, fallback: engineObjects } }) {
    const subscriptions = kube.list<Subscription>(KINDS.subscription)
    const namespaces = [...objects, ...engineObjects].filter((object) => isKind(object, KINDS.namespace))
    const listed = together([
      listOrGet(
        kube,
        KINDS.namespace,
        namespaces.map(({ metadata }) => metadata.name),
      ),
      kube.list(KINDS.operatorGroup),
      subscriptions,
    ]).then((lists) => new Map(lists.flat().map((live) => [keyOf(refOf(live)), live])))
    const withLive = async (manifest: Manifest): Promise<Pair> => {
      const ref = refOf(manifest)
      const kind = LISTED.find((one) => isKind(ref, one))
      if (!kind) return { manifest, live: await kube.get(ref) }
      return { manifest, live: (await listed).get(keyOf(kind.namespaced ? ref : { ...ref, namespace: undefined })) }
    }
    const [liveSubscriptions, pairs, fallback] = await together([
      subscriptions,
      together(objects.map(withLive)),
      together(engineObjects.map(withLive)),
      listed,
    ])
    const ownership = new Ownership(cluster.root, engine, [
      ...liveSubscriptions,
      ...pairs.flatMap(({ live }) => live ?? []),
    ])
    return planApply({ overlay: pairs, fallback, liveSubscriptions, enginePackage: engine.operatorPackage, ownership })
  },
}

function rightsToApply(object: Manifest): Right[] {
  // A role may grant only what its maker holds, unless the maker has these two verbs.
  const isRole = isKind(object, KINDS.role) || isKind(object, KINDS.clusterRole)
  return rightsTo(isRole ? [...WRITE, 'escalate', 'bind'] : WRITE, [object], object.metadata.namespace)
}
