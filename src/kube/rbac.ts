import type { V1PolicyRule, V1ResourceAttributes } from '@kubernetes/client-node'

/** What an access review asks. */
export type Question = Pick<V1ResourceAttributes, 'verb' | 'group' | 'resource' | 'namespace' | 'name'>
export type Rule = Partial<Pick<V1PolicyRule, 'verbs' | 'apiGroups' | 'resources' | 'resourceNames'>>

export function allows({ verbs, apiGroups, resources, resourceNames }: Rule, question: Question): boolean {
  const has = (list: readonly string[] | undefined, value = ''): boolean =>
    list?.includes('*') === true || list?.includes(value) === true
  const isNamed = !resourceNames?.length || resourceNames.some((name) => name === question.name)
  return has(verbs, question.verb) && has(apiGroups, question.group) && has(resources, question.resource) && isNamed
}
