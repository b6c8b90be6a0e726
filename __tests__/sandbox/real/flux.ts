import { randomUUID } from 'node:crypto'
import { idOf } from '../api/mirror.ts'
import { each } from '../controllers/loop.ts'

/** What `addFlux` returns for the real controller `name`, which reconciles `kind`. */
export function realFluxController(cluster, name, kind) {
  return {
    freeze: () => cluster.real.runtime.freeze(name),
    thaw: () => cluster.real.runtime.thaw(name),

    /** Has every object reconciled now, as the end of its interval would. */
    passInterval() {
      const active = cluster.peekAll(kind).filter(({ spec }) => !spec.suspend)
      return each(active.map(idOf), async (id) => {
        const request = randomUUID()
        const metadata = { annotations: { 'reconcile.fluxcd.io/requestedAt': request } }
        await cluster.patch(kind, id, { metadata }, 'sandbox')
        await cluster.until(() => cluster.peek(kind, id)?.status?.lastHandledReconcileAt === request)
      })
    },
  }
}
