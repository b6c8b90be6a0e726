// How the admins of the inputs are named in a ClusterRoleBinding.
import type { V1ClusterRoleBinding } from '@kubernetes/client-node'
import { isEntraIssuer } from '../../azure/client-secret.ts'
import { isGuid } from '../../core/guid.ts'
import { listOf } from '../../core/problem.ts'
import type { Admins } from '../../core/settings.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isKind, type BuiltIn, type KubeObject, type Manifest, type Ref } from '../../kube/objects.ts'
import type { ExternalAuth } from '../external-auth/authentication.ts'

export type Binding = BuiltIn<V1ClusterRoleBinding>
export type SubjectKind = 'Group' | 'User'

const RBAC = 'rbac.authorization.k8s.io'
const ROLE = 'cluster-admin'

const ADDRESSES = { holds: 'addresses', fits: (admin: string) => admin.includes('@') }
/** What Entra puts into each claim. */
const CLAIM_FORMS = new Map([
  ['groups', { holds: 'object IDs, unless the application is set to send names', fits: isGuid }],
  ['oid', { holds: 'object IDs', fits: isGuid }],
  [
    'sub',
    { holds: 'IDs that differ for each application', fits: (admin: string) => !isGuid(admin) && !admin.includes('@') },
  ],
  ['preferred_username', ADDRESSES],
  ['email', ADDRESSES],
  ['upn', ADDRESSES],
])

export function areGiven({ adminGroups, adminUsers }: Admins): boolean {
  return adminGroups !== undefined || adminUsers !== undefined
}

/** Each input has a binding of its own, so that one which is not given stays as it is. */
export function bindingRef(kind: SubjectKind): Ref {
  return { ...KINDS.clusterRoleBinding, name: `aro-gitops-bootstrap-${inputOf(kind)}` }
}

export function inputOf(kind: SubjectKind): string {
  return kind === 'Group' ? 'cluster-admin-groups' : 'cluster-admin-users'
}

export function bindingManifest(kind: SubjectKind, admins: readonly string[], auth?: ExternalAuth): Manifest {
  const { apiVersion, name } = bindingRef(kind)
  const names = kind === 'User' && auth && isEntraIssuer(auth.issuer) ? spellingsOf(admins) : admins
  return {
    apiVersion,
    kind: KINDS.clusterRoleBinding.kind,
    metadata: { name },
    roleRef: { apiGroup: RBAC, kind: KINDS.clusterRole.kind, name: ROLE },
    subjects: names.map((admin) => ({ apiGroup: RBAC, kind, name: prefixOf(kind, auth) + admin })),
  }
}

/** Adds each address in lower case. To Entra that is the same person, while a policy compares letter by letter. */
export function spellingsOf(users: readonly string[]): string[] {
  return [...new Set(users.flatMap((user) => (user.includes('@') ? [user, user.toLowerCase()] : [user])))]
}

/** The people of this kind whom an object makes cluster-admins, as their tokens name them. */
export function adminsIn(object: KubeObject | undefined, kind: SubjectKind, auth?: ExternalAuth): string[] {
  const { roleRef, subjects } = (object && isKind(object, KINDS.clusterRoleBinding) ? object : {}) as Partial<Binding>
  const prefix = prefixOf(kind, auth)
  if (roleRef?.name !== ROLE || !Array.isArray(subjects)) return []
  return subjects
    .flatMap(({ name = '', ...subject }) => (subject.kind === kind ? [name] : []))
    .filter((name) => name.startsWith(prefix) && !name.startsWith('system:'))
    .map((name) => name.slice(prefix.length))
}

/** Warns of the admins whom no token of Entra will name in that form. */
export function formWarning(kind: SubjectKind, admins: readonly string[], auth?: ExternalAuth): string | undefined {
  if (!auth || !isEntraIssuer(auth.issuer)) return undefined
  const claim = kind === 'Group' ? auth.groupsClaim : auth.usernameClaim
  const form = CLAIM_FORMS.get(claim ?? '')
  const unfit = admins.filter((admin) => (claim ? form?.fits(admin) === false : kind === 'Group'))
  if (unfit.length === 0) return undefined
  const why = form ? `goes by the claim ${claim}, which holds ${form.holds}` : 'maps no claim to groups'
  return `${inputOf(kind)} gives ${listOf(unfit)}, but the cluster ${why}. These admins may get no rights.`
}

function prefixOf(kind: SubjectKind, auth: ExternalAuth | undefined): string {
  return (kind === 'Group' ? auth?.groupsPrefix : auth?.usernamePrefix) ?? ''
}
