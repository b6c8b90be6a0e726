import type { Problem } from '../../core/problem.ts'
import type { RunContext } from '../../core/run-context.ts'

const OBJECT = 'Entra sign-in'

export function notReady(cause: string, fix: string): Problem {
  return { code: 'SSO_NOT_READY', object: OBJECT, cause, fix }
}

export const NO_EXTERNAL_AUTH = notReady('the cluster has no external authentication', 'Set that up, then run again.')

export function secretRefused(place: string, refusal: string, clientId: string | undefined): Problem {
  return notReady(
    `Entra refuses the client secret in ${place}: ${refusal}`,
    `Store the value, not the ID, of a valid secret of the application ${clientId} there, then run again. Entra can take minutes to accept a new one.`,
  )
}

/** What is a failure under `sso: required` is this warning otherwise. */
export function warnOfSignIn({ log }: RunContext, { object, cause, fix }: Problem): void {
  log.warning(`People may be unable to sign in: ${object === OBJECT ? '' : `${object}: `}${cause}. ${fix}`)
}
