# The column "Accepts" of docs/reference.md, for each input of action.yml. template.md explains the common forms.
mode: Choice
dry-run: Switch
wait: Switch
timeout: 1 s to 24 h
ignore-health: Globs with `*` and `?`
job-summary: Switch
pr-comment: Switch
github-token: Token

cluster-outputs-path: Path
cluster-outputs: '[Cluster outputs](#cluster-outputs)'
cluster-name: Up to 63 letters, digits, `-`, `_` and `.`
cluster-id: Hosted or classic ARO
api-url: URL; `https://` is optional
api-visibility: Choice
tenant-id: GUID or domain
key-vault-name: 3 to 24 letters, digits and hyphens
key-vault-uri: Public, US Government or China cloud
eso-client-id: GUID
entra-client-id: GUID
entra-client-secret-name: Letters, digits and hyphens
pull-secret-key-vault-secret-name: Letters, digits and hyphens

kubeconfig: Document
kubeconfig-path: Path
kube-context: Name
hosted-cluster: '`namespace/name`'
api-proxy-url: '`http`, `https`, `socks5` or `socks5h`, with optional `user:password@`'
export-kubeconfig: Switch
azure-client-id: GUID

pull-secret: Document; Docker's `config.json` too
pull-secret-path: Path

gitops-repo: URL without a credential; `git@host:path` too
gitops-revision: Git's names, or a [range](#version-ranges)
gitops-source-root: Folder; `.` for the top
gitops-overlay: Folder name
profile: Folder name
overlays-path: Path
gitops-repo-token: Token
gitops-repo-username: Name
gitops-repo-ssh-key: PEM
gitops-repo-app-id: ID
gitops-repo-app-installation-id: ID
gitops-repo-app-private-key: PEM
gitops-repo-ca: PEM
gitops-repo-known-hosts: Lines
operator-channels: List
skip-operators: List
approve-install-plans: Switch
engine: Choice
sops-age-key: The key or its file, also in base64

sso: Choice
cluster-admin-groups: List, without `system:` names
cluster-admin-users: List, without `system:` names

argocd-admin-groups: List
argocd-admin-users: List
gitops-bridge: Switch
gitops-bridge-labels: Kubernetes labels
gitops-bridge-annotations: Kubernetes annotations
