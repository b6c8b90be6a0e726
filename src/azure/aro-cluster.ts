import type { OperationResponse, OperationState } from '@azure/core-lro'
import type { PipelineResponse } from '@azure/core-rest-pipeline'
import { fieldsOf } from '../core/json.ts'
import { Failure, type ErrorCode, type Problem } from '../core/problem.ts'
import { retry, RetryableError } from '../core/retry.ts'
import type { RunContext } from '../core/run-context.ts'
import type { ResourceManager } from './arm.ts'
import { createCertificateRequest, type CertificateRequest } from './certificate-request.ts'
import { refusalOf } from './refusal.ts'
import { isClassic, resourceNameOf } from './resource-id.ts'
import { credentialRole, operationsRole } from './roles.ts'

const HCP_VERSION = '2026-10-01'
// The fallback for a region that lacks the stable API version. Older previews take no certificate request.
const HCP_PREVIEW_VERSION = '2026-09-01-preview'
const CLASSIC_VERSION = '2025-07-25'
const VERSION_UNKNOWN = ['InvalidApiVersionParameter', 'InvalidResourceType', 'NoRegisteredProviderFound']
const ISSUANCE_MS = 15 * 60_000
const UPDATING = ['Updating', 'AdminUpdating']
/** These tell how the last operation ended, such as an upgrade that was rejected. The cluster may well work. */
const ENDED_BADLY = ['Failed', 'Canceled']
const AFTER_UPDATE =
  'Azure issues no credential meanwhile, though the API server usually answers. Run again when that has ended, or pass a kubeconfig.'

interface ClusterApi {
  readonly url?: string
  readonly visibility?: string
}

/** What Resource Manager tells about a cluster. `url` and `visibility` are those of its API. */
export interface ClusterInAzure extends ClusterApi {
  /** The vault with the key that encrypts etcd. */
  readonly etcdVaultName?: string
}

export interface IssuedCredential {
  readonly kubeconfig: string
  /** The PEM key of the kubeconfig's client certificate. It was generated here, and is never sent to Azure. */
  readonly privateKey?: string
}

interface ClusterResource {
  properties?: {
    provisioningState?: string
    api?: ClusterApi
    apiserverProfile?: ClusterApi
    etcd?: { dataEncryption?: { customerManaged?: { kms?: { vaultName?: string } } } }
  }
}

/** An Azure Red Hat OpenShift cluster, with a hosted control plane (HCP) or classic, as Resource Manager shows it. */
export class AroCluster {
  readonly object: string
  readonly #id: string
  readonly #isClassic: boolean
  readonly #arm: ResourceManager
  readonly #context: RunContext
  readonly #patienceMs: number | undefined
  #version: string
  #certificateRequest: Promise<CertificateRequest> | undefined

  /** `longestWaitMs` is how long Azure may be busy with the cluster. Without a limit, that is until the deadline. */
  constructor(resourceId: string, arm: ResourceManager, context: RunContext, longestWaitMs = Infinity) {
    this.object = `Azure cluster ${resourceNameOf(resourceId)}`
    this.#id = resourceId
    this.#isClassic = isClassic(resourceId)
    this.#arm = arm
    this.#context = context
    this.#patienceMs = longestWaitMs < Infinity ? longestWaitMs : undefined
    this.#version = this.#isClassic ? CLASSIC_VERSION : HCP_VERSION
  }

  /** Waits until Azure has finished its work on the cluster. */
  provisioned(): Promise<ClusterInAzure> {
    // The key takes a second or more to generate, so that starts now. An error surfaces where it is awaited.
    if (!this.#isClassic) (this.#certificateRequest ??= createCertificateRequest()).catch(() => undefined)

    return retry(this.#context, async () => {
      const { provisioningState: state = 'in no known state', api, apiserverProfile, etcd } = await this.#read()
      // Azure gives out a classic cluster's credential during an update, so a run with a limit does not wait for its end.
      const isUsable = this.#isClassic && this.#patienceMs !== undefined && UPDATING.includes(state)
      const { url, visibility } = api ?? apiserverProfile ?? {}
      const found = { url, visibility, etcdVaultName: etcd?.dataEncryption?.customerManaged?.kms?.vaultName }
      if (state === 'Succeeded' || isUsable) return found
      const details = `For details: az resource show --ids ${this.#id}`
      if (ENDED_BADLY.includes(state) && url) {
        this.#context.log.warning(
          `${this.object} is ${state} since its last operation. It has an API, so the run goes on. ${details}`,
        )
        return found
      }
      const code = 'AZURE_CLUSTER_UNAVAILABLE'
      if (ENDED_BADLY.includes(state) || state === 'Deleting') {
        const fix = `Repair or recreate it, then run again. ${details}`
        throw new Failure(this.#problem(code, `it is ${state}`, fix))
      }
      const fix = UPDATING.includes(state) ? AFTER_UPDATE : 'Run again when Azure has finished creating it.'
      throw new RetryableError(this.#problem(code, `it is ${state}`, fix), this.#patienceMs)
    })
  }

  /** Requests one admin credential. It is never revoked, because that would end everyone's admin credentials. */
  async adminCredential(): Promise<IssuedCredential> {
    if (this.#isClassic) {
      const reply = await this.#credentialCall('POST', this.#path('/listAdminCredentials'))
      return { kubeconfig: Buffer.from(this.#kubeconfigIn(reply), 'base64').toString() }
    }

    const { request, privateKey } = await (this.#certificateRequest ??= createCertificateRequest())
    const accepted = await retry(this.#context, () =>
      this.#credentialCall('POST', this.#path('/requestAdminCredential'), { certificateSigningRequest: request }),
    )
    const reply = accepted.status === 202 ? await this.#pollUntilIssued(accepted) : accepted
    return { kubeconfig: this.#kubeconfigIn(reply), privateKey }
  }

  async #read(): Promise<NonNullable<ClusterResource['properties']>> {
    const code = 'AZURE_CLUSTER_UNAVAILABLE'
    const role = credentialRole(this.#id)
    const reply = await this.#arm.send({ method: 'GET', url: this.#path(), code, object: this.object, role })
    if (reply.status === 200) return (fieldsOf(reply.bodyAsText) as ClusterResource).properties ?? {}

    const { codes, message } = refusalOf(reply.bodyAsText)
    if (this.#version === HCP_VERSION && codes.some((known) => VERSION_UNKNOWN.includes(known))) {
      this.#version = HCP_PREVIEW_VERSION
      return this.#read()
    }
    const fix = 'Check cluster-id and tenant-id, and that the cluster still exists.'
    throw new Failure(this.#problem(code, `Azure answered ${reply.status}: ${message}`, fix))
  }

  /** Polls the operation's status before its result, because the result of a failed one is a 500 that says nothing. */
  async #pollUntilIssued(accepted: PipelineResponse): Promise<PipelineResponse> {
    const resultUrl = accepted.headers.get('location')
    if (!resultUrl) throw this.#notIssued('Azure did not say where the credential will appear')
    const fix =
      'The request hangs on the side of Azure. Open a support case or pass a kubeconfig. ' +
      "Do not revoke: that ends everyone's admin credentials."
    const pending = this.#problem('AZURE_CREDENTIAL_FAILED', 'Azure has not issued the admin credential yet', fix)

    const sendPollRequest = async (url: string): Promise<OperationResponse> => {
      const reply = await this.#credentialCall('GET', url)
      // The poller would take any answer for the result once the status is Succeeded.
      if (url === resultUrl && reply.status === 202) throw new RetryableError(pending, ISSUANCE_MS)
      return toOperationResponse(reply)
    }
    const { createHttpPoller } = await import('@azure/core-lro')
    const poller = createHttpPoller<PipelineResponse, OperationState<PipelineResponse>>(
      { sendInitialRequest: () => Promise.resolve(toOperationResponse(accepted)), sendPollRequest },
      { resolveOnUnsuccessful: true },
    )
    // `retry` paces the polls, because `pollUntilDone` neither logs what it waits for nor has a time limit.
    return retry(this.#context, async () => {
      const { status, result } = await poller.poll()
      if (!result) throw new RetryableError(pending, ISSUANCE_MS)
      if (status === 'succeeded') return result
      const ending = status === 'failed' ? 'Failed' : 'Canceled'
      throw this.#notIssued(`the request for an admin credential is ${ending}: ${refusalOf(result.bodyAsText).message}`)
    })
  }

  async #credentialCall(method: 'GET' | 'POST', url: string, body?: object): Promise<PipelineResponse> {
    const code = 'AZURE_CREDENTIAL_FAILED'
    const role = method === 'GET' ? operationsRole(this.#id) : credentialRole(this.#id)
    const reply = await this.#arm.send({ method, url, body, code, object: this.object, role })
    if (reply.status < 300) return reply

    const cause = `Azure answered ${reply.status}: ${refusalOf(reply.bodyAsText).message}`
    // A 409 started nothing, so it is safe to retry: the cluster is updating, or its credentials are being revoked.
    if (reply.status === 409) throw new RetryableError(this.#problem(code, cause, AFTER_UPDATE), this.#patienceMs)
    throw this.#notIssued(cause)
  }

  #kubeconfigIn(reply: PipelineResponse): string {
    const { kubeconfig } = fieldsOf(reply.bodyAsText) as { kubeconfig?: unknown }
    if (typeof kubeconfig !== 'string') throw this.#notIssued('the answer of Azure holds no kubeconfig')
    return kubeconfig
  }

  #path(action = ''): string {
    return `${this.#id}${action}?api-version=${this.#version}`
  }

  #notIssued(cause: string): Failure {
    const fix = "Look at the cluster's activity log in Azure and run again, or pass a kubeconfig."
    return new Failure(this.#problem('AZURE_CREDENTIAL_FAILED', cause, fix))
  }

  #problem(code: ErrorCode, cause: string, fix: string): Problem {
    return { code, object: this.object, cause, fix }
  }
}

function toOperationResponse(reply: PipelineResponse): OperationResponse {
  const { request, status: statusCode, headers, bodyAsText } = reply
  const rawResponse = { request, statusCode, headers: headers.toJSON(), body: fieldsOf(bodyAsText) }
  return { flatResponse: reply, rawResponse }
}
