import { runAction } from './invocation/action.ts'
import { runProcess } from './invocation/process.ts'

await runProcess(runAction)
