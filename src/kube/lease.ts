import type { Clock } from './client.ts'
import type { Lease } from './kinds.ts'

/** Leaders renew every few seconds. This allows for a leader that is being replaced, and for clocks that differ. */
const SILENT_AFTER_MS = 60_000

/** Says why a leader-election Lease shows no living leader. A controller that elects none has no Lease, and passes. */
export function missingLeader(lease: Lease | undefined, clock: Clock): string | undefined {
  if (!lease) return undefined
  if (!lease.spec?.holderIdentity) return 'no pod holds its Lease'
  const { renewTime = 'an unknown time' } = lease.spec
  return clock.ageOf(lease.spec.renewTime) > SILENT_AFTER_MS ? `its Lease was last renewed at ${renewTime}` : undefined
}
