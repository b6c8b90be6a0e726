import { failOn, together, type Problem } from '../../../core/problem.ts'
import type { Result } from '../../../core/result.ts'
import { ready, suspect } from '../../../core/verdict.ts'
import { awaitOperands } from '../../../features/operators/operands.ts'
import { describe } from '../../../kube/objects.ts'
import { asHealthCheck, stoppedBy, type Run } from '../../../run/run.ts'
import { INSTANCE, readInstance, type Instance } from '../instance.ts'
import { findClient, type ConsoleClient } from './console-client.ts'
import { bringIntoForce, listRestart, stateOf } from './in-force.ts'
import { obstacleInEntra, type Obstacle } from './obstacles.ts'
import { storedClientSecret } from './oidc.ts'
import type { SignInPlan } from './plan.ts'
import { entraWarnings } from './policy-warnings.ts'
import { policyAfter, policyProblem } from './policy.ts'
import { readSignIn } from './read.ts'
import { explainPolicy, explainSkip, reportSignInUrl } from './report.ts'
import { routeUrl } from './url.ts'
import { wantedRbac, writeSignIn } from './write.ts'

/** For the sync to bring a commit that mends the policy. */
const MENDING_GRACE_MS = 60_000

const UNDONE: Obstacle = {
  cause: `someone else changed ${describe(INSTANCE.argoCd)} or its Secret during this run`,
  fix: 'Run again.',
}

export async function configureSignIn(run: Run, plan: SignInPlan): Promise<void> {
  const { settings, policy, engine } = run
  const reading = awaitInstance(run)
  const [instance, found] = await together([
    reading,
    settings.sso === 'off' ? undefined : findClient(run, plan, reading),
  ])
  run.report({ argocdUrl: routeUrl(instance) })

  // Nothing is written over a policy that the server cannot load, since even a new secret would make it exit.
  const problem = problemOnceWritten(run, plan, instance)
  if (!problem) {
    run.report({ ssoStatus: await setUp(run, plan, instance, found) })
    return
  }
  const isInGit = [instance.argoCd, instance.policy].some((object) => object && engine.isTracked(object))
  if (!isInGit || !policy.writes) return asHealthCheck(run, Promise.try(failOn, [problem]))

  // This run may be the one that syncs the mending commit, so the sequence must go on meanwhile.
  void run.tasks.start('sign-in', async (stop) => {
    const isMended = await stoppedBy(stop, run).waits.until(problem.object, async (read) => {
      const remaining = problemOnceWritten(run, plan, await readInstance(read))
      return remaining ? suspect(remaining, MENDING_GRACE_MS) : ready
    })
    if (isMended) await configureSignIn(run, plan)
    else run.log.warning(`${problem.object}: ${problem.cause}. ${problem.fix}`)
  })
}

/** What the server could not load in its policy, once the admins have been written. */
export function problemOnceWritten(run: Run, plan: SignInPlan, instance: Instance): Problem | undefined {
  const { argoCd } = instance
  const rbac = argoCd && run.engine.isTracked(argoCd) ? argoCd.spec?.rbac : wantedRbac(run, plan, instance)
  return policyProblem(policyAfter(rbac, instance.policy))
}

async function awaitInstance(run: Run): Promise<Instance> {
  const instance = await readSignIn(run, run.kube)
  if (!run.policy.writes || (instance.argoCd && instance.secret)) return instance
  await awaitOperands(run, [INSTANCE.argoCd, INSTANCE.secret])
  return readSignIn(run, run.kube)
}

/** Writes what differs and brings it into force. Returns no status for a sign-in that the run could not prove. */
async function setUp(
  run: Run,
  plan: SignInPlan,
  before: Instance,
  found?: ConsoleClient | Obstacle,
): Promise<Result['ssoStatus']> {
  const { settings, policy, log } = run
  const [client, skip] = found && 'cause' in found ? [undefined, found] : [found, undefined]
  const written = await writeSignIn(run, plan, before, client)
  // What is only listed never comes into force, so such a run judges what an apply would leave.
  const isListedOnly = !policy.writes && (written !== undefined || !before.argoCd)
  const { instance, state } = isListedOnly
    ? await listRestart(run, client, written ?? before)
    : await bringIntoForce(run, client, written ? undefined : before)

  run.report({ argocdUrl: routeUrl(instance) })
  const rbac = instance.argoCd ? instance.argoCd.spec?.rbac : wantedRbac(run, plan, instance)
  const inForce = policyAfter(rbac, instance.policy)
  explainPolicy(run, plan.admins, before, instance, inForce)
  if (!client) return skip ? explainSkip(run, skip) : 'off'

  for (const warning of entraWarnings(inForce)) log.warning(warning)
  const obstacle = state === 'undone' ? UNDONE : obstacleInEntra(instance, settings.cluster.entraRedirectUris)
  if (obstacle) return explainSkip(run, obstacle)
  reportSignInUrl(run, instance)
  if (state === 'in force') return 'configured'
  if (!isListedOnly && state !== 'restart due') return undefined
  // A plan reports the status after an apply. Every other run reports only what it has seen.
  return policy.audits ? statusDespiteDrift(run, plan, client, before) : 'configured'
}

/** Whether people can sign in as things are. Other admins do not stop them, nor does an old secret that still works. */
async function statusDespiteDrift(
  run: Run,
  { azure }: SignInPlan,
  client: ConsoleClient,
  instance: Instance,
): Promise<Result['ssoStatus']> {
  // The claims are those of the wanted admins, which the sign-in itself does not need.
  const state = instance.argoCd ? await stateOf(run, { ...client, claims: [] }, instance) : 'undone'
  if (state !== 'in force') return state === 'unproved' ? undefined : 'skipped'
  const stored = storedClientSecret(instance.secret)
  if (!stored || stored === client.clientSecret) return 'configured'
  run.log.mask(stored)
  run.log.info("Asking Entra about Argo CD's copy of the client secret.")
  const { isAccepted, refusal } = await azure.checkSecret({ ...client, clientSecret: stored })
  if (refusal) return 'skipped'
  return isAccepted ? 'configured' : undefined
}
