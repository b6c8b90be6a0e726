import { GOVERNMENT, PUBLIC, type Cloud } from './clouds.ts'

export function vaultNameOf(uri: string): string {
  return new URL(uri).hostname.replace(/\..*/, '')
}

export function vaultUriOf(name: string, { domain }: Cloud): string {
  return `https://${name.toLowerCase()}.vault.${domain}/`
}

/** Like `vaultUriOf`, for an unchecked name. A token is sent to the URI, so a name that could be another host gives none. */
export function vaultUriIn({ isGovernment }: { readonly isGovernment?: boolean }, name = ''): string | undefined {
  return /^[a-z\d-]+$/i.test(name) ? vaultUriOf(name, isGovernment ? GOVERNMENT : PUBLIC) : undefined
}
