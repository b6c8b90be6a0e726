import { BadValue } from '../parsing/bad-value.ts'
import { withoutTrailingSlashes } from './values.ts'

const PROXY_SCHEMES = ['http:', 'https:', 'socks5:', 'socks5h:']

export function parseHostedCluster(text: string): { namespace: string; name: string } {
  const syntax = /^([a-z\d](?:[a-z\d-]{0,61}[a-z\d])?)\/([a-z\d](?:[a-z\d.-]{0,251}[a-z\d])?)\/?$/
  const [, namespace, name] = syntax.exec(text.toLowerCase()) ?? []
  if (namespace && name) return { namespace, name }
  throw new BadValue('it is not namespace/name', 'Give both, as kubectl get hostedclusters -A lists them.')
}

export function parseProxyUrl(text: string): string {
  const url = /\s/.test(text) ? null : URL.parse(text)
  if (url?.hostname && PROXY_SCHEMES.includes(url.protocol) && /^\/*$/.test(url.pathname + url.search + url.hash)) {
    return withoutTrailingSlashes(url.href)
  }
  throw new BadValue(
    'it is not the URL of an HTTP or SOCKS5 proxy',
    'Give http://<host>:<port> or socks5://<host>:<port>. Percent-encode special characters in a password.',
  )
}
