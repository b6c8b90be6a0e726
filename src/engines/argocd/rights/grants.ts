import type { V1ClusterRole, V1RoleBinding } from '@kubernetes/client-node'
import { KINDS } from '../../../kube/kinds.ts'
import { isKind, keyOf, type BuiltIn, type KubeObject, type Reader, type Ref } from '../../../kube/objects.ts'
import { allows, type Question } from '../../../kube/rbac.ts'
import { CONTROLLER, CONTROLLER_GROUPS, CONTROLLER_USER } from './controller.ts'

type Binding = BuiltIn<V1RoleBinding>
type Role = BuiltIn<V1ClusterRole>

/** Whether a binding of the commit gives the controller the right. That needs no list of the cluster's bindings. */
export function isBoundByCommit(read: Reader, commit: readonly KubeObject[], question: Question): Promise<boolean> {
  const bindings = commit.filter((one) => isKind(one, KINDS.roleBinding) || isKind(one, KINDS.clusterRoleBinding))
  return isGranted(read, commit, bindings, question)
}

/** Whether the commit adds the right to a role that the controller is bound to already. */
export async function isAddedToRole(read: Reader, commit: readonly KubeObject[], question: Question): Promise<boolean> {
  if (!commit.some((one) => isRole(one) && grants(one, question))) return false
  const { namespace } = question
  const bindings = await Promise.all([
    read.list(KINDS.clusterRoleBinding),
    namespace ? read.list({ ...KINDS.roleBinding, namespace }) : [],
  ])
  return isGranted(read, commit, bindings.flat(), question)
}

async function isGranted(
  read: Reader,
  commit: readonly KubeObject[],
  bindings: readonly Binding[],
  question: Question,
): Promise<boolean> {
  const verdicts = bindings
    .filter((binding) => bindsController(binding) && reaches(binding, question))
    .map(async (binding) => {
      const ref = roleOf(binding)
      const inCommit: Role | undefined = commit.find((object) => keyOf(object) === keyOf(ref))
      const role = inCommit ?? (await read.get<Role>(ref))
      // An operator may bring a role that is missing, and only the cluster fills in a new aggregated one.
      if (!role || inCommit?.aggregationRule) return true
      const parts = role.aggregationRule ? commit.filter(mayBeAggregated) : []
      return [role, ...parts].some((one) => grants(one, question))
    })
  return (await Promise.all(verdicts)).includes(true)
}

function bindsController({ subjects, metadata }: Binding): boolean {
  return (
    Array.isArray(subjects) &&
    subjects.some(({ kind, name = '', namespace = metadata.namespace }) => {
      if (kind === 'Group') return CONTROLLER_GROUPS.includes(name)
      return kind === 'User' ? name === CONTROLLER_USER : name === CONTROLLER.name && namespace === CONTROLLER.namespace
    })
  )
}

function reaches(binding: Binding, { namespace }: Question): boolean {
  return isKind(binding, KINDS.clusterRoleBinding) || binding.metadata.namespace === namespace
}

function roleOf({ roleRef, metadata: { namespace } }: Binding): Ref {
  const name = roleRef?.name ?? ''
  return roleRef?.kind === KINDS.role.kind ? { ...KINDS.role, namespace, name } : { ...KINDS.clusterRole, name }
}

function isRole(object: KubeObject): boolean {
  return isKind(object, KINDS.role) || isKind(object, KINDS.clusterRole)
}

function mayBeAggregated(object: KubeObject): boolean {
  return isKind(object, KINDS.clusterRole) && Object.keys(object.metadata.labels ?? {}).length > 0
}

function grants({ rules }: Role, question: Question): boolean {
  return Array.isArray(rules) && rules.some((rule) => allows(rule, question))
}
