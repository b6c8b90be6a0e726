// The Lease that the External Secrets controller renews while it lives. The mirror holds no Leases.
import { manifest } from '../api/objects.ts'

const LEASE = 'external-secrets/external-secrets-controller'

const microTime = (ms) => new Date(ms).toISOString().replace('Z', '000Z')

export function renewLease(cluster) {
  const spec = { holderIdentity: 'external-secrets-0', leaseDurationSeconds: 15, renewTime: microTime(Date.now()) }
  return cluster.apply(manifest('Lease', LEASE, { spec }), 'external-secrets')
}

/** For a frozen controller: spares a test the minutes after which its Lease would look like this. */
export function ageLease(cluster, ms) {
  return cluster.patch('Lease', LEASE, { spec: { renewTime: microTime(Date.now() - ms) } })
}
