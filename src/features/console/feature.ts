import { failOn, together, type Problem } from '../../core/problem.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, secretData, type KubeObject, type Manifest, type Ref } from '../../kube/objects.ts'
import { rightsTo, type Feature, type Preflight } from '../../run/feature.ts'
import { CLIENT_SECRET_KEY, CONFIG_NAMESPACE, type ExternalAuth } from '../external-auth/authentication.ts'
import { externalAuth } from '../external-auth/feature.ts'
import { chooseClientSecret, type ClientSecret } from './client-secret.ts'
import { NO_EXTERNAL_AUTH, warnOfSignIn } from './problems.ts'
import { proveConsole } from './status.ts'

type ConsoleConfig = KubeObject & { status?: { consoleURL?: string } }

/** It has no `auth` where the console's sign-in is not ours to finish. */
export interface ConsolePlan extends ClientSecret {
  readonly auth?: ExternalAuth
}

/** Finishes the console's sign-in, which Terraform has begun: it lacks only its client secret. */
export const consoleSignIn: Feature<ConsolePlan> = {
  rights: ({ settings }) =>
    settings.cluster.entraClientSecretName ? rightsTo(['create', 'patch'], [KINDS.secret], CONFIG_NAMESPACE) : [],
  preview: ({ settings: { sso, cluster } }) =>
    sso !== 'off' && cluster.entraClientSecretName
      ? {
          notes: `Key Vault secret ${cluster.entraClientSecretName} is copied to the Secret that the cluster's Authentication names for the console.`,
        }
      : {},
  diagnostics: (plan) => (plan?.auth ? { queries: [KINDS.authentication], namespaces: ['openshift-console'] } : {}),

  async decide(preflight) {
    const [plan] = await together([planSignIn(preflight), reportUrl(preflight)])
    return plan
  },

  async apply({ writer, changes, report }, { auth, live, toWrite, obstacle }) {
    if (!auth || obstacle) return
    report({ consoleStatus: 'unknown' })
    if (!toWrite) return
    if (live) changes.explain(describe(live), "the console's secret was rotated in Key Vault")
    await writer.ensure(live, secretManifest(auth.secret, toWrite), { force: false })
  },

  async awaitHealthy(run, { auth, toWrite, obstacle }) {
    // A secret that is only listed never reaches the console.
    if (auth && !obstacle && (run.policy.writes || !toWrite)) await proveConsole(run, toWrite)
  },
}

async function planSignIn(preflight: Preflight): Promise<ConsolePlan> {
  const { settings, report } = preflight
  const auth = await preflight.decisionOf(externalAuth)
  if (!auth || settings.sso === 'off') {
    report({ consoleStatus: 'skipped' })
    failOn([settings.sso === 'required' ? NO_EXTERNAL_AUTH : undefined])
    return {}
  }
  const secret = await chooseClientSecret(preflight, auth)
  if (secret.obstacle) stopAt(preflight, secret.obstacle)
  return { auth, ...secret }
}

function stopAt(preflight: Preflight, obstacle: Problem): void {
  preflight.report({ consoleStatus: 'unavailable' })
  if (preflight.settings.sso === 'required') failOn([obstacle])
  warnOfSignIn(preflight, obstacle)
}

/** The role that the first release gave to `verify` may not read this object. */
async function reportUrl({ kube, report }: Preflight): Promise<void> {
  const config = await kube.get<ConsoleConfig>({ ...KINDS.console, name: 'cluster' }).catch(unlessForbidden)
  const consoleUrl = config?.status?.consoleURL
  if (consoleUrl) report({ consoleUrl })
}

function secretManifest({ apiVersion, kind, namespace, name }: Ref, value: string): Manifest {
  return { apiVersion, kind, metadata: { namespace, name }, data: secretData({ [CLIENT_SECRET_KEY]: value }) }
}
