import { runAction } from './invocation/action.ts'
import { cancellationSignal, runProcess } from './invocation/process.ts'

await runProcess(() => runAction(cancellationSignal()))
