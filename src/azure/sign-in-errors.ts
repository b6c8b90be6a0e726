import type { PipelineResponse } from '@azure/core-rest-pipeline'
import { fieldsOf } from '../core/json.ts'
import { Failure, messageOf, type Problem } from '../core/problem.ts'
import { HICCUP_MS, OUTAGE_MS, PROPAGATION_MS, RetryableError } from '../core/retry.ts'
import { shellQuote } from '../core/shell.ts'
import { explainUnknownIssuer, TRUST_ON_RUNNER } from '../core/unknown-issuer.ts'

const SIGN_IN = { code: 'AZURE_SIGN_IN_FAILED', object: 'the Azure sign-in' } as const
const ID_TOKEN = { code: 'AZURE_OIDC_UNAVAILABLE', object: 'the GitHub OIDC token' } as const
// The toolkit that asks GitHub for the token passes on an error's message without its code.
const UNKNOWN_ISSUER_TEXT = /self.signed certificate|unable to (get (local )?issuer|verify the first) certificate/

export const NO_ID_TOKEN: Problem = {
  ...ID_TOKEN,
  cause: 'this job may not request one',
  fix:
    'Add `permissions: { id-token: write, contents: read }` to the job; for a reusable workflow, to its caller. ' +
    'A pull request from a fork never gets one.',
}

export const NO_TENANT: Problem = {
  ...SIGN_IN,
  cause: 'the tenant is not known',
  fix: 'Set the tenant-id input, or add tenant_id to the cluster outputs.',
}

export function otherTenant(tenantId: string, ownerTenantId: string): Problem {
  const cause = `the vault belongs to tenant ${ownerTenantId}, not to ${tenantId}`
  return { ...SIGN_IN, cause, fix: 'Correct tenant-id, or name a vault in the tenant of the cluster.' }
}

export async function untrustedEntra(url: string): Promise<Failure> {
  return new Failure({ ...SIGN_IN, ...(await explainUnknownIssuer(url)) })
}

export function idTokenFailure(error: unknown): Failure {
  const cause = `GitHub did not issue one: ${oneLine(messageOf(error))}`
  if (UNKNOWN_ISSUER_TEXT.test(cause)) return new Failure({ ...ID_TOKEN, cause, fix: TRUST_ON_RUNNER })
  const fix = 'Check that the job has `id-token: write` and that GitHub is up, then run again.'
  return new RetryableError({ ...ID_TOKEN, cause, fix }, HICCUP_MS)
}

/** No client ID is set, and the Azure CLI is missing or not signed in. */
export class NoIdentity extends Failure {}

/** The Azure CLI is signed in as a managed identity or in Cloud Shell, and then takes no `--tenant`. */
export class TenantRefused extends Failure {}

export function cliFailure(error: unknown): Failure {
  const said = oneLine(messageOf(error))
  const fix =
    'Set azure-client-id and give the job `id-token: write`, or sign the Azure CLI in first, with azure/login or az login.'
  const noIdentity = (why: string): Failure =>
    new NoIdentity({ ...SIGN_IN, cause: `azure-client-id is not set, and the Azure CLI is ${why}`, fix })
  if (said.includes('could not be found')) return noIdentity('not installed')
  if (said.startsWith("Please run 'az login'")) return noIdentity('not signed in')
  const problem = { ...SIGN_IN, cause: `the Azure CLI gave no token: ${said}`, fix }
  if (said.includes("Tenant shouldn't be specified")) return new TenantRefused(problem)
  if (!/certificate.verif(y|ication).failed/i.test(messageOf(error))) return new Failure(problem)
  const trust =
    'The Azure CLI has authorities of its own. Set REQUESTS_CA_BUNDLE to a PEM file with those that it needs.'
  return new Failure({ ...problem, fix: trust })
}

export interface Exchange {
  readonly clientId: string
  readonly tenantId: string
  readonly idToken: string
}

interface Claims {
  iss?: string
  sub?: string
  aud?: string
}

/** Explains why Entra ID did not trade the GitHub token for one of its own. */
export function exchangeFailure(error: unknown, reply: PipelineResponse | undefined, exchange: Exchange): Failure {
  const { error_description: description } = fieldsOf(reply?.bodyAsText) as { error_description?: string }
  if (!reply || !description) {
    const why = reply ? `something else, such as a proxy, answered ${reply.status}` : oneLine(messageOf(error))
    const fix = 'Check that the runner can reach Entra ID, through HTTPS_PROXY if it needs a proxy.'
    return new RetryableError({ ...SIGN_IN, cause: `Entra ID did not answer: ${why}`, fix }, HICCUP_MS)
  }
  if (reply.status === 429 || reply.status >= 500) {
    const cause = `Entra ID is not available: ${oneLine(description)}`
    return new RetryableError({ ...SIGN_IN, cause, fix: 'Run again later.' }, OUTAGE_MS)
  }
  return refusedExchange(oneLine(description), exchange)
}

function refusedExchange(said: string, { clientId, tenantId, idToken }: Exchange): Failure {
  const code = /AADSTS(\d+)/.exec(said)?.[1] ?? ''
  const { iss = 'unknown', sub = 'unknown', aud = 'unknown' } = claimsOf(idToken)
  const problem = (cause: string, fix: string): Problem => ({
    ...SIGN_IN,
    cause: `${cause} (AADSTS${code})`,
    fix,
  })
  const untrusted = (cause: string): Failure =>
    new RetryableError(
      problem(`client ${clientId} ${cause}`, trustCommands(clientId, { iss, sub, aud })),
      PROPAGATION_MS,
    )

  switch (code) {
    case '70021':
    case '700213':
      return untrusted(`has no federated credential for the subject ${sub}`)
    case '7002138':
      return untrusted(`has a federated credential that differs only in letter case from the subject ${sub}`)
    case '700211':
      return untrusted(`has no federated credential for the issuer ${iss}`)
    case '700212':
      return untrusted(`has no federated credential for the audience ${aud}`)
    case '70025':
      return untrusted(`has no federated credential at all, and needs one for the subject ${sub}`)
    case '700016': {
      const fix = 'Check tenant-id, and that azure-client-id is the client ID of the identity, not its object ID.'
      return new Failure(problem(`tenant ${tenantId} has no client ${clientId}`, fix))
    }
    case '90002': {
      const fix = 'Check tenant-id: it is the ID of the tenant, not of the subscription, and of the same Azure cloud.'
      return new Failure(problem(`there is no tenant ${tenantId}`, fix))
    }
    case '700024': {
      const fix = "Run again. On a self-hosted runner, check that nothing holds up the runner's requests."
      return new RetryableError(problem('the GitHub token had expired when Entra ID saw it', fix), HICCUP_MS)
    }
    case '7002381': {
      const fix = 'Run the workflow from a repository of a GitHub enterprise that the tenant permits.'
      return new Failure(problem('the tenant accepts only tokens with a permitted enterprise claim', fix))
    }
    case '50011': {
      const fix = 'Add the redirect URI to the app registration, and check that azure-client-id names the right one.'
      return new Failure(problem(`client ${clientId} lacks the redirect URI of the request`, fix))
    }
    default: {
      const fix = `Look the code up at https://login.microsoftonline.com/error?code=${code}.`
      return new Failure({ ...SIGN_IN, cause: `Entra ID refused it: ${said}`, fix })
    }
  }
}

/** The subject holds a branch name, which anyone may choose, so the commands quote every claim. */
function trustCommands(clientId: string, { iss, sub, aud }: Required<Claims>): string {
  const name = `github-${sub.replace(/^repo:[^:]*:(ref:refs\/)?/, '').replace(/[^A-Za-z0-9]+/g, '-')}`.slice(0, 120)
  const parameters = JSON.stringify({ name, issuer: iss, subject: sub, audiences: [aud] })
  return [
    'Make the identity trust this workflow. For a managed identity:',
    `az identity federated-credential create --resource-group <group> --identity-name <identity> --name ${name} ` +
      `--issuer ${shellQuote(iss)} --subject ${shellQuote(sub)} --audiences ${shellQuote(aud)}`,
    'For an app registration:',
    `az ad app federated-credential create --id ${clientId} --parameters ${shellQuote(parameters)}`,
  ].join('\n')
}

function claimsOf(idToken: string): Claims {
  return fieldsOf(Buffer.from(idToken.split('.')[1] ?? '', 'base64url').toString())
}

/** Puts a message on one line, and drops the trace IDs and times that differ on every attempt. */
function oneLine(message: string): string {
  return message
    .replace(/\s+/g, ' ')
    .replace(/ Trace ID:.*/, '')
    .trim()
    .slice(0, 400)
}
