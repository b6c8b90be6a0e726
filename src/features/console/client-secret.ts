// Decides which client secret the console is to have: the vault's, or the one that the cluster has.
import { isEntraIssuer, type SecretCheck } from '../../azure/client-secret.ts'
import { failOn, type Problem } from '../../core/problem.ts'
import { hasStatus } from '../../kube/api-error.ts'
import { appliedFields } from '../../kube/comparison.ts'
import type { Secret } from '../../kube/kinds.ts'
import { describe, secretValue } from '../../kube/objects.ts'
import { valueAt } from '../../parsing/document.ts'
import type { Preflight } from '../../run/feature.ts'
import { warnOf } from '../../run/run.ts'
import { CLIENT_SECRET_KEY, type ExternalAuth } from '../external-auth/authentication.ts'
import { pullSecret } from '../pull-secret/feature.ts'
import { notReady, secretRefused } from './problems.ts'
import { readFromVault, type VaultReading } from './vault.ts'

export interface ClientSecret {
  readonly live?: Secret
  /** The vault's value, if the cluster is to get it. */
  readonly toWrite?: string
  /** Why the console will have no secret that works. */
  readonly obstacle?: Problem
}

interface Candidate {
  readonly place: string
  readonly value: string
}

export async function chooseClientSecret(preflight: Preflight, auth: ExternalAuth): Promise<ClientSecret> {
  const { kube, policy, log } = preflight
  if (!policy.readsSecrets) return judgeUnread(preflight, auth)
  let live: Secret | undefined
  try {
    live = await kube.get<Secret>(auth.secret)
  } catch (error) {
    // The role that the first release gave to `verify` under Flux may read other Secrets, but not this one.
    if (hasStatus(error, 403) && policy.audits) return judgeUnread(preflight, auth)
    throw error
  }
  const value = secretValue(live, CLIENT_SECRET_KEY)?.trim()
  if (!live || !value) return supply(preflight, auth, live)
  log.mask(value)

  const current = { place: describe(live), value }
  const newer = await replacementFor(preflight, auth, live, current)
  return newer ? { live, toWrite: newer } : { live, obstacle: await refusalOf(preflight, auth, current) }
}

/** For a cluster that has no client secret. */
async function supply(preflight: Preflight, auth: ExternalAuth, live: Secret | undefined): Promise<ClientSecret> {
  const { settings, policy } = preflight
  const name = settings.cluster.entraClientSecretName
  const lacking = (fix: string): ClientSecret => ({
    obstacle: notReady(`${describe(auth.secret)} has no ${CLIENT_SECRET_KEY} yet`, fix),
  })
  if (!name)
    return lacking("Give entra-client-secret-name, or store the console's client secret there. Then run again.")
  if (live && !isOurs(preflight, live)) return lacking('Someone else made it. Fill it in or delete it, then run again.')
  if (policy.audits) return lacking('Run in mode apply.')

  // A new identity gets its roles together, so the wait for the pull secret's role serves this one too.
  await preflight.decisionOf(pullSecret).catch(() => undefined)
  const stored = await readFromVault(preflight, name, settings.sso === 'required')
  if ('problem' in stored) {
    const { object, cause, fix } = stored.problem
    return stored.isSetUp
      ? { obstacle: stored.problem }
      : lacking(`It is not read from the vault: ${object}: ${cause}. ${fix}`)
  }
  const obstacle = await refusalOf(preflight, auth, stored)
  return obstacle ? { obstacle } : { live, toWrite: stored.value }
}

/** Returns the vault's value if it is to replace the cluster's. A secret that Entra refuses never does. */
async function replacementFor(
  preflight: Preflight,
  auth: ExternalAuth,
  live: Secret,
  current: Candidate,
): Promise<string | undefined> {
  const { settings, log } = preflight
  const mayReplace = isOurs(preflight, live)
  // Someone else's Secret would stay in any case, so the vault cannot fail a run that has one.
  const isRequired = mayReplace && settings.sso === 'required'
  const stored = await readToCompare(preflight, isRequired)
  if (!stored || stored.value === current.value) return undefined
  if (!mayReplace) {
    log.warning(
      `${current.place} differs from ${stored.place}. Someone else made it, so it stays. To have the vault's, delete it and run again.`,
    )
    return undefined
  }
  const objection = (await refusalOf(preflight, auth, stored)) ?? (await doubtOf(preflight, auth, stored, current))
  if (objection) complain(preflight, objection, isRequired)
  return objection ? undefined : stored.value
}

/** A secret that may well work does not give way to one that Entra has said nothing about. */
async function doubtOf(
  preflight: Preflight,
  auth: ExternalAuth,
  stored: Candidate,
  current: Candidate,
): Promise<Problem | undefined> {
  const [ofStored, ofCurrent] = await Promise.all([check(preflight, auth, stored), check(preflight, auth, current)])
  if (!ofStored || ofStored.isAccepted || ofCurrent?.refusal || !isEntraIssuer(auth.issuer)) return undefined
  return notReady(
    `Entra has not confirmed the new client secret in ${stored.place}, so the cluster keeps its own`,
    `The log says why. Run again, or delete ${current.place} to have the vault's unconfirmed.`,
  )
}

/** A run that may not read the cluster's Secret can still find that the vault's has expired. */
async function judgeUnread(preflight: Preflight, auth: ExternalAuth): Promise<ClientSecret> {
  preflight.changes.leaveOut("the console's client secret")
  const stored = await readToCompare(preflight, false)
  const refusal = stored && (await refusalOf(preflight, auth, stored))
  return { obstacle: refusal && { ...refusal, cause: `${refusal.cause}. The cluster's copy was not read` } }
}

async function readToCompare(preflight: Preflight, isRequired: boolean): Promise<Candidate | undefined> {
  const { settings, log } = preflight
  const name = settings.cluster.entraClientSecretName
  if (!name) return undefined
  const stored: VaultReading = await readFromVault(preflight, name, isRequired)
  if (!('problem' in stored)) return stored
  if (stored.isSetUp) complain(preflight, stored.problem, isRequired)
  else log.notice(`Not checked: the console's client secret in Key Vault, since ${stored.problem.cause}.`)
  return undefined
}

function complain(preflight: Preflight, problem: Problem, isRequired: boolean): void {
  if (isRequired) failOn([problem])
  warnOf(preflight, [problem])
}

/** Entra is asked once for each value, however often this is called. */
async function check(
  { azure, settings }: Preflight,
  auth: ExternalAuth,
  { value }: Candidate,
): Promise<SecretCheck | undefined> {
  const { issuer, clientId = settings.cluster.entraClientId } = auth
  return clientId ? azure.checkSecret({ issuer, clientId, clientSecret: value }) : undefined
}

async function refusalOf(preflight: Preflight, auth: ExternalAuth, candidate: Candidate): Promise<Problem | undefined> {
  const { settings, log } = preflight
  const { place } = candidate
  const { isAccepted, refusal } = (await check(preflight, auth, candidate)) ?? {}
  if (!isAccepted && !refusal && settings.sso === 'required')
    log.notice(`Not checked: whether Entra accepts the client secret in ${place}. The log says why.`)
  if (!refusal) return undefined
  return secretRefused(place, refusal, auth.clientId ?? settings.cluster.entraClientId)
}

/** Whoever edits the value becomes its field manager in our place. */
function isOurs({ engine }: Preflight, live: Secret): boolean {
  return valueAt(appliedFields(live), 'f:data', `f:${CLIENT_SECRET_KEY}`) !== undefined && !engine.isTracked(live)
}
