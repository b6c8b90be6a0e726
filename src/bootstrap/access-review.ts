import type { V1SelfSubjectAccessReview, V1SelfSubjectRulesReview } from '@kubernetes/client-node'
import type { Problem } from '../core/problem.ts'
import { unlessForbidden } from '../kube/api-error.ts'
import type { KubeClient } from '../kube/client.ts'
import { KINDS } from '../kube/kinds.ts'
import { groupOf, type BuiltIn } from '../kube/objects.ts'
import { allows, type Question, type Rule } from '../kube/rbac.ts'
import type { Right } from '../run/feature.ts'
import type { Run } from '../run/run.ts'

type RulesReview = BuiltIn<V1SelfSubjectRulesReview>

export interface AccessReview {
  /** Each right that the run needs and lacks. */
  readonly problem?: Problem
  /** False if an audit lacks any of its rights on Secrets. It then reads none. */
  readonly readsSecrets: boolean
}

const READ = ['get', 'list']
const EVERYTHING = { verb: '*', group: '*', resource: '*' }
/** No namespace can have this name, so the rules that hold there are those that hold everywhere. */
const NO_NAMESPACE = 'cluster.wide'

/** Finds out which of `rights` the credential lacks. For an admin, that takes one question. */
export async function reviewAccess({ kube, policy }: Run, rights: readonly Right[]): Promise<AccessReview> {
  if (!policy.audits && (await isAllowed(kube, EVERYTHING))) return { readsSecrets: true }

  const denied = await deniedOf(kube, policy.audits ? rights.filter(({ verb }) => READ.includes(verb)) : rights)
  const isOptional = ({ group, resource }: Question): boolean =>
    policy.audits && group === '' && resource === KINDS.secret.plural
  const missing = denied.filter((question) => !isOptional(question))
  return {
    problem: missing.length > 0 ? missingRights(missing, policy.audits) : undefined,
    readsSecrets: !denied.some(isOptional),
  }
}

/** The cluster-wide rules answer most questions in one request. They may be incomplete, so the rest are asked. */
async function deniedOf(kube: KubeClient, rights: readonly Right[]): Promise<Question[]> {
  const rules = await clusterWideRules(kube)
  const isOpen = (question: Question): boolean => !rules.some((rule) => allows(rule, question))
  // A verb that is allowed on everything needs no discovery of the kinds.
  const open = rights.filter(({ verb }) => isOpen({ ...EVERYTHING, verb }))
  const all = (await Promise.all(open.map((right) => questionsFor(kube, right)))).flat().filter(isOpen)
  const questions = [...new Map(all.map((question) => [JSON.stringify(question), question])).values()]
  const answers = await Promise.all(questions.map((question) => isAllowed(kube, question)))
  return questions.filter((_, index) => !answers[index])
}

async function clusterWideRules(kube: KubeClient): Promise<Rule[]> {
  const { apiVersion, kind } = KINDS.rulesReview
  const review: RulesReview = { apiVersion, kind, metadata: { name: '' }, spec: { namespace: NO_NAMESPACE } }
  return (await kube.create(review).catch(unlessForbidden))?.status?.resourceRules ?? []
}

/** Returns none for a kind that the cluster does not serve yet. */
async function questionsFor(kube: KubeClient, { verb, kind, namespace, name }: Right): Promise<Question[]> {
  const resource = await kube.resourceOf(kind)
  if (!resource) return []
  const scope = resource.namespaced ? namespace : undefined
  return [{ verb, group: groupOf(resource), resource: resource.plural, namespace: scope, name }]
}

async function isAllowed(kube: KubeClient, resourceAttributes: Question): Promise<boolean> {
  const { apiVersion, kind } = KINDS.accessReview
  const review: BuiltIn<V1SelfSubjectAccessReview> = {
    apiVersion,
    kind,
    metadata: { name: '' },
    spec: { resourceAttributes },
  }
  return (await kube.create(review)).status?.allowed === true
}

function missingRights(denied: readonly Question[], readsOnly: boolean): Problem {
  const byResource = Map.groupBy(denied, ({ group, resource, namespace }) =>
    [group ? `${resource}.${group}` : resource, ...(namespace ? [namespace] : [])].join(' in '),
  )
  const lines = [...byResource].map(([resource, rights]) => `${rights.map(({ verb }) => verb).join(', ')} ${resource}`)
  return {
    code: 'RIGHTS_MISSING',
    object: 'the cluster credential',
    cause: `it may not: ${lines.join('; ')}`,
    fix: readsOnly
      ? "Grant it these read rights. The ClusterRole in the action's gitops/verify has all that the bundled overlays need."
      : 'Use a cluster-admin credential. Only mode verify works with less.',
  }
}
