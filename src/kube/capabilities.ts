/** What a Helm chart may ask about the cluster. */
export interface Capabilities {
  readonly version: string
  /** Each `group/version`, and each `group/version/Kind`. */
  readonly apiVersions: readonly string[]
}

/** The media type in which the API server lists all groups with their kinds at once. */
export const AGGREGATED_DISCOVERY = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList'

export interface GroupDiscovery {
  items?: {
    metadata?: { name?: string }
    versions?: { version: string; resources?: { responseKind?: { kind?: string } }[] }[]
  }[]
}

export function apiVersionsIn({ items = [] }: GroupDiscovery): string[] {
  return items.flatMap(({ metadata, versions = [] }) =>
    versions.flatMap(({ version, resources = [] }) => {
      const apiVersion = metadata?.name ? `${metadata.name}/${version}` : version
      return [apiVersion, ...resources.map(({ responseKind }) => `${apiVersion}/${responseKind?.kind}`)]
    }),
  )
}
