import { Cron } from 'croner'
import type { Problem } from '../../core/problem.ts'
import { describe, type KubeObject } from '../../kube/objects.ts'
import { parseGoDuration } from '../../parsing/go-duration.ts'
import type { Application } from './application.ts'
import { matchesGlob } from './glob.ts'

interface SyncWindow {
  kind?: string
  schedule?: string
  duration?: string
  timeZone?: string
  applications?: string[]
  clusters?: string[]
  namespaces?: string[]
  andOperator?: boolean
}

export interface AppProject extends KubeObject {
  spec?: { syncWindows?: SyncWindow[] }
}

/** Why the projects' sync windows keep Argo CD from syncing the Application at `now`, if they do. */
export function windowProblem(
  application: Application,
  projects: readonly AppProject[],
  now: Date,
): Problem | undefined {
  const windows = projects
    .flatMap((project) => (project.spec?.syncWindows ?? []).map((window) => ({ ...window, project })))
    .filter((window) => appliesTo(window, application))
  const barrier = ({ project }: { project: AppProject }, reason: string): Problem => ({
    code: 'SYNC_DISABLED',
    object: describe(application),
    cause: `it needs a sync, but ${describe(project)} has ${reason}`,
    fix: 'Run again when the sync windows allow it, or change spec.syncWindows of that project.',
  })

  const invalid = windows.find((window) => isOpen(window, now) === undefined)
  if (invalid)
    return barrier(invalid, `a sync window that cannot be read, which bars every sync (${scheduleOf(invalid)})`)
  const deny = windows.find((window) => window.kind === 'deny' && isOpen(window, now))
  if (deny) return barrier(deny, `a deny window that is in force now (${scheduleOf(deny)})`)
  const allows = windows.filter(({ kind }) => kind === 'allow')
  if (!allows[0] || allows.some((window) => isOpen(window, now))) return undefined
  return barrier(allows[0], `no allow window that is open now (${allows.map(scheduleOf).join('; ')})`)
}

function appliesTo(window: SyncWindow, { metadata, spec }: Application): boolean {
  const { name, server, namespace = '' } = spec?.destination ?? {}
  const selectors = [
    { patterns: window.applications, values: [metadata.name] },
    { patterns: window.clusters, values: [name, server].filter((value) => value !== undefined) },
    { patterns: window.namespaces, values: [namespace] },
  ]
  const matches = selectors.flatMap(({ patterns = [], values }) =>
    patterns.length > 0 ? [patterns.some((pattern) => values.some((value) => matchesGlob(value, pattern)))] : [],
  )
  return matches.includes(true) && !(window.andOperator && matches.includes(false))
}

/** A window is open if it has started within its duration. Returns undefined for one that cannot be parsed. */
function isOpen({ schedule = '', duration, timeZone }: SyncWindow, now: Date): boolean | undefined {
  const durationMs = parseGoDuration(duration)
  if (durationMs === undefined) return undefined
  try {
    const cron = new Cron(schedule, { timezone: timeZone || 'UTC', mode: '5-part', sloppyRanges: true })
    const start = cron.nextRun(new Date(now.getTime() - durationMs))
    return start !== null && start <= now
  } catch {
    return undefined
  }
}

function scheduleOf({ schedule, duration, timeZone }: SyncWindow): string {
  return `from "${schedule}" ${timeZone || 'UTC'} for ${duration}`
}
