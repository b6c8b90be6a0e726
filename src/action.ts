import { printManifests } from './bootstrap/dry-run.ts'
import { bootstrap } from './bootstrap/sequence.ts'
import type { Session } from './bootstrap/session.ts'
import { Deadline } from './core/deadline.ts'
import { Failure, messageOf, type Problem } from './core/problem.ts'
import { emptyResult, type Attachments } from './core/result.ts'
import type { Log } from './core/run-context.ts'
import { ENGINES } from './engines/engines.ts'
import { loadOverlay } from './features/overlay/load.ts'
import { readReportSettings } from './inputs/report-settings.ts'
import { readSettings } from './inputs/settings.ts'
import { stepInputs } from './inputs/step-inputs.ts'
import { ActionsLog } from './report/actions-log.ts'
import { publish } from './report/publish.ts'
import { checkTempFolder, unusableTempFolder } from './report/step-files.ts'
import { policyOf } from './run/mode-policy.ts'
import { elapsedMs, phasesOf, statusAfter } from './run/phases.ts'

const DISK_FULL = ['ENOSPC', 'EDQUOT']
// Windows is not refused, because a workflow that needs no renderer and no ssh may work there.
const ON_WINDOWS = 'The action supports Linux and macOS runners. On Windows, git, ssh and the renderers may fail.'

/** Settings, steps, Result, report. Whatever happens in the steps, the report is made. */
export async function runAction(): Promise<void> {
  const result = { ...emptyResult(new Date()), mode: readReportSettings(stepInputs()).mode }
  const attachments: Attachments = {}
  const log = new ActionsLog(result.warnings, result.notices)
  const cancellation = new AbortController()
  // The runner sends SIGINT, SIGTERM 7.5 s later, and then kills.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => cancellation.abort())
  const crash = new Promise<never>((_, reject) => process.on('uncaughtException', reject))

  try {
    await Promise.race([perform({ log, result, attachments }, cancellation.signal), crash])
    result.status = 'succeeded'
  } catch (error) {
    result.status = statusAfter(error)
    result.problems.push(...problemsOf(error, log))
  }
  result.durationMs = elapsedMs(result)
  await publish(result, attachments, readReportSettings(stepInputs()), log)
}

async function perform(
  records: Pick<Session, 'log' | 'result' | 'attachments'>,
  cancellation: AbortSignal,
): Promise<void> {
  const { log, result } = records
  const phase = phasesOf(result, log)
  const session = await phase('Inputs', async (): Promise<Session> => {
    const settings = readSettings(stepInputs(), log)
    if (process.env.RUNNER_OS === 'Windows') log.warning(ON_WINDOWS)
    // A dry run needs that folder only for its reports, and can do without them.
    if (!settings.dryRun) checkTempFolder()
    const deadline = new Deadline(settings.timeoutMs, cancellation)
    const engine = ENGINES[settings.engine]
    result.engine = settings.engine
    result.cluster.name = settings.cluster.name
    result.cluster.apiUrl = settings.cluster.apiUrl
    const overlay = await loadOverlay({ settings, engine, deadline, log })
    result.overlay = overlay.name
    return { ...records, settings, policy: policyOf(settings), deadline, phase, engine, overlay }
  })
  await (session.settings.dryRun ? phase('Manifests', () => Promise.try(printManifests, session)) : bootstrap(session))
}

function problemsOf(error: unknown, log: Log): readonly Problem[] {
  const stack = (error instanceof Error && error.stack) || messageOf(error)
  if (error instanceof Failure) {
    log.debug(stack)
    // A timeout beside a named failure is mostly its effect.
    return error.problems.toSorted((a, b) => Number(a.code === 'TIMEOUT') - Number(b.code === 'TIMEOUT'))
  }
  // The steps write no file outside that folder.
  if (DISK_FULL.includes((error as NodeJS.ErrnoException | undefined)?.code ?? ''))
    return unusableTempFolder(error).problems
  log.info(stack)
  const fix = 'This is a bug in the action. Please report it with the stack trace from the log. Running again is safe.'
  return [{ code: 'INTERNAL', object: 'the action', cause: messageOf(error), fix }]
}
