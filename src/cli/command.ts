import type { Result } from '../core/result.ts'
import { invoke, type Outcome } from '../invocation/invoke.ts'
import { cancellationSignal } from '../invocation/process.ts'
import { resultJson } from '../report/result-file.ts'
import { BadUsage, parseArguments, type Arguments, type Verb } from './arguments.ts'
import { confirmApply, isAtTerminal } from './confirmation.ts'
import { helpText } from './help.ts'
import { commandInputs } from './inputs.ts'
import { readInstallation, type Installation } from './installation.ts'
import { logOutcome } from './report.ts'
import { TerminalLog } from './terminal-log.ts'

const EXIT = { success: 0, failure: 1, badUsage: 2 }

/** Runs as a command. Progress goes to standard error, so that standard output holds only what was asked for. */
export async function runCommand(): Promise<void> {
  // A command's paths start at its working directory, also in a workflow's job.
  delete process.env.GITHUB_WORKSPACE
  try {
    process.exitCode = await dispatch(parseArguments(process.argv.slice(2)), readInstallation())
  } catch (error) {
    if (!(error instanceof BadUsage)) throw error
    process.stderr.write(`${error.message}\nFor help: aro-gitops-bootstrap --help\n`)
    process.exitCode = EXIT.badUsage
  }
}

async function dispatch(args: Arguments, installation: Installation): Promise<number> {
  const { verb, switches } = args
  if (switches.has('version')) {
    process.stdout.write(`${installation.version}\n`)
    return EXIT.success
  }
  if (verb) return runVerb(verb, args, installation)
  process.stdout.write(helpText(installation))
  // A script whose verb is an empty variable must not pass.
  return switches.has('help') ? EXIT.success : EXIT.badUsage
}

async function runVerb(verb: Verb, args: Arguments, installation: Installation): Promise<number> {
  const { switches } = args
  const asksFirst = verb === 'apply' && !switches.has('yes') && isAtTerminal()
  const inputs = commandInputs(args)
  // Reading a pipe blocks, so until here a signal has to end the process by itself.
  const cancellation = cancellationSignal()
  const log = new TerminalLog(process.stderr, switches.has('verbose'))
  const invocation = { log, cancellation, readRunnerFacts: () => installation.runner, kept: {} }
  const run = async (mode: Verb): Promise<Outcome> => {
    const modeInput = mode === 'dry-run' ? (['dry-run', 'true'] as const) : (['mode', mode] as const)
    const outcome = await invoke(new Map([...inputs, modeInput]), invocation)
    await logOutcome(outcome, log, installation.manualUrl)
    return outcome
  }

  let outcome = await run(asksFirst ? 'plan' : verb)
  if (asksFirst && outcome.result.status === 'succeeded') {
    if (await confirmApply(outcome.result, log, cancellation)) {
      outcome = await run('apply')
    } else {
      outcome.result.status = 'cancelled'
      log.info('\nNot applied. Nothing was changed.')
    }
  }

  const { result, attachments } = outcome
  const output = switches.has('json')
    ? resultJson(result, log)
    : attachments.manifests?.((text) => log.withoutSecrets(text))
  return output && !(await print(output)) ? EXIT.failure : exitCodeOf(result)
}

/** Returns false if the text was lost, as on a full disk. A reader such as `head` may stop early. */
async function print(text: string): Promise<boolean> {
  const error = await new Promise<NodeJS.ErrnoException | null | undefined>((done) => process.stdout.write(text, done))
  if (!error || error.code === 'EPIPE') return true
  process.stderr.write(`Could not write to standard output: ${error.message}\n`)
  return false
}

/** A flag with a bad value is bad usage too. Those problems are found in the first phase, before any request. */
function exitCodeOf({ status, phases, problems }: Result): number {
  if (status === 'succeeded') return EXIT.success
  const isOfFlags = phases.length === 1 && problems.some(({ object }) => object.startsWith('input '))
  return isOfFlags ? EXIT.badUsage : EXIT.failure
}
