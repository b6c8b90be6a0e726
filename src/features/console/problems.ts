import type { Problem } from '../../core/problem.ts'
import type { RunContext } from '../../core/run-context.ts'

const OBJECT = 'Entra sign-in'

export function notReady(cause: string, fix: string): Problem {
  return { code: 'SSO_NOT_READY', object: OBJECT, cause, fix }
}

/** What is a failure under `sso: required` is this warning otherwise. */
export function warnOfSignIn({ log }: RunContext, { object, cause, fix }: Problem): void {
  log.warning(`People may be unable to sign in: ${object === OBJECT ? '' : `${object}: `}${cause}. ${fix}`)
}
