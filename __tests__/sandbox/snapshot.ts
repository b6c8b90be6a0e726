import { idOf } from './api/mirror.ts'
import { canonical, decodeData } from './api/objects.ts'

// These come and go, or belong to the API server.
const PASSING = /^(Pod|Job|Event|InstallPlan|APIService|IPAddress|ServiceCIDR|FlowSchema|PriorityLevelConfiguration)$/
const HOUSEKEEPING = /^(kubernetes$|(extension|kube)-apiserver-)/
const INCIDENTAL =
  /^(uid|resourceVersion|generation|creationTimestamp|managedFields|status|clusterIPs?|olm\.generated-by|.*\/oauth-secret-version)$/

/** What two clusters must share to count as ending in the same state. Each one's own secrets and address are named. */
export function snapshotOf(cluster) {
  const objects = cluster.mirror
    .everything()
    .filter(({ kind, metadata }) => !PASSING.test(kind) && !HOUSEKEEPING.test(metadata.name))
  const entries = objects.map((object) => {
    const plain = object.kind === 'Secret' ? { ...object, data: decodeData(object) } : object
    const shown = object.kind === 'CustomResourceDefinition' ? {} : plain
    const text = canonical(shown, INCIDENTAL).replaceAll(cluster.url, '<api-url>')
    const masked = cluster.secrets.reduce(
      (result, secret, index) => result.replaceAll(secret, `<secret-${index}>`),
      text,
    )
    return [`${object.kind} ${idOf(object)}`, JSON.parse(masked)]
  })
  return Object.fromEntries(entries)
}
