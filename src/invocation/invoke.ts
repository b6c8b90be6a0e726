import { printManifests } from '../bootstrap/dry-run.ts'
import { bootstrap } from '../bootstrap/sequence.ts'
import type { Session } from '../bootstrap/session.ts'
import { Deadline } from '../core/deadline.ts'
import { Failure, messageOf, type Problem } from '../core/problem.ts'
import { emptyResult, type Attachments, type Result } from '../core/result.ts'
import type { Log } from '../core/run-context.ts'
import type { RunnerFacts } from '../core/settings.ts'
import { ENGINES } from '../engines/engines.ts'
import { loadOverlay } from '../features/overlay/load.ts'
import type { Inputs } from '../inputs/reader.ts'
import { readReportSettings } from '../inputs/report-settings.ts'
import { readSettings } from '../inputs/settings.ts'
import type { RedactingLog } from '../report/redacting-log.ts'
import { checkTempFolder, unusableTempFolder } from '../report/step-files.ts'
import { policyOf } from '../run/mode-policy.ts'
import { elapsedMs, phasesOf, statusAfter } from '../run/phases.ts'

const DISK_FULL = ['ENOSPC', 'EDQUOT']
// Windows is not refused, because a workflow that needs no renderer and no ssh may work there.
const ON_WINDOWS = 'The action supports Linux and macOS runners. On Windows, git, ssh and the renderers may fail.'

/** What the action and the command line each bring to a run. */
export interface Invocation extends Pick<Session, 'kept'> {
  readonly log: RedactingLog
  readonly readRunnerFacts: () => RunnerFacts
  readonly cancellation: AbortSignal
}

export interface Outcome {
  readonly result: Result
  readonly attachments: Attachments
}

/** Settings, steps, Result. It never throws: whatever happens in the steps, there is a Result to report. */
export async function invoke(inputs: Inputs, invocation: Invocation): Promise<Outcome> {
  const result = { ...emptyResult(new Date()), mode: readReportSettings(inputs).mode }
  const outcome = { result, attachments: {} }
  invocation.log.recordIn(result)
  const crash = new Promise<never>((_, reject) => process.on('uncaughtException', reject))

  try {
    await Promise.race([perform(inputs, invocation, outcome), crash])
    result.status = 'succeeded'
  } catch (error) {
    result.status = statusAfter(error)
    result.problems.push(...problemsOf(error, invocation.log))
  }
  result.durationMs = elapsedMs(result)
  return outcome
}

async function perform(inputs: Inputs, invocation: Invocation, { result, attachments }: Outcome): Promise<void> {
  const { log, readRunnerFacts, cancellation, kept } = invocation
  const phase = phasesOf(result, log)
  const session = await phase('Inputs', async (): Promise<Session> => {
    const settings = readSettings(inputs, readRunnerFacts(), log)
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
    return { log, result, attachments, kept, settings, policy: policyOf(settings), deadline, phase, engine, overlay }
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
