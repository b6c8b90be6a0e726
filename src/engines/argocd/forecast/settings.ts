import { parse } from 'yaml'
import { isMapping } from '../../../core/json.ts'
import { groupOf, type Kind } from '../../../kube/objects.ts'
import { matchesGlob } from '../glob.ts'
import type { IgnoreRule } from './ignored-fields.ts'

const IGNORE_PREFIX = 'resource.customizations.ignoreDifferences.'

/** What `argocd-cm` says about how every Application is synced. */
export interface SyncSettings {
  readonly ignoreRules: readonly IgnoreRule[]
  /** The label that Argo CD sets on what it applies, if it tracks by one. */
  readonly trackingLabel?: string
  /** Whether a sync runs as a ServiceAccount that its AppProject names. */
  readonly impersonates: boolean
  excludes(kind: Kind): boolean
}

export function syncSettingsOf(data: Readonly<Record<string, string>> = {}): SyncSettings {
  const exclusions = itemsOf(valueOf(data['resource.exclusions']))
  const inclusions = itemsOf(valueOf(data['resource.inclusions']))
  const tracksByLabel = data['application.resourceTrackingMethod']?.includes('label')
  return {
    ignoreRules: Object.entries(data).flatMap(([key, text]) => ignoreRuleOf(key, text) ?? []),
    trackingLabel: tracksByLabel ? data['application.instanceLabelKey'] || 'app.kubernetes.io/instance' : undefined,
    impersonates: data['application.sync.impersonation.enabled'] === 'true',
    excludes: (kind) => covers(exclusions, kind) || (inclusions.length > 0 && !covers(inclusions, kind)),
  }
}

function covers(filters: readonly unknown[], kind: Kind): boolean {
  const has = (value: string, patterns: readonly string[]): boolean =>
    patterns.length === 0 || patterns.some((pattern) => matchesGlob(value, pattern))
  return filters.some((one) => has(groupOf(kind), namesIn(one, 'apiGroups')) && has(kind.kind, namesIn(one, 'kinds')))
}

/** The key ends in `all`, in `group_Kind`, or in a kind of the core group. */
function ignoreRuleOf(key: string, text: string): IgnoreRule | undefined {
  if (!key.startsWith(IGNORE_PREFIX)) return undefined
  const scope = key.slice(IGNORE_PREFIX.length)
  const [kind, group] = scope === 'all' ? ['*', '*'] : scope.split('_').reverse()
  const rule = valueOf(text)
  return {
    group,
    kind,
    jsonPointers: namesIn(rule, 'jsonPointers'),
    jqPathExpressions: namesIn(rule, 'jqPathExpressions'),
    managedFieldsManagers: namesIn(rule, 'managedFieldsManagers'),
  }
}

/** A setting that Argo CD cannot read either is left to the check of its health. */
function valueOf(text = ''): unknown {
  try {
    return parse(text, { logLevel: 'error' })
  } catch {
    return undefined
  }
}

function namesIn(value: unknown, field: string): string[] {
  return itemsOf(isMapping(value) ? value[field] : []).map(String)
}

function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : []
}
