import { stringify } from 'yaml'
import { GOVERNMENT, PUBLIC } from '../../../azure/clouds.ts'
import { failOn, together, type Problem } from '../../../core/problem.ts'
import type { Admins, Settings } from '../../../core/settings.ts'
import { clusterAdmins } from '../../../features/cluster-admins/feature.ts'
import { areGiven } from '../../../features/cluster-admins/subjects.ts'
import { consoleSignIn } from '../../../features/console/feature.ts'
import { notReady } from '../../../features/console/problems.ts'
import { externalAuth } from '../../../features/external-auth/feature.ts'
import { KINDS } from '../../../kube/kinds.ts'
import { describe } from '../../../kube/objects.ts'
import { rightsTo, type Feature, type Preflight } from '../../../run/feature.ts'
import { ARGOCD_NAMESPACE } from '../application.ts'
import { INSTANCE, readInstance, type Instance } from '../instance.ts'
import { DEFAULT_CLAIMS, withAdmins, withLowerCase } from './admins.ts'
import { configureSignIn, problemOnceWritten } from './configure.ts'
import { findClient } from './console-client.ts'
import { obstacleInEntra } from './obstacles.ts'
import { oidcSettings } from './oidc.ts'
import type { SignInPlan } from './plan.ts'
import { groupNameWarnings } from './policy-warnings.ts'
import { readSignIn } from './read.ts'

/** Lets people sign in to Argo CD with the console's Entra application, and makes the given ones admins. */
export const signIn: Feature<SignInPlan> = {
  rights: () => [
    ...rightsTo(['get', 'patch'], [KINDS.argoCd, KINDS.secret], ARGOCD_NAMESPACE),
    ...rightsTo(['get'], [KINDS.deployment, KINDS.configMap], ARGOCD_NAMESPACE),
    { verb: 'get', kind: KINDS.route, namespace: ARGOCD_NAMESPACE, name: INSTANCE.route.name },
    ...rightsTo(['list'], [KINDS.pod], ARGOCD_NAMESPACE),
    ...rightsTo(['get'], [KINDS.secret, KINDS.configMap], 'openshift-config'),
  ],
  preview: ({ settings }) => ({ notes: previewSignIn(settings) }),
  diagnostics: () => ({ queries: [KINDS.argoCd] }),
  apply: configureSignIn,

  async decide(preflight) {
    const { settings, kube, engine, azure, log, decisionOf } = preflight
    const isRequired = settings.sso === 'required'
    const [auth, { toWrite, obstacle }, ofCluster, instance] = await together([
      decisionOf(externalAuth),
      decisionOf(consoleSignIn),
      decisionOf(clusterAdmins),
      isRequired ? readSignIn(preflight, kube, ['argoCd', 'route']) : readInstance(kube, ['argoCd']),
    ])
    const admins = argoCdAdmins(settings, ofCluster.admins)
    const plan = { auth, azure, newSecret: toWrite, isWarnedOf: obstacle !== undefined, admins }
    // A policy in git is judged later, because a failure here would keep out the commit that mends it.
    const isInGit = instance.argoCd !== undefined && engine.isTracked(instance.argoCd)
    if (auth && !isInGit) {
      for (const warning of groupNameWarnings(instance.argoCd?.spec?.rbac, admins)) log.warning(warning)
    }
    failOn([
      isInGit ? undefined : problemOnceWritten(preflight, plan, instance),
      isRequired ? await whyNotReady(preflight, plan, instance) : undefined,
    ])
    return plan
  },
}

/** The cluster's admins are Argo CD's too, unless its own inputs are given. */
function argoCdAdmins({ argocd }: Settings, ofCluster: Admins): Admins {
  return areGiven(argocd) ? argocd : ofCluster
}

async function whyNotReady(preflight: Preflight, plan: SignInPlan, instance: Instance): Promise<Problem | undefined> {
  const found = await findClient(preflight, plan, Promise.resolve(instance))
  const obstacle = 'cause' in found ? found : obstacleInEntra(instance, preflight.settings.cluster.entraRedirectUris)
  return obstacle && notReady(obstacle.cause, obstacle.fix)
}

function previewSignIn(settings: Settings): string | undefined {
  const { sso, cluster } = settings
  const [host] = (cluster.isGovernment ? GOVERNMENT : PUBLIC).signInHosts
  const issuer = `https://${host}/${cluster.tenantId ?? '<tenant>'}/v2.0`
  const oidcConfig = stringify(oidcSettings({ issuer, clientId: cluster.entraClientId ?? "<the console's client ID>" }))
  const rbac = withAdmins({}, withLowerCase(argoCdAdmins(settings, settings.clusterAdmins)), DEFAULT_CLAIMS)
  const spec = { ...(sso !== 'off' && { sso: null, oidcConfig }), ...(rbac.policy && { rbac }) }
  if (Object.keys(spec).length === 0) return undefined
  const title = `Merged into ${describe(INSTANCE.argoCd)}. A real run takes the issuer and the client from the cluster.`
  return `${title}\n${stringify({ spec }, { lineWidth: 0 })}`
}
