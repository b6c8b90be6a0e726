import { Agent as HttpAgent } from 'node:http'
import type { ConnectionOptions } from 'node:tls'
import { trustSystem } from '../core/trust.ts'
import type { Proxy } from './proxy.ts'
import { WarmAgent } from './warm-agent.ts'

// Only idle sockets are limited, because each watch keeps a socket busy.
const POOL = { keepAlive: true, maxFreeSockets: 32 }

/** An HTTP proxy answered CONNECT with something other than 200. */
export class TunnelRefused extends Error {
  readonly status: number

  constructor(status: number) {
    super(`the proxy answered ${status}`)
    this.status = status
  }
}

/** A direct TLS agent opens `spares` further connections beside its first. */
export async function createAgent(
  server: string,
  tls: ConnectionOptions,
  proxy?: Proxy,
  spares = 0,
): Promise<HttpAgent> {
  if (!proxy) return server.startsWith('https:') ? new WarmAgent({ ...POOL, ...tls }, spares) : new HttpAgent(POOL)
  return proxy.url.protocol === 'socks5:' ? socksAgent(proxy.url, tls) : tunnelAgent(proxy.url, tls)
}

// Both agents would apply TLS settings given to their constructors to the proxy, not to the API server behind it.

async function socksAgent(proxy: URL, tls: ConnectionOptions): Promise<HttpAgent> {
  const { SocksProxyAgent } = await import('socks-proxy-agent')
  const agent = new SocksProxyAgent(proxy.href.replace('socks5:', 'socks5h:'), POOL)
  const connect = agent.connect.bind(agent)
  agent.connect = (request, options) => connect(request, Object.assign({}, options, tls))
  return agent
}

async function tunnelAgent(proxy: URL, tls: ConnectionOptions): Promise<HttpAgent> {
  const { HttpsProxyAgent } = await import('https-proxy-agent')
  if (proxy.protocol === 'https:') trustSystem()
  const agent = new HttpsProxyAgent(proxy, POOL)
  const connect = agent.connect.bind(agent)
  agent.connect = async (request, options) => {
    let status = 0
    request.once('proxyConnect', (reply: { statusCode: number }) => (status = reply.statusCode))
    const socket = await connect(request, Object.assign({}, options, tls))
    // The agent would replay the refusal as if the API server had sent it.
    if (status !== 200) throw new TunnelRefused(status)
    return socket
  }
  return agent
}
