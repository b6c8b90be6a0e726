export function vaultNameOf(uri: string): string {
  return new URL(uri).hostname.replace(/\..*/, '')
}

/** A token is sent to this URI, so a name that could lead to another host gives none. */
export function vaultUriIn({ isGovernment }: { readonly isGovernment?: boolean }, name = ''): string | undefined {
  const suffix = isGovernment ? 'vault.usgovcloudapi.net' : 'vault.azure.net'
  return /^[a-z\d-]+$/i.test(name) ? `https://${name.toLowerCase()}.${suffix}/` : undefined
}
