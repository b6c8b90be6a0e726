import { together } from '../../core/problem.ts'
import { KINDS } from '../../kube/kinds.ts'
import type { Feature, Preflight } from '../../run/feature.ts'
import { metadata } from '../metadata/feature.ts'
import { subscribesTo } from '../operators/olm/subscription.ts'
import { overlay } from '../overlay/feature.ts'
import { externalSecrets, PACKAGE, planWiring } from './feature.ts'
import { HOOK_ACCOUNT } from './hook.ts'

/** Connects an External Secrets that only the sync brings: in a child, or in a root that the runner cannot render. */
export const externalSecretsAfterSync: Feature<Preflight | undefined> = {
  async decide(preflight) {
    const { decisionOf, kube, policy } = preflight
    const [planned, { rendering }, { wanted }] = await together([
      decisionOf(externalSecrets),
      decisionOf(overlay),
      decisionOf(metadata),
    ])
    const mayCome = policy.writes && !planned && rendering !== undefined && Boolean(wanted.esoClientId)
    // An account that is there already belongs to an operator that has left git, or that the user skips.
    return mayCome && !(await kube.get(HOOK_ACCOUNT)) ? preflight : undefined
  },

  async recheck(run, preflight) {
    if (!preflight) return
    const [account, subscriptions] = await together([run.kube.get(HOOK_ACCOUNT), run.kube.list(KINDS.subscription)])
    const operator = subscriptions.find((subscription) => subscribesTo(subscription, PACKAGE))
    if (!account || !operator) return
    await externalSecrets.recheck?.(run, { ...(await planWiring(preflight, operator)), isProved: true })
  },
}
