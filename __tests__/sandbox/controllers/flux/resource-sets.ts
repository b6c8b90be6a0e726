// The Flux Operator's ResourceSets, without inputs, dependencies and health checks.
import { each } from '../loop.ts'
import { entryOf } from './kustomize-controller.ts'
import { mark, requestOf } from './reconciler.ts'

export const RESOURCE_SET_CRD = { name: 'resourcesets.fluxcd.controlplane.io', kind: 'ResourceSet' }

/** Applies a set when its spec or its request changes. Its status has no `observedGeneration`. */
export function controlResourceSets(cluster) {
  const handled = new Map()
  cluster.control('flux operator for ResourceSet', ['ResourceSet'], () =>
    each(cluster.peekAll('ResourceSet'), async (set) => {
      const { uid, generation } = set.metadata
      const trigger = `${generation} ${requestOf(set)}`
      if (handled.get(uid) === trigger) return
      await each(set.spec.resources, (object) => cluster.apply(object, 'flux-operator'))
      await cluster.setStatus(set, {
        conditions: [mark(set, 'Ready', 'True', 'ReconciliationSucceeded', 'Reconciliation finished in 1s')],
        inventory: { entries: set.spec.resources.map(entryOf) },
        lastHandledReconcileAt: requestOf(set),
      })
      handled.set(uid, trigger)
    }),
  )
}
