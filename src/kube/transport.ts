import { once } from 'node:events'
import { request as httpRequest, type IncomingHttpHeaders, type IncomingMessage } from 'node:http'
import { request as httpsRequest } from 'node:https'
import { text } from 'node:stream/consumers'
import type { Connection, Prepared } from './connection.ts'

// Requests use node:https, because the generated client drops unknown manifest fields and has no timeouts.

export interface HttpRequest {
  readonly method: 'GET' | 'POST' | 'PATCH' | 'DELETE'
  readonly path: string
  readonly headers?: Readonly<Record<string, string>>
  readonly body?: string
}

export interface HttpReply {
  readonly status: number
  readonly headers: IncomingHttpHeaders
  readonly body: string
}

/** Makes `attempt` with the connection's credential. If that is rejected and there is a new one, it tries once more. */
export async function withCredential<Reply extends { readonly status: number | undefined }>(
  connection: Connection,
  attempt: (prepared: Prepared) => Promise<Reply>,
): Promise<Reply> {
  const prepared = await connection.prepare()
  const reply = await attempt(prepared)
  if (reply.status !== 401 || !prepared.discard) return reply
  // A credential can end before its stated time. The server did nothing with the request, so it is safe to send again.
  prepared.discard()
  return attempt(await connection.prepare())
}

/** Sends the request, with no retry but for a new credential. Rejects with Node's own error. */
export function send(connection: Connection, request: HttpRequest, signal: AbortSignal): Promise<HttpReply> {
  return withCredential(connection, (prepared) => sendWith(connection.server, prepared, request, signal))
}

/** Like `send`, for replies that stream. It resolves once the headers are in. */
export async function open(
  connection: Connection,
  request: HttpRequest,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const { stream } = await withCredential(connection, async (prepared) => {
    const stream = await openWith(connection.server, prepared, request, signal)
    // A reply that nobody reads would keep its connection busy.
    if (stream.statusCode === 401) stream.resume()
    return { status: stream.statusCode, stream }
  })
  return stream
}

/** Sends the request once. */
export async function sendWith(
  server: string,
  prepared: Prepared,
  request: HttpRequest,
  signal: AbortSignal,
): Promise<HttpReply> {
  const reply = await openWith(server, prepared, request, signal)
  return { status: reply.statusCode ?? 0, headers: reply.headers, body: await text(reply) }
}

async function openWith(
  server: string,
  { agent, headers }: Prepared,
  request: HttpRequest,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const start = server.startsWith('https:') ? httpsRequest : httpRequest
  const outgoing = start(server + request.path, {
    method: request.method,
    headers: { accept: 'application/json', 'user-agent': 'aro-gitops-bootstrap', ...headers, ...request.headers },
    agent,
    signal,
  })
  // After the headers, an error also ends the reply's stream, which is where the caller meets it.
  outgoing.on('error', () => undefined)
  outgoing.end(request.body)
  // `once` gets the signal too, because a request that still waits for a proxy does not end when it is aborted.
  const [reply] = (await once(outgoing, 'response', { signal })) as [IncomingMessage]
  return reply
}
