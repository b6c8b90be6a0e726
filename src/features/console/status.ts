// Proves the console's sign-in by what the console operator reports on the cluster's Authentication.
import { Failure, together } from '../../core/problem.ts'
import { ready, suspect, type Verdict } from '../../core/verdict.ts'
import { KINDS, type Deployment, type Secret } from '../../kube/kinds.ts'
import { conditionOf, describe, secretValue, type Condition, type Reader, type Ref } from '../../kube/objects.ts'
import { isRolledOut } from '../../kube/readiness.ts'
import type { Run } from '../../run/run.ts'
import {
  AUTHENTICATION,
  CLIENT_SECRET_KEY,
  consoleConditionsOf,
  type Authentication,
} from '../external-auth/authentication.ts'
import { notReady, warnOfSignIn } from './problems.ts'

/** The operator copies the secret, and then rolls the console's pods one by one. */
const ROLLOUT_GRACE_MS = 5 * 60_000
const namespace = 'openshift-console'
const COPY: Ref = { ...KINDS.secret, namespace, name: 'console-oauth-config' }
const CONSOLE: Ref = { ...KINDS.deployment, namespace, name: 'console' }
const COPY_VERSION = 'console.openshift.io/oauth-secret-version'
const FIX = `To find out why: oc describe clusteroperator console; oc get pods -n ${namespace}`

/** `written` is the secret that this run has given to the cluster. */
export async function proveConsole(run: Run, written?: string): Promise<void> {
  const { kube, settings, log, report, deadline } = run
  const conditions = await readConditions(kube)
  if (!conditions) {
    log.notice(`Not checked: the console's sign-in, since ${describe(AUTHENTICATION)} has no status for it.`)
    return
  }
  const isRequired = settings.sso === 'required'
  let verdict = conditionsVerdict(conditions)
  try {
    // A run that would only warn does not wait for what it has not set off.
    if (written || (isRequired && verdict.state !== 'ready')) {
      await run.waits.until('the console', async (read) => (verdict = await observe(read, written)))
    } else if (verdict.state === 'suspect') warnOfSignIn(run, verdict.problem)
  } catch (error) {
    if (isRequired || !(error instanceof Failure) || deadline.signal.aborted) throw error
    for (const problem of error.problems) warnOfSignIn(run, problem)
  } finally {
    report({ consoleStatus: verdict.state === 'ready' ? 'available' : 'unavailable' })
  }
}

/** The conditions do not say which secret they are about, so a new one is followed into the console's pods. */
async function observe(read: Reader, written: string | undefined): Promise<Verdict> {
  const [conditions = [], hasArrived] = await together([readConditions(read), !written || runsWith(read, written)])
  const verdict = conditionsVerdict(conditions)
  if (verdict.state !== 'ready' || hasArrived) return verdict
  return suspect(notReady('the console has not been rolled out with its new client secret', FIX), ROLLOUT_GRACE_MS)
}

async function readConditions(read: Reader): Promise<Condition[] | undefined> {
  return consoleConditionsOf(await read.get<Authentication>(AUTHENTICATION))
}

async function runsWith(read: Reader, secret: string): Promise<boolean> {
  const [copy, deployment] = await together([read.get<Secret>(COPY), read.get<Deployment>(CONSOLE)])
  if (!copy || !deployment || secretValue(copy, CLIENT_SECRET_KEY) !== secret) return false
  return deployment.metadata.annotations?.[COPY_VERSION] === copy.metadata.resourceVersion && isRolledOut(deployment)
}

/** The operator never clears Available, so the other two conditions count first. */
function conditionsVerdict(conditions: readonly Condition[]): Verdict {
  const available = conditionOf(conditions, 'Available')
  const trouble = ['Degraded', 'Progressing']
    .map((type) => conditionOf(conditions, type))
    .find((condition) => condition?.status === 'True')
  if (!trouble && available?.status === 'True') return ready
  const { reason, message } = trouble ?? available ?? {}
  const why = [reason, message].filter(Boolean).join(': ')
  const cause = `the console's OIDC client is ${trouble?.type ?? 'not Available'}${why ? ` (${why})` : ''}`
  return suspect(notReady(cause, FIX), ROLLOUT_GRACE_MS)
}
