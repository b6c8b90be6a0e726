import { unescape } from 'node:querystring'
import type { GitCredential } from '../core/settings.ts'
import { looksLikeToken } from '../core/url-token.ts'

/** A repository's URL as Argo CD compares it: letter case, `.git` and the two spellings of SSH make no difference. */
export function normalizeUrl(repo: string): string {
  const url = repo.trim().toLowerCase().replaceAll(' ', '%20')
  const isScpStyle = /^[^/:]*@[^@]+$/.test(url)
  return (isScpStyle ? url.replace(':', '/') : url.replace(/^ssh:\/\//, '')).replace(/\.git$/, '')
}

export function sameRepository(a: string, b: string): boolean {
  return normalizeUrl(a) === normalizeUrl(b)
}

/** The URL of a repository that is served over HTTP or HTTPS; undefined for SSH. */
export function webUrlOf(repo: string): URL | undefined {
  return /^https?:\/\//i.test(repo) ? (URL.parse(repo) ?? undefined) : undefined
}

/** Separates a credential from its URL. Our inputs refuse such URLs, but a cluster that others set up may use one. */
export function splitCredential(repo: string): { repo: string; credential?: GitCredential; secrets: string[] } {
  const url = webUrlOf(repo)
  if (!url || (!url.password && !looksLikeToken(url.username))) return { repo, secrets: [] }
  const [username, token] = [unescape(url.username), unescape(url.password)]
  return {
    repo: repo.replace(/\/\/[^/]*@/, '//'),
    credential: { kind: 'token', username, token },
    secrets: token ? [token, url.password] : [username, url.username],
  }
}

/** The API that serves a repository on GitHub Enterprise; undefined for github.com. */
export function enterpriseApiOf(repo: string): string | undefined {
  const url = webUrlOf(repo)
  if (!url || url.hostname === 'github.com') return undefined
  return url.hostname.endsWith('.ghe.com') ? `https://api.${url.host}` : `https://${url.host}/api/v3`
}
