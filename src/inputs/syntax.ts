import { parseHostedCluster, parseProxyUrl } from './access-syntax.ts'
import { parseAdmins, parseClusterAdmins } from './admins.ts'
import { parseAnnotations, parseLabels } from './bridge-syntax.ts'
import { FACT_SYNTAX } from './fact-syntax.ts'
import { parseAppId, parseFolderName, parseRevision, parseSourceRoot, parseUsername } from './git-syntax.ts'
import { parseCertificates, parseKnownHosts } from './keys.ts'
import type { InputName } from './names.ts'
import { parseChannels, parsePackages } from './operator-syntax.ts'
import { parseRepo } from './repo-url.ts'
import { oneOf, parseBoolean, parseDuration, parseGuid, parseLine, parseNamePatterns } from './values.ts'

/** The parser of each input that can be judged by its text alone. The others are secrets, documents and paths. */
export const INPUT_SYNTAX = {
  mode: oneOf('apply', 'plan', 'verify'),
  'dry-run': parseBoolean,
  wait: parseBoolean,
  timeout: parseDuration,
  'ignore-health': parseNamePatterns,
  'job-summary': parseBoolean,
  'pr-comment': parseBoolean,

  ...FACT_SYNTAX,

  'kube-context': parseLine,
  'hosted-cluster': parseHostedCluster,
  'api-proxy-url': parseProxyUrl,
  'export-kubeconfig': parseBoolean,
  'azure-client-id': parseGuid,

  'gitops-repo': parseRepo,
  'gitops-revision': parseRevision,
  'gitops-source-root': parseSourceRoot,
  'gitops-overlay': parseFolderName,
  profile: parseFolderName,
  'gitops-repo-username': parseUsername,
  'gitops-repo-app-id': parseAppId,
  'gitops-repo-app-installation-id': parseAppId,
  'gitops-repo-ca': parseCertificates,
  'gitops-repo-known-hosts': parseKnownHosts,
  'operator-channels': parseChannels,
  'skip-operators': parsePackages,
  'approve-install-plans': parseBoolean,
  engine: oneOf('argocd', 'flux'),

  sso: oneOf('auto', 'required', 'off'),
  'cluster-admin-groups': parseClusterAdmins,
  'cluster-admin-users': parseClusterAdmins,
  'argocd-admin-groups': parseAdmins,
  'argocd-admin-users': parseAdmins,
  'gitops-bridge': parseBoolean,
  'gitops-bridge-labels': parseLabels,
  'gitops-bridge-annotations': parseAnnotations,
} as const satisfies Partial<Record<InputName, (text: string) => unknown>>

export type PlainInput = keyof typeof INPUT_SYNTAX
export type ValueOf<Name extends PlainInput> = ReturnType<(typeof INPUT_SYNTAX)[Name]>

export function isPlainInput(name: string): name is PlainInput {
  return Object.hasOwn(INPUT_SYNTAX, name)
}
