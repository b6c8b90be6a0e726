import type { IncomingMessage } from 'node:http'
import { setImmediate as nextTick } from 'node:timers/promises'
import type { V1APIResourceList, VersionInfo } from '@kubernetes/client-node'
import pLimit from 'p-limit'
import { parseJson, toJson } from '../core/json.ts'
import { Failure } from '../core/problem.ts'
import type { RunContext } from '../core/run-context.ts'
import { ApiError, hasStatus } from './api-error.ts'
import { AGGREGATED_DISCOVERY, apiVersionsIn, type Capabilities, type GroupDiscovery } from './capabilities.ts'
import type { Connection } from './connection.ts'
import { KINDS, type Resource } from './kinds.ts'
import { describe, refOf, type Kind, type KubeObject, type Query, type Reader, type Ref } from './objects.ts'
import { OptionalApi } from './optional-api.ts'
import { apiPath, resourcePath, withParameters } from './paths.ts'
import { sendWithRetry, type Link } from './retry.ts'
import { open, type HttpRequest } from './transport.ts'

export const FIELD_MANAGER = 'aro-gitops-bootstrap'

const PARALLEL_REQUESTS = 32
const WATCH_START_MS = 10_000
const LOG_TAIL = { tailLines: '50', limitBytes: '16384' }
const PACKAGE_API = `${apiPath(KINDS.packageManifest.apiVersion)}/`
const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json'
const METADATA_LIST = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json'

export interface WriteOptions {
  readonly dryRun?: boolean
  readonly force?: boolean
  /** For a dry run of someone else's write. */
  readonly fieldManager?: string
}

interface List<T> {
  readonly items: T[] | null
  readonly metadata?: { readonly continue?: string }
}

/** The runner's clock may differ from the cluster's, so ages come from here. They are right to about a second. */
export type Clock = Pick<KubeClient, 'ageOf'>

/** The Kubernetes API for objects of any kind, passed through untouched. Every request has a timeout and retries. */
export class KubeClient implements Reader {
  readonly #link: Link
  readonly #packageServer: OptionalApi
  readonly #resources = new Map<string, Resource>(Object.values(KINDS).map((known) => [kindKey(known), known]))
  readonly #unsentReads = new Map<string, Promise<unknown>>()
  /** How far the API server's clock is ahead of ours. */
  #clockOffsetMs = 0

  constructor(connection: Connection, { deadline, log }: RunContext) {
    this.#link = { connection, deadline, log, limit: pLimit(PARALLEL_REQUESTS) }
    this.#packageServer = new OptionalApi(this.#link)
  }

  /** The time by the API server's clock. */
  now(): Date {
    return new Date(Date.now() + this.#clockOffsetMs)
  }

  /** How long ago a timestamp of the cluster was, by the API server's clock. A missing one is infinitely old. */
  ageOf(timestamp: string | undefined): number {
    return timestamp ? this.now().getTime() - Date.parse(timestamp) : Infinity
  }

  async serves(apiVersion: string): Promise<boolean> {
    return (await this.#read(`API ${apiVersion}`, apiPath(apiVersion))) !== undefined
  }

  async capabilities(): Promise<Capabilities> {
    const read = (path: string, accept: string): Promise<unknown> =>
      this.#json('the API', { method: 'GET', path, headers: { accept } })
    const [version, ...groups] = await Promise.all([
      read('/version', 'application/json'),
      ...['/api', '/apis'].map((path) => read(path, AGGREGATED_DISCOVERY)),
    ])
    return {
      version: (version as VersionInfo).gitVersion,
      apiVersions: (groups as GroupDiscovery[]).flatMap(apiVersionsIn),
    }
  }

  async get<T extends KubeObject>(ref: Ref): Promise<T | undefined> {
    const resource = await this.resourceOf(ref)
    return resource && this.#read<T>(describe(ref), resourcePath(resource, ref))
  }

  async list<T extends KubeObject>(query: Query): Promise<T[]> {
    return withKind(query, (await this.#list<T>(query))?.items)
  }

  /** Lists at most `limit` objects, and says whether those are all. */
  async firstPage(query: Query, limit: number): Promise<{ objects: KubeObject[]; isComplete: boolean }> {
    const list = await this.#list<KubeObject>(query, { limit: String(limit) })
    return { objects: withKind(query, list?.items), isComplete: !list?.metadata?.continue }
  }

  /** Counts the objects from their metadata, which is a small part of a list of large objects. */
  async count(query: Query): Promise<number> {
    return (await this.#list(query, {}, METADATA_LIST))?.items?.length ?? 0
  }

  async logs(pod: Ref, container: string, options: { readonly previous?: boolean } = {}): Promise<string> {
    const previous = options.previous ? 'true' : undefined
    const path = withParameters(`${resourcePath(KINDS.pod, pod)}/log`, { container, previous, ...LOG_TAIL })
    return this.#send(describe(pod), { method: 'GET', path, headers: { accept: '*/*' } })
  }

  apply<T extends KubeObject>(object: T, options: WriteOptions = {}): Promise<T> {
    return this.#write('PATCH', refOf(object), 'application/apply-patch+yaml', object, options)
  }

  mergePatch<T extends KubeObject>(ref: Ref, patch: object, options: WriteOptions = {}): Promise<T> {
    return this.#write('PATCH', ref, 'application/merge-patch+json', patch, options)
  }

  create<T extends KubeObject>(object: T, options: WriteOptions = {}): Promise<T> {
    return this.#write('POST', refOf(object), 'application/json', object, options)
  }

  /** Deletes the object and its dependents by UID, so a newer object of the same name is left alone. */
  async delete(object: KubeObject): Promise<void> {
    const options = { propagationPolicy: 'Background', preconditions: { uid: object.metadata.uid } }
    await this.#write('DELETE', refOf(object), 'application/json', options, {}).catch((error: unknown) => {
      if (!hasStatus(error, 404, 409)) throw error
    })
  }

  /** Opens one watch, which streams only metadata. Returns undefined when the kind is not served. */
  async watch(query: Query, signal: AbortSignal): Promise<IncomingMessage | undefined> {
    const path = await this.#queryPath(query, { watch: 'true' })
    if (!path) return undefined
    const stalled = new AbortController()
    const timer = setTimeout(() => stalled.abort(), WATCH_START_MS)
    const request = { method: 'GET', path, headers: { accept: METADATA_ONLY } } as const
    return open(this.#link.connection, request, AbortSignal.any([signal, stalled.signal])).finally(() =>
      clearTimeout(timer),
    )
  }

  /** Returns undefined when the kind is not served. That answer is not cached, as an operator may bring the kind. */
  async resourceOf({ apiVersion, kind }: Kind): Promise<Resource | undefined> {
    const key = kindKey({ apiVersion, kind })
    if (!this.#resources.has(key)) {
      const discovery = await this.#read<V1APIResourceList>(`API ${apiVersion}`, apiPath(apiVersion))
      for (const { name, kind, namespaced } of discovery?.resources ?? []) {
        const resource = { apiVersion, kind, plural: name, namespaced }
        if (!name.includes('/')) this.#resources.set(kindKey(resource), resource)
      }
    }
    return this.#resources.get(key)
  }

  async #list<T>(query: Query, parameters: Record<string, string> = {}, accept?: string): Promise<List<T> | undefined> {
    const { kind, namespace } = query
    const path = await this.#queryPath(query, parameters)
    const object = namespace ? `${kind} objects in ${namespace}` : `${kind} objects`
    return path ? this.#read<List<T>>(object, path, accept) : undefined
  }

  async #queryPath(query: Query, parameters: Record<string, string>): Promise<string | undefined> {
    const { namespace, labelSelector, fieldSelector } = query
    const resource = await this.resourceOf(query)
    if (!resource) return undefined
    return withParameters(resourcePath(resource, { namespace }), { labelSelector, fieldSelector, ...parameters })
  }

  /** Equal reads share one request only until it is sent, so that no read gets an answer older than itself. */
  #read<T>(object: string, path: string, accept = 'application/json'): Promise<T | undefined> {
    const key = `${accept} ${path}`
    const read = async (): Promise<unknown> => {
      await nextTick()
      this.#unsentReads.delete(key)
      try {
        return await this.#json(object, { method: 'GET', path, headers: { accept } })
      } catch (error) {
        if (hasStatus(error, 404)) return undefined
        throw error
      }
    }
    const shared = this.#unsentReads.get(key) ?? read()
    this.#unsentReads.set(key, shared)
    return shared as Promise<T | undefined>
  }

  async #write<T>(method: HttpRequest['method'], ref: Ref, type: string, body: object, how: WriteOptions): Promise<T> {
    const resource = await this.resourceOf(ref)
    if (!resource) {
      const reply = { status: 404, headers: {}, body: `${ref.apiVersion} has no kind ${ref.kind}` }
      throw new ApiError(describe(ref), { method, path: apiPath(ref.apiVersion) }, reply)
    }
    const path = withParameters(resourcePath(resource, method === 'POST' ? { namespace: ref.namespace } : ref), {
      fieldManager: method === 'DELETE' ? undefined : (how.fieldManager ?? FIELD_MANAGER),
      dryRun: how.dryRun ? 'All' : undefined,
      force: how.force ? 'true' : undefined,
    })
    const payload = toJson(body)
    const headers = { 'content-type': type, 'content-length': String(Buffer.byteLength(payload)) }
    return (await this.#json(describe(ref), { method, path, headers, body: payload })) as T
  }

  async #json(object: string, request: HttpRequest): Promise<unknown> {
    const value = parseJson(await this.#send(object, request))
    if (value !== undefined) return value
    const fix = 'Check that the server is the cluster API, and that no proxy answers in its place.'
    throw new Failure({ code: 'API_UNAVAILABLE', object, cause: 'the answer is not JSON', fix })
  }

  async #send(object: string, request: HttpRequest): Promise<string> {
    const { headers, body } = request.path.startsWith(PACKAGE_API)
      ? await this.#packageServer.send(object, request)
      : await sendWithRetry(this.#link, object, request)
    if (headers.date) this.#clockOffsetMs = Date.parse(headers.date) - Date.now()
    return body
  }
}

/** The items of a built-in list do not carry their kind. */
function withKind<T extends KubeObject>({ apiVersion, kind }: Kind, items: T[] | null | undefined): T[] {
  return (items ?? []).map((item) => ({ ...item, apiVersion, kind }))
}

function kindKey({ apiVersion, kind }: Kind): string {
  return `${apiVersion}/${kind}`
}
