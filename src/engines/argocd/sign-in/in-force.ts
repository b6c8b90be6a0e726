import { ready, type Verdict } from '../../../core/verdict.ts'
import type { Pod } from '../../../kube/kinds.ts'
import { describe, type Reader } from '../../../kube/objects.ts'
import type { Run } from '../../../run/run.ts'
import { INSTANCE, podsOf, type ArgoCd, type Instance } from '../instance.ts'
import { RESTART_DRIFT } from './drift.ts'
import { obstacleInSpec } from './obstacles.ts'
import { oidcPatch, storedClientSecret, type OidcClient } from './oidc.ts'
import { readSignIn } from './read.ts'
import { isRestartOwed, predatesSettings, recordedHash, restartPatch } from './server-restart.ts'
import { accessVerdict, serverVerdict, settingsVerdict } from './verdict.ts'

export interface Observation {
  readonly instance: Instance
  /** `unproved`: the wait was stopped, or the proof takes a Secret. `undone`: someone else has changed the settings since we wrote them. */
  readonly state: 'in force' | 'restart due' | 'undone' | 'unproved'
}

/**
 * Waits until the server has the resource's policy and, with a client, its sign-in, and restarts it if that takes one.
 * `seen` is the instance if nothing has been written since it was read. A healthy one needs no further read.
 */
export async function bringIntoForce(run: Run, client: OidcClient | undefined, seen?: Instance): Promise<Observation> {
  const first = await awaitSettled(run, client, seen)
  if (!client || first.state !== 'restart due') return first
  await requestRestart(run, client)
  if (!run.policy.writes) return first
  const second = await awaitSettled(run, client)
  return second.state === 'restart due' ? { ...second, state: 'undone' } : second
}

/** For a run that has only listed its changes: lists the restart too, if the instance would then need one. */
export async function listRestart(run: Run, client: OidcClient | undefined, instance: Instance): Promise<Observation> {
  if (client && (await isRestartDue(run, run.kube, instance, client))) await requestRestart(run, client)
  return { instance, state: 'unproved' }
}

/** Looks once at whether people can sign in with the instance as it is. */
export async function stateOf(run: Run, client: OidcClient, instance: Instance): Promise<Observation['state']> {
  return (await observe(run, run.kube, client, instance)).state
}

/** The hash that restarts the server is also the record of that, so a killed run leaves the restart to the next. */
async function requestRestart({ writer, changes }: Run, client: OidcClient): Promise<void> {
  changes.explain(describe(INSTANCE.argoCd), RESTART_DRIFT)
  await writer.requestReconcile<ArgoCd>(INSTANCE.argoCd, (live) => restartPatch(live, client), 'restarts the server')
}

/** Returns undefined if only the client secret could tell, and the run may not read that. */
async function isRestartDue(
  { policy, changes }: Run,
  read: Reader,
  { argoCd, secret, settings }: Instance,
  client: OidcClient,
): Promise<boolean | undefined> {
  if (!argoCd || !settings) return false
  const hasOldPods = async (): Promise<boolean> => predatesSettings(await read.list<Pod>(podsOf('server')), settings)
  const isOwed = isRestartOwed(argoCd, secret, client)
  // The record of version 1.0.0 covers the client secret, so without that it looks like one that is out of date.
  if (!isOwed || policy.readsSecrets || recordedHash(argoCd) === undefined) return isOwed ?? hasOldPods()
  if (!(await hasOldPods())) return false
  changes.leaveOut("whether Argo CD's server was restarted for its sign-in settings")
  return undefined
}

async function awaitSettled(run: Run, client: OidcClient | undefined, seen?: Instance): Promise<Observation> {
  let last = seen && (await observe(run, run.kube, client, seen))
  if (last?.verdict.state !== 'ready') {
    await run.waits.until('access to Argo CD', async (read) => {
      last = await observe(run, read, client, await readSignIn(run, read))
      return last.verdict
    })
  }
  if (last?.verdict.state === 'suspect' && run.policy.badHealth === 'warns') {
    const { object, cause, fix } = last.verdict.problem
    run.log.warning(`${object}: ${cause}. ${fix}`)
  }
  return last ?? { instance: {}, state: 'unproved' }
}

async function observe(
  run: Run,
  read: Reader,
  client: OidcClient | undefined,
  instance: Instance,
): Promise<Observation & { verdict: Verdict }> {
  const judged = (verdict: Verdict, state: Observation['state'] = 'in force'): Observation & { verdict: Verdict } => ({
    instance,
    verdict,
    state: verdict.state === 'ready' ? state : 'unproved',
  })
  const { policy } = run
  const { argoCd, secret } = instance
  const access = accessVerdict(instance)
  if (access.state !== 'ready' || !client || !argoCd) return judged(access)
  const lacksSecret = policy.readsSecrets && !storedClientSecret(secret)
  if (obstacleInSpec(argoCd) || oidcPatch(argoCd, client) || lacksSecret) return judged(ready, 'undone')
  const copied = settingsVerdict(instance)
  if (copied.state !== 'ready') return judged(copied)

  const isDue = await isRestartDue(run, read, instance, client)
  if (isDue) return judged(ready, 'restart due')
  if (policy.badHealth === 'is not checked') return judged(ready)
  const running = serverVerdict(instance)
  const verdict =
    running.state === 'waiting' ? serverVerdict(instance, await read.list<Pod>(podsOf('server'))) : running
  return judged(verdict, isDue === undefined ? 'unproved' : 'in force')
}
