import type { Problem } from '../../core/problem.ts'
import { describe, type KubeObject } from '../../kube/objects.ts'
import { isHealthIgnored } from '../../run/ignore-health.ts'
import type { Run } from '../../run/run.ts'
import type { Subscription } from './olm/subscription.ts'

/** Whether `ignore-health` or its annotation names the operator. */
export function isNamedAsIgnored(run: Run, subscription: Subscription): boolean {
  return canBeIgnored(run, subscription) && isHealthIgnored(run.settings, subscription.metadata, subscription.spec.name)
}

/** Nothing is synced without the engine's operator. */
export function canBeIgnored({ engine }: Run, { spec }: Subscription): boolean {
  return spec.name !== engine.operatorPackage
}

/** Preflight and the wait word a problem alike, so that the log shows it once. */
export function ignoredWarning(subscription: KubeObject, trouble: Problem | string): string {
  const start = `${describe(subscription)} is not ready, and its health is ignored`
  if (typeof trouble === 'string') return `${start}: ${trouble}.`
  const subject = trouble.object === describe(subscription) ? '' : `${trouble.object}: `
  return `${start}: ${subject}${trouble.cause}. ${trouble.fix}`
}
