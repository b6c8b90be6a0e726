import { readReportSettings } from '../inputs/report-settings.ts'
import { readRunnerFacts } from '../inputs/runner.ts'
import { stepInputs } from '../inputs/step-inputs.ts'
import { ActionsLog } from '../report/actions-log.ts'
import { publish } from '../report/publish.ts'
import { invoke } from './invoke.ts'

const NO_ARGUMENTS =
  'This is the entry point of the GitHub Action, which takes no arguments. Nothing was done.\n' +
  'From a terminal, use the command line: aro-gitops-bootstrap --help\n'

/** Runs as a step of a workflow. */
export async function runAction(cancellation: AbortSignal): Promise<void> {
  // Someone who passes --dry-run must not get an apply.
  if (process.argv.length > 2) {
    process.stderr.write(NO_ARGUMENTS)
    process.exitCode = 2
    return
  }
  const [inputs, log] = [stepInputs(), new ActionsLog()]
  const { result, attachments } = await invoke(inputs, { log, readRunnerFacts, cancellation, kept: {} })
  await publish(result, attachments, readReportSettings(inputs), log)
}
