import type { ComingSync, TargetObject } from '../../../features/coming-sync/coming-sync.ts'
import type { ComingSyncFeature } from '../../../features/coming-sync/feature.ts'
import { reportFindings, type Finding } from '../../../features/coming-sync/findings.ts'
import { findUnseenEffect } from '../../../features/coming-sync/side-effects.ts'
import { subscribesTo } from '../../../features/operators/olm/subscription.ts'
import { KINDS } from '../../../kube/kinds.ts'
import { groupOf, isKind, secretValue } from '../../../kube/objects.ts'
import type { Feature } from '../../../run/feature.ts'
import type { Run } from '../../../run/run.ts'
import type { ArgoCdModel } from '../forecast/model.ts'
import { secretsOfType } from '../secrets.ts'
import { findDenials, type Denial } from './denials.ts'
import { forbiddenProblem } from './problem.ts'

/** No controller of these groups grants rights to Argo CD. */
const PLATFORM_GROUPS = /^[^.]*$|\.(k8s\.io|openshift\.io|coreos\.com)$/

/** Fails the run on a write that Argo CD's application controller is certain to be refused. */
export function controllerRights(feature: ComingSyncFeature<ArgoCdModel>): Feature<void> {
  return {
    async decide(preflight) {
      const coming = await preflight.decisionOf(feature)
      if (coming?.targets.length)
        await reportFindings(preflight, coming, "Argo CD's rights", findMissingRights(preflight, coming))
    },
  }
}

async function findMissingRights(run: Run, coming: ComingSync<ArgoCdModel>): Promise<Finding[]> {
  const denials = await findDenials(run, coming)
  if (denials.length === 0) return []
  if (await syncsAsAnother(run, coming)) {
    run.log.notice("Not checked before the sync: Argo CD's rights, because it does not sync as its own ServiceAccount.")
    return []
  }
  const granter = await findGranter(run, coming, denials)
  const groups = Map.groupBy(denials, ({ question: { group, resource, namespace }, target, doubt }) =>
    [group, resource, namespace, target.sync.isIgnored, doubt].join(),
  )
  return [...groups.values()].flatMap(([first, ...others]) => {
    if (!first) return []
    const doubt = first.doubt ?? (granter && `${granter} may grant that right`)
    return [{ problem: forbiddenProblem(first, others), sync: first.target.sync, doubt }]
  })
}

/** Argo CD may impersonate, or hold a credential of its own for this cluster. */
async function syncsAsAnother({ kube }: Run, { model }: ComingSync<ArgoCdModel>): Promise<boolean> {
  if (model.settings.impersonates) return true
  return (await kube.list(secretsOfType('cluster'))).some(
    (secret) =>
      secretValue(secret, 'server')?.startsWith('https://kubernetes.default.svc') &&
      /"(bearerToken|password)": *"[^"]/.test(secretValue(secret, 'config') ?? ''),
  )
}

/** Names a part of the sync that may grant rights in a way that the runner cannot follow. */
function findGranter({ engine }: Run, coming: ComingSync, denials: readonly Denial[]): Promise<string | undefined> {
  const denied = new Set(denials.map(({ target }) => target))
  const mayGrant = ({ manifest }: TargetObject): boolean =>
    isKind(manifest, KINDS.job) ||
    subscribesTo(manifest, engine.operatorPackage) ||
    !PLATFORM_GROUPS.test(groupOf(manifest))
  return findUnseenEffect(coming, (target) => !denied.has(target) && mayGrant(target))
}
