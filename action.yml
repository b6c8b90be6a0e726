name: ARO GitOps bootstrap
description: Hand a new Azure Red Hat OpenShift cluster over to GitOps, and prove that it worked or name what is wrong.
branding:
  icon: git-merge
  color: red

inputs:
  # Run
  mode:
    description: >-
      `apply` bootstraps the cluster. `plan` shows what would change. `verify` fails unless the cluster is healthy and
      without drift, and needs only read rights. The last two write nothing.
    default: apply
  dry-run:
    description: Print the manifests and stop. Needs no cluster and no credentials. Overrides `mode`.
    default: 'false'
  wait:
    description: Wait until every operator is ready and the sync is healthy. `false` ends once everything is applied.
    default: 'true'
  timeout:
    description: Limit for the whole run, with a unit, such as `90s`, `45m` or `1h30m`.
    default: 45m
  ignore-health:
    description: >-
      Children of the root and operators whose failure is only a warning, and that the run does not wait for. One name,
      `namespace/name` or glob per line.
  job-summary:
    description: Write a job summary.
    default: 'true'
  pr-comment:
    description: 'Comment the summary on the pull request; a later run for the same cluster edits that comment. Needs `pull-requests: write`.'
    default: 'false'
  github-token:
    description: The token for `pr-comment`.
    default: ${{ github.token }}

  # Cluster facts
  cluster-outputs-path:
    description: >-
      A file of cluster facts, such as `terraform output -json` writes. The output `foo_bar` stands for the input
      `foo-bar`, and an input beats the file.
  cluster-outputs:
    description: The same, inline. Prefer the file, because the runner prints `with:` values.
  cluster-name:
    description: >-
      The cluster's name, which also picks among several clusters in the outputs. Defaults to the last part of
      `cluster-id`.
  cluster-id:
    description: The cluster's Azure resource ID. With it and an Azure identity, Azure issues the kubeconfig.
  api-url:
    description: The URL of the cluster's API. A kubeconfig for another server is refused.
  api-visibility:
    description: '`public` or `private`. Picks the overlay of that name when nothing else picks one. For a new cluster, Azure tells it.'
  tenant-id:
    description: The Entra tenant. Falls back to the environment variable `AZURE_TENANT_ID`, then to the one that Azure names.
  key-vault-name:
    description: >-
      The Key Vault that holds the pull secret and the console's client secret. Follows from `key-vault-uri`. Without either,
      the vault of the cluster's etcd key is tried.
  key-vault-uri:
    description: The URI of that Key Vault. Follows from `key-vault-name`.
  eso-client-id:
    description: The client ID of the identity with which External Secrets reads the Key Vault.
  entra-client-id:
    description: The Entra application for Argo CD sign-in. Used only if the cluster does not tell which one its console has.
  entra-client-secret-name:
    description: The name of the console's client secret in the Key Vault. It is copied to the cluster, so that people can sign in.
  pull-secret-key-vault-secret-name:
    description: The name of the pull secret in the Key Vault. Falls back to `redhat-pull-secret`.

  # Access
  kubeconfig:
    description: >-
      A kubeconfig as YAML, JSON or base64. Without one, the first that applies is used: `KUBECONFIG`, a credential
      issued by Azure, `~/.kube/config`.
  kubeconfig-path:
    description: The same, as a file.
  kube-context:
    description: The kubeconfig's context to use, in place of its current one.
  hosted-cluster:
    description: The `namespace/name` of a HostedCluster to bootstrap. Give the kubeconfig of the cluster that hosts it.
  api-proxy-url:
    description: An HTTP or SOCKS5 proxy for the cluster's API only, such as `socks5://127.0.0.1:1080`.
  export-kubeconfig:
    description: Let later steps reach the cluster through `KUBECONFIG`. The file is deleted when the job ends.
    default: 'false'
  azure-client-id:
    description: >-
      The client ID of the Azure identity that trusts this workflow. Needs `id-token: write`. Falls back to the
      environment variable `AZURE_CLIENT_ID`, then to whoever `az login` has signed in.

  # Pull secret
  pull-secret:
    description: >-
      The Red Hat pull secret as JSON, base64 or a Secret manifest. Without one, a pull secret that is already on the
      cluster stays; otherwise it is read from the Key Vault.
  pull-secret-path:
    description: The same, as a file.

  # Git
  gitops-repo:
    description: >-
      The repository that the cluster syncs, as an HTTPS or SSH URL, or `owner/name`. Defaults to the repository that
      the cluster already syncs, else this action's own.
  gitops-revision:
    description: >-
      A branch, tag, commit or version range. Defaults to `main` with `gitops-repo`; for this action's own repository, to
      the ref in `uses:`, with a tag pinned to its commit. A cluster that already syncs another repository keeps its
      revision.
  gitops-source-root:
    description: The folder of overlays in that repository. Falls back to `gitops/overlays`; with Flux, to `gitops/flux/overlays`.
  gitops-overlay:
    description: The overlay to install and sync. Defaults to the one named `profile`, else by `api-visibility`, else the cluster's own.
  profile:
    description: Picks the overlay of this name, if there is one. Defaults to the cluster's name.
  overlays-path:
    description: Your own overlays in the workspace, for a runner that cannot render `gitops-repo`. Otherwise they only add what git lacks.
  gitops-repo-token:
    description: A long-lived token that can read the repository over HTTPS. The workflow's own token is refused.
  gitops-repo-username:
    description: The user name for `gitops-repo-token`. Falls back to `x-access-token`.
  gitops-repo-ssh-key:
    description: A private key without a passphrase that can read the repository over SSH.
  gitops-repo-app-id:
    description: The ID of a GitHub App that can read the repository.
  gitops-repo-app-installation-id:
    description: The ID of that App's installation.
  gitops-repo-app-private-key:
    description: That App's private key.
  gitops-repo-ca:
    description: PEM certificates of the authority that signed the git server's certificate.
  gitops-repo-known-hosts:
    description: The git server's SSH host keys, as `ssh-keyscan` prints them.
  operator-channels:
    description: >-
      Channels in place of those in git, one `package=channel` per line. They stay until this is given again; `none`
      returns to git's.
  skip-operators:
    description: >-
      Packages of the overlay to leave out, one per line or with commas. Uninstalls nothing. They stay out until this is
      given again; `none` brings them back.
  approve-install-plans:
    description: Approve a first install that waits for manual approval, if its plan holds only the overlay's operators.
    default: 'false'
  engine:
    description: '`argocd` or `flux`.'
    default: argocd
  sops-age-key:
    description: The age key with which Flux decrypts SOPS files. Only with the `flux` engine.

  # Sign-in
  sso:
    description: >-
      Entra sign-in for the console and Argo CD. `auto` sets it up and warns of what is missing, `required` fails instead,
      and `off` leaves sign-in alone. The admins are set in any case.
    default: auto
  cluster-admin-groups:
    description: >-
      Groups that are bound to cluster-admin, one per line or with commas. For Entra, their object IDs. They are Argo CD's
      admins too, unless its own inputs are given. They stay until this is given again; `none` revokes them.
  cluster-admin-users:
    description: Users that are bound to cluster-admin, likewise. For Entra, what the cluster's username claim holds.

  # Argo CD
  argocd-admin-groups:
    description: >-
      Groups that are Argo CD admins, one per line or with commas. For Entra, their object IDs. A distinguished name
      takes a line of its own. `none` empties the list.
  argocd-admin-users:
    description: Users that are Argo CD admins, one per line or with commas. For Entra, their object IDs or addresses.
  gitops-bridge:
    description: Publish the cluster's facts on Argo CD's cluster Secret, in the conventions of the GitOps Bridge.
    default: 'false'
  gitops-bridge-labels:
    description: More labels for that Secret, one `key=value` per line.
  gitops-bridge-annotations:
    description: More annotations for that Secret, one `key=value` per line.

outputs:
  status:
    description: '`succeeded`, `failed` or `cancelled`.'
  error-code:
    description: The stable code of the first failure. Each has a heading in the troubleshooting page.
  changed:
    description: Whether the run changed the cluster. In `plan` and `verify`, whether an apply would.
  cluster-name:
    description: The cluster's name.
  api-url:
    description: The URL of the cluster's API.
  overlay:
    description: The overlay that was chosen.
  console-url:
    description: The URL of the OpenShift console.
  console-status:
    description: >-
      Whether the console lets people sign in through external authentication: `available`, `unavailable` or `unknown`.
      It is `skipped` on a cluster without that, and under `sso: off`.
  argocd-url:
    description: The URL of Argo CD.
  sso-status:
    description: '`configured`, `skipped` or `off`.'
  sync-status:
    description: '`Synced`, `OutOfSync` or `Unknown`, for the root of the sync. Flux is reported in the same terms.'
  health-status:
    description: Its health status, likewise.
  synced-revision:
    description: The commit SHA that it has synced.
  operators:
    description: 'One line of JSON: `[{package, namespace, channel, csv, version, phase, waitingCsv, waitingVersion, requiredBy, healthIgnored}]`.'
  result-path:
    description: 'A JSON file of the whole result, with `schemaVersion: 1`. Each step has its own.'
  manifests-path:
    description: A file of the manifests, after `dry-run`.
  diagnostics-path:
    description: A file of diagnostics, after a failure.
  kubeconfig-path:
    description: The kubeconfig file, with `export-kubeconfig`.

runs:
  using: node24
  main: dist/main/index.js
  post: dist/post/index.js
