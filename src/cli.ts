import { runCommand } from './cli/command.ts'
import { runProcess } from './invocation/process.ts'

await runProcess(runCommand)
