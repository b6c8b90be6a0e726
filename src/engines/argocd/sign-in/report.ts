import { isGuid } from '../../../core/guid.ts'
import { Failure } from '../../../core/problem.ts'
import type { Result } from '../../../core/result.ts'
import type { Admins } from '../../../core/settings.ts'
import { notReady } from '../../../features/console/problems.ts'
import { describe } from '../../../kube/objects.ts'
import type { Run } from '../../../run/run.ts'
import { INSTANCE, type Instance } from '../instance.ts'
import { listedAdmins, withLowerCase } from './admins.ts'
import type { Obstacle } from './obstacles.ts'
import { changeWarnings, removalWarnings } from './policy-warnings.ts'
import { policyAfter, type Policy } from './policy.ts'
import { callbackOf, routeUrl, signInUrl } from './url.ts'

/** Says why there is no sign-in through Entra, which is a failure where it is required. */
export function explainSkip({ log, settings }: Run, obstacle: Obstacle): Result['ssoStatus'] {
  const { cause, fix, nature } = obstacle
  if (settings.sso === 'required') throw new Failure(notReady(cause, fix))
  if (nature === 'routine') log.info(`Entra sign-in is skipped, and Argo CD keeps its own: ${cause}.`)
  else if (nature === 'shared') log.info(`Entra sign-in to Argo CD is skipped: ${cause}.`)
  else if (nature === 'chosen') log.notice(`Entra sign-in to Argo CD is skipped: ${cause}.`)
  // With external authentication there is no OAuth server, so Argo CD's own sign-in cannot work either.
  else log.warning(`Entra sign-in to Argo CD is skipped, and people may be unable to sign in: ${cause}. ${fix}`)
  return 'skipped'
}

/** Tells what the policy that the run leaves in force does not make obvious, whichever way people sign in. */
export function explainPolicy(
  { log, engine }: Run,
  admins: Admins,
  before: Instance,
  { argoCd }: Instance,
  policy: Policy,
): void {
  const earlier = policyAfter(before.argoCd?.spec?.rbac, before.policy)
  const isInGit = before.policy !== undefined && engine.isTracked(before.policy)
  const removed = isInGit || !argoCd ? [] : removalWarnings(argoCd.spec?.rbac, policy)
  for (const warning of [...changeWarnings(earlier, policy), ...removed]) log.warning(warning)

  const [known, listed] = [listedAdmins(earlier['policy.csv']), listedAdmins(policy['policy.csv'])]
  for (const user of admins.adminUsers?.filter((user) => listed.includes(user)) ?? []) {
    const lacking = withLowerCase({ adminUsers: [user] }).adminUsers?.find((spelling) => !listed.includes(spelling))
    if (lacking)
      log.notice(
        `The Argo CD admin ${user} is not also listed as ${lacking}. Mode apply adds that, unless git holds the policy.`,
      )
  }
  const names = listed.filter((admin) => !known.includes(admin) && !isGuid(admin))
  if (names.length === 0) return
  log.notice(
    `Not checked: whether a token spells these Argo CD admins exactly so, capitals included: ${names.join(', ')}. With Entra, an object ID is safer.`,
  )
}

/** Reports the URL at which people can sign in, which the ArgoCD resource may set apart from the Route's. */
export function reportSignInUrl({ log, report, settings }: Run, instance: Instance): void {
  const registered = settings.cluster.entraRedirectUris
  const url = signInUrl(instance, registered)
  if (!url || url === routeUrl(instance)) return
  report({ argocdUrl: url })
  if (registered) return
  log.warning(
    `${describe(INSTANCE.argoCd)} lets people sign in only at ${url}. Not checked: that this leads to the server, and that Entra has the redirect URI ${callbackOf(url)}. Give entra_web_redirect_uris in the cluster's outputs to have the URI checked.`,
  )
}
