import { spawnSync } from 'node:child_process'
import { certificatesIn, trustedAuthorities } from '../core/trust.ts'
import { issuerAt, notTrustedBy } from '../core/unknown-issuer.ts'
import type { Remote } from './remote.ts'
import { webUrlOf } from './url.ts'

/**
 * Git reads the system's store by itself, but ignores SSL_CERT_FILE and SSL_CERT_DIR. Where one is set, this returns
 * the authorities to give git. They replace git's own file, so they include those of that file.
 */
export function authoritiesForGit(repo: string, cwd: string, env: NodeJS.ProcessEnv): string | undefined {
  if (!env.SSL_CERT_FILE && !env.SSL_CERT_DIR) return undefined
  const setting = webUrlOf(repo) ? ['--get-urlmatch', 'http.sslCAInfo', repo] : ['--get', 'http.sslCAInfo']
  const configured = (): string =>
    String(spawnSync('git', ['config', '--path', ...setting], { cwd, env }).stdout).trim()
  return [...trustedAuthorities(), ...certificatesIn(env.GIT_SSL_CAINFO || configured())].join('\n')
}

/** Names the issuer of the certificate at `url`, which is not trusted, and the setting that decides on it. */
export async function explainUntrusted(url: string, { ca }: Remote): Promise<string> {
  const distrust = notTrustedBy(ca ? 'gitops-repo-ca' : 'the runner', await issuerAt(url))
  const fix = ca ? 'add it there' : 'give it as gitops-repo-ca, or for the runner alone in SSL_CERT_FILE'
  return `the certificate of ${new URL(url).host} ${distrust}; to trust that authority, ${fix}`
}
