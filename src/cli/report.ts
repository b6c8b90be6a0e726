import { messageOf } from '../core/problem.ts'
import type { Outcome } from '../invocation/invoke.ts'
import { logProblems } from '../report/problem-log.ts'
import type { RedactingLog } from '../report/redacting-log.ts'
import { redactedJson } from '../report/redaction.ts'
import { writeStepFile } from '../report/step-files.ts'
import { logSyncPlan } from '../report/sync-plan.ts'
import { verdictLine } from '../report/verdict-line.ts'

/** Ends the log of a run with its plan, its problems and its verdict. */
export async function logOutcome(
  { result, attachments }: Outcome,
  log: RedactingLog,
  manualUrl: string,
): Promise<void> {
  if (result.syncPlan) await logSyncPlan(result.syncPlan, log)
  logProblems(result.problems, log, manualUrl)
  if (attachments.diagnostics !== undefined) saveDiagnostics(attachments.diagnostics, log)
  const { title, detail } = verdictLine(result)
  log.info(`\n${title}. ${detail}`)
  if (result.consoleUrl) log.info(`Console: ${result.consoleUrl}`)
  if (result.argocdUrl) log.info(`Argo CD: ${result.argocdUrl}`)
}

function saveDiagnostics(diagnostics: unknown, log: RedactingLog): void {
  try {
    log.info(
      `Diagnostics: ${writeStepFile(
        'diagnostics.json',
        redactedJson(diagnostics, (text) => log.redact(text)),
      )}`,
    )
  } catch (error) {
    log.warning(`Could not write the diagnostics file: ${messageOf(error)}`)
  }
}
