import { stringify } from 'yaml'
import type { Problem } from '../../../core/problem.ts'
import { sameFor } from '../../../features/coming-sync/findings.ts'
import { KINDS } from '../../../kube/kinds.ts'
import { describe, groupOf } from '../../../kube/objects.ts'
import { CONTROLLER } from './controller.ts'
import type { Denial } from './denials.ts'

/** One problem for the denials of one kind in one namespace, with the role that mends them. */
export function forbiddenProblem(first: Denial, others: readonly Denial[]): Problem {
  const { verb, group = '', resource = '', namespace } = first.question
  const kind = group ? `${resource}.${group}` : resource
  const all = [first, ...others]
  const deletes = all.some(({ target }) => target.sync.prunes || target.treatment === 'hook')
  const verbs = new Set([
    'create',
    'patch',
    ...all.map(({ question }) => question.verb),
    ...(deletes ? ['delete'] : []),
  ])

  const [role, binding] = namespace ? [KINDS.role, KINDS.roleBinding] : [KINDS.clusterRole, KINDS.clusterRoleBinding]
  const metadata = { name: `argocd-writes-${kind}`, namespace }
  const { apiVersion } = role
  const rules = [{ apiGroups: [group], resources: [resource], verbs: [...verbs] }]
  const roleRef = { apiGroup: groupOf(role), kind: role.kind, name: metadata.name }
  const documents = [
    { apiVersion, kind: role.kind, metadata, rules },
    { apiVersion, kind: binding.kind, metadata, roleRef, subjects: [CONTROLLER] },
  ]
  const same = sameFor(others.map(({ target }) => target))
  return {
    code: 'SYNC_FORBIDDEN',
    object: describe(first.target.manifest),
    cause: `Argo CD's application controller may not ${verb} ${kind}${namespace ? ` in ${namespace}` : ''}${same}`,
    fix: `Commit this beside it:\n${documents.map(unindented).join('\n---\n')}`,
  }
}

/** YAML that needs no indentation, which a job summary would lose. */
function unindented(document: object): string {
  const flow = (value: unknown): string =>
    stringify(value, { collectionStyle: 'flow', lineWidth: 0, compat: 'yaml-1.1' })
  return Object.entries(document)
    .map(
      ([key, value]) =>
        `${key}: ${flow(value)
          .trim()
          .replace(/\s*\n\s*/g, ' ')}`,
    )
    .join('\n')
}
