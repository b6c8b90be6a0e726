// An HTTPS proxy in front of the API server that misbehaves in a repeatable way.
import { once } from 'node:events'
import { Agent, createServer, request } from 'node:https'
import { buffer } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'

const FAILURES = ['429', '500', '503', 'reset', '504-after', 'reset-after']

/** Mulberry32. */
function seededRandom(seed) {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0
    let value = Math.imul(seed ^ (seed >>> 15), 1 | seed)
    value = (value + Math.imul(value ^ (value >>> 7), 61 | value)) ^ value
    return ((value ^ (value >>> 14)) >>> 0) / 2 ** 32
  }
}

/**
 * Options, which may be changed later through `proxy.options`: `seed`, `failShare`, `stallShare`, `silenceWatches`,
 * `delayMs` (a round trip), `clockAheadMs`, `afterWrite(count)`, and `faultFor({method, url, headers})` to choose a fault by hand.
 */
export async function startFaultProxy(cluster, options = {}) {
  const random = seededRandom(options.seed ?? 1)
  const agent = new Agent({ ca: cluster.ca, keepAlive: true })
  const proxy = { options, connections: 0, requests: 0, writes: 0, faults: [] }

  function pickFault({ method, url, headers }) {
    const { failShare = 0, stallShare = 0, faultFor } = options
    const [roll, which] = [random(), random()]
    if (roll < failShare) return FAILURES[Math.floor(which * FAILURES.length)]
    return roll < failShare + stallShare ? 'stall' : faultFor?.({ method, url, headers })
  }

  async function handle(incoming, response) {
    const { method, url, headers, socket } = incoming
    const fault = pickFault(incoming)
    proxy.requests++
    if (fault) proxy.faults.push({ fault, method, url })
    const body = await buffer(incoming)
    if (options.delayMs) {
      // TCP and TLS each take a round trip of their own, from when the connection is opened.
      const handshakeLeftMs = Math.max(0, socket.openedAt + 2 * options.delayMs - performance.now())
      await sleep(handshakeLeftMs + options.delayMs)
    }
    if (fault && !fault.endsWith('-after')) return fail(fault, response)

    const call = request(cluster.url + url, { method, headers, agent }).on('error', () => socket.destroy())
    response.on('close', () => response.writableFinished || call.destroy())
    const [reply] = await once(call.end(body), 'response')
    reply.on('error', () => socket.destroy())
    if (method !== 'GET' && reply.statusCode < 400 && !/dryRun=|reviews\b/.test(url)) {
      proxy.writes++
      await options.afterWrite?.(proxy.writes)
    }
    if (fault) return fail(fault, response)
    if (options.clockAheadMs) reply.headers.date = new Date(Date.now() + options.clockAheadMs).toUTCString()
    response.writeHead(reply.statusCode, reply.headers).flushHeaders()
    const isWatch = /[?&]watch=(1|true)/.test(url)
    const isSilent = () => isWatch && options.silenceWatches
    reply.on('data', (chunk) => isSilent() || response.write(chunk)).on('end', () => isSilent() || response.end())
  }

  const { cert, key } = cluster.pki
  const server = createServer({ cert, key, keepAliveTimeout: 90_000 }, (incoming, response) =>
    handle(incoming, response).catch(() => response.destroy()),
  )
  server.on('connection', () => proxy.connections++)
  server.prependListener('secureConnection', (socket) => (socket.openedAt = performance.now()))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `https://127.0.0.1:${server.address().port}`
  const stop = () => {
    server.close().closeAllConnections()
    agent.destroy()
  }
  cluster.loop.signal.addEventListener('abort', stop)
  /** Turns the options of a run into ones that go through the proxy. */
  const route = (run = {}) => ({
    ...run,
    inputs: { kubeconfig: cluster.kubeconfig({ server: url }), 'api-url': url, ...run.inputs },
  })
  return Object.assign(proxy, { url, route, stop })
}

function fail(fault, response) {
  if (fault === 'stall') return
  if (fault.startsWith('reset')) return void response.destroy()
  const code = parseInt(fault)
  const message =
    { 429: 'Too many requests, please try again later.', 500: 'etcdserver: leader changed' }[code] ??
    'the server is currently unable to handle the request'
  response.writeHead(code, { 'content-type': 'application/json', ...(code === 429 && { 'retry-after': '1' }) })
  response.end(JSON.stringify({ apiVersion: 'v1', kind: 'Status', status: 'Failure', code, message }))
}
