import type { V1Status } from '@kubernetes/client-node'
import { fieldsOf } from '../core/json.ts'
import { Failure, type Problem } from '../core/problem.ts'
import { namespaceTerminating } from './namespaces.ts'
import type { HttpReply, HttpRequest } from './transport.ts'

// Server-side apply answers 500 to a manifest that does not fit the schema. No retry mends that.
const SCHEMA_ERROR = /failed to create typed (patch|live) object|failed to convert new object|not declared in schema/
/** The API server's own words for who refused a request, which come before that party's message. */
const REFUSER =
  /admission webhook "[\w.-]+" denied the request|failed calling webhook "[\w.-]+"|ValidatingAdmissionPolicy '[\w.-]+'/
/** This names a field at the top of the object or in its metadata, and no value. */
const UNKNOWN_FIELD = /(?<=: )(\.metadata)?\.\w+: field not declared in schema/

/** The API server's refusal of one request. */
export class ApiError extends Failure {
  readonly status: number
  /** The server's word for it, such as `AlreadyExists`. */
  readonly reason: string | undefined
  /** Server-side apply would have to take a field from another manager. */
  readonly isFieldConflict: boolean
  /** The same request may succeed later. */
  readonly isTransient: boolean

  constructor(object: string, request: HttpRequest, reply: HttpReply) {
    const { reason, message = reply.body.trim().slice(0, 300), details } = fieldsOf(reply.body) as V1Status
    const isTransient = reply.status === 429 || (reply.status >= 500 && !SCHEMA_ERROR.test(message))
    const isFieldConflict = details?.causes?.some((cause) => cause.reason === 'FieldManagerConflict') ?? false
    const mayQuoteSecret = request.body !== undefined && /\/secrets\b/.test(request.path)
    const isSafe = !mayQuoteSecret || isFieldConflict || [401, 403, 404].includes(reply.status)
    const refuser = isSafe ? undefined : REFUSER.exec(message)?.[0]
    const gist = refuser ?? UNKNOWN_FIELD.exec(message)?.[0] ?? reason ?? 'refused'
    const said = isSafe ? message : `${gist} (its message is left out, as it may quote the Secret)`
    const cause = `the API server answered ${reply.status}: ${said}`
    const isTerminating = details?.causes?.some((one) => one.reason === 'NamespaceTerminating')
    const namespace = isTerminating ? /\/namespaces\/([^/?]+)/.exec(request.path)?.[1] : undefined
    super(
      namespace ? namespaceTerminating(namespace) : { object, cause, ...advice(reply.status, isTransient, refuser) },
    )
    this.status = reply.status
    this.reason = reason
    this.isFieldConflict = isFieldConflict
    this.isTransient = isTransient
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status)
}

function advice(status: number, isTransient: boolean, refuser?: string): Pick<Problem, 'code' | 'fix'> {
  if (isTransient) {
    return { code: 'API_UNAVAILABLE', fix: 'Check the API server and any webhook named here, then run again.' }
  }
  if (status === 401) return { code: 'API_UNAUTHORIZED', fix: 'The credential has expired or was revoked: renew it.' }
  if (status === 403) {
    return { code: 'API_FORBIDDEN', fix: 'Use a cluster-admin credential, or change the policy named here.' }
  }
  if (refuser) {
    return { code: 'API_REJECTED', fix: 'Have the webhook or policy named here admit this Secret, then run again.' }
  }
  return { code: 'API_REJECTED', fix: 'Correct the manifest or the live object as the message says.' }
}

/** For `catch`, on a read that the run can do without: `verify` may run as an identity that cannot read every kind. */
export function unlessForbidden(error: unknown): undefined {
  if (!hasStatus(error, 403)) throw error
  return undefined
}
