// The certificate authorities of the runner. Node trusts only its own list, where kubectl and git trust the system's.
import { X509Certificate } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { getCACertificates, setDefaultCACertificates } from 'node:tls'

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g

let authorities: string[] | undefined
let isInstalled = false

/** Node's authorities and the system's, in PEM format. Reading them takes time, so call this only when they count. */
export function trustedAuthorities(): string[] {
  authorities ??= [...new Set([...getCACertificates('default'), ...getCACertificates('system'), ...inListedFolders()])]
  return authorities
}

/** Makes every later connection that names no authority of its own trust `trustedAuthorities`. */
export function trustSystem(): void {
  if (!isInstalled) setDefaultCACertificates(trustedAuthorities())
  isInstalled = true
}

/** Like kubectl, this passes over a file that cannot be read, and over whatever in it is no certificate. */
export function certificatesIn(path: string): string[] {
  const blocks = orNone(() => readFileSync(path, 'utf8').match(CERTIFICATE) ?? [])
  return blocks.flatMap((block) => orNone(() => [new X509Certificate(block).toString()]))
}

/** Node takes SSL_CERT_DIR for one folder, and kubectl for a list of them. */
function inListedFolders(): string[] {
  const folders = process.env.SSL_CERT_DIR?.split(delimiter) ?? []
  if (folders.length < 2) return []
  return folders.flatMap((folder) =>
    orNone(() => readdirSync(folder)).flatMap((name) => certificatesIn(join(folder, name))),
  )
}

function orNone(read: () => string[]): string[] {
  try {
    return read()
  } catch {
    return []
  }
}
