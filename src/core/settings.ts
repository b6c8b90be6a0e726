/** Everything that the user and the runner told us: parsed once, then frozen. A missing field was not given. */
export interface Settings {
  readonly mode: 'apply' | 'plan' | 'verify'
  readonly dryRun: boolean
  readonly wait: boolean
  readonly timeoutMs: number
  /** Globs, each for a name or for `namespace/name`. */
  readonly ignoreHealth: readonly string[]
  readonly engine: 'argocd' | 'flux'
  readonly approveInstallPlans: boolean
  readonly operators: OperatorSettings
  readonly cluster: ClusterFacts
  readonly access: AccessSettings
  readonly azure: AzureSettings
  /** A valid dockerconfigjson. */
  readonly pullSecret?: string
  readonly git: GitSettings
  readonly sso: 'auto' | 'required' | 'off'
  readonly clusterAdmins: Admins
  readonly argocd: ArgoCdSettings
  readonly sopsAgeKey?: string
  readonly runner: RunnerFacts
}

/** Read apart from Settings, because a run with bad inputs is reported too. */
export interface ReportSettings {
  readonly mode: Settings['mode'] | 'dry-run'
  readonly jobSummary: boolean
  readonly prComment: boolean
  readonly githubToken?: string
}

/** The word `none` gives an empty list, which clears what an earlier run was told. */
export interface OperatorSettings {
  /** By package. */
  readonly channels?: Readonly<Record<string, string>>
  readonly skipped?: readonly string[]
}

export interface ClusterFacts {
  readonly name?: string
  /** The Azure resource ID. */
  readonly id?: string
  /** Without a trailing slash. */
  readonly apiUrl?: string
  readonly apiVisibility?: 'public' | 'private'
  /** From the input or the outputs, else `AZURE_TENANT_ID`. */
  readonly tenantId?: string
  /** Name and URI are given both or neither. The URI ends in a slash, as Terraform writes it. */
  readonly keyVaultName?: string
  readonly keyVaultUri?: string
  readonly esoClientId?: string
  readonly entraClientId?: string
  readonly pullSecretName?: string
  /** The name in the Key Vault of the console's client secret. */
  readonly entraClientSecretName?: string
  /** The cluster is in Azure Government. */
  readonly isGovernment?: boolean
  readonly entraRedirectUris?: readonly string[]
  /** The known cluster facts that are safe to publish, under their Terraform names. */
  readonly publishable: Readonly<Record<string, string>>
}

export interface AccessSettings {
  /** From `kubeconfig` or `kubeconfig-path`, decoded to YAML or JSON. `folder` anchors its relative paths. */
  readonly kubeconfig?: { readonly input: string; readonly text: string; readonly folder: string }
  /** The files that `KUBECONFIG` lists, as absolute paths. They may not exist. */
  readonly environmentKubeconfigs: readonly string[]
  /** The path of `~/.kube/config`. It may not exist. */
  readonly homeKubeconfig: string
  /** On a person's machine, the current kubeconfig is the usual way in, but may be for any cluster. */
  readonly isCommandLine?: boolean
  readonly context?: string
  readonly hostedCluster?: { readonly namespace: string; readonly name: string }
  readonly proxyUrl?: string
  readonly exportKubeconfig: boolean
}

export interface AzureSettings {
  /** From `azure-client-id`, else `AZURE_CLIENT_ID`. */
  readonly clientId?: string
  /** Fetches a fresh, masked GitHub OIDC token. Missing when the job lacks `id-token: write`. */
  readonly requestIdToken?: (audience: string) => Promise<string>
}

export type GitCredential =
  | { readonly kind: 'token'; readonly username: string; readonly token: string }
  | { readonly kind: 'ssh'; readonly privateKey: string }
  | { readonly kind: 'app'; readonly appId: string; readonly installationId: string; readonly privateKey: string }

export interface GitSettings {
  readonly repo?: string
  readonly revision?: string
  /** Without leading or trailing slashes; `.` for the top of the repository. */
  readonly sourceRoot?: string
  readonly overlay?: string
  readonly profile?: string
  /** An absolute path. */
  readonly overlaysPath?: string
  readonly credential?: GitCredential
  /** PEM. */
  readonly ca?: string
  readonly knownHosts?: string
}

/** The word `none` gives an empty list, which revokes what an earlier run was told. */
export interface Admins {
  readonly adminGroups?: readonly string[]
  readonly adminUsers?: readonly string[]
}

export interface ArgoCdSettings extends Admins {
  /** Present with `gitops-bridge`. */
  readonly bridge?: {
    readonly labels: Readonly<Record<string, string>>
    readonly annotations: Readonly<Record<string, string>>
  }
}

export interface RunnerFacts {
  /** The run is no step of a workflow. */
  readonly isCommandLine?: boolean
  /** The folder that holds action.yml and gitops/. */
  readonly actionRoot: string
  /** A folder that the runner empties after the job. */
  readonly temp: string
  /** The action's own repository (an HTTPS URL that ends in `.git`) and the ref in `uses:`. */
  readonly ownSource?: { readonly repo: string; readonly ref: string }
}
