import { parseDocument } from 'yaml'
import type { Problem } from '../../../core/problem.ts'
import type { ConfigMap } from '../../../kube/kinds.ts'
import { describe } from '../../../kube/objects.ts'
import { INSTANCE, type Rbac } from '../instance.ts'

/** The data of `argocd-rbac-cm`, which is all that the server knows about access. */
export type Policy = Readonly<Record<string, string>>

export interface Rule {
  /** The key of the ConfigMap that holds it. */
  readonly key: string
  readonly line: string
  /** Empty if the line is not valid CSV. */
  readonly fields: readonly string[]
}

const FIELD_COUNTS = new Map([
  ['g', 3],
  ['p', 6],
])
const CSV_FIELD = /,\s*(?:"((?:[^"]|"")*)"|([^",]*))(?=,|$)/gy

/** The policy once the operator has copied `rbac` into the ConfigMap. A field that `rbac` lacks keeps its value. */
export function policyAfter(rbac: Rbac | undefined, configMap?: ConfigMap): Policy {
  const { policy, defaultPolicy, scopes } = rbac ?? {}
  return {
    ...configMap?.data,
    ...(policy !== undefined && { 'policy.csv': policy }),
    ...(defaultPolicy !== undefined && { 'policy.default': defaultPolicy }),
    ...(scopes !== undefined && { scopes }),
  }
}

export function rulesOf(policy: Policy): Rule[] {
  return Object.entries(policy)
    .filter(([key]) => key.startsWith('policy.') && key.endsWith('.csv'))
    .flatMap(([key, text]) => text.split('\n').map((line) => ({ key, line: line.trim() })))
    .filter(({ line }) => line !== '' && !line.startsWith('#'))
    .map((rule) => ({ ...rule, fields: fieldsOf(rule.line) }))
}

/** What the server cannot load. It exits on that when it starts, and whenever its sign-in settings change. */
export function policyProblem(policy: Policy): Problem | undefined {
  const code = 'ARGOCD_POLICY_INVALID'
  const object = describe(INSTANCE.policy)
  const placeOf = (field: string): string =>
    `in spec.rbac.${field} of ${describe(INSTANCE.argoCd)}, or in git if that holds it`

  const rule = rulesOf(policy).find(({ fields }) => fields.length !== FIELD_COUNTS.get(fields[0] ?? ''))
  if (rule) {
    const place = rule.key === 'policy.csv' ? placeOf('policy') : 'in that ConfigMap'
    return {
      code,
      object,
      cause: `Argo CD refuses every call and cannot restart, because ${rule.key} has a malformed rule: ${rule.line}`,
      fix: `Correct the rule ${place}. A rule is "p, subject, resource, action, object, effect" or "g, subject, role".`,
    }
  }
  if (parseList(policy.scopes)) return undefined
  const cause = `Argo CD ignores changes of its policy and cannot restart, because scopes is not a list: ${policy.scopes}`
  return { code, object, cause, fix: `Give a list such as "[groups]" ${placeOf('scopes')}.` }
}

/** Reads a YAML list of names, as Argo CD does. Returns undefined for anything else. */
export function parseList(text = ''): string[] | undefined {
  const document = parseDocument(text)
  const value: unknown = document.errors.length === 0 && (document.toJS() ?? [])
  return Array.isArray(value) && value.every((item) => item === null || typeof item !== 'object')
    ? value.map(String)
    : undefined
}

/** Quotes a field that holds a comma, as a distinguished name does. */
export function csvField(text: string): string {
  return /[",]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text
}

/** Splits a line as Go's CSV reader does for Argo CD: spaces count except at the start of a field. */
function fieldsOf(line: string): string[] {
  const text = `,${line}`
  const matches = [...text.matchAll(CSV_FIELD)]
  if (matches.map(([whole]) => whole).join('') !== text) return []
  return matches.map(([, quoted, plain = '']) => quoted?.replaceAll('""', '"') ?? plain)
}
