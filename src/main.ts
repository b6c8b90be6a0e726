import { setFlagsFromString } from 'node:v8'
import { runAction } from './action.ts'

// While it parses long lists, V8 would grow its space for new objects to 64 MiB, most of it garbage.
// A runner passes no flags to Node, so this one is set here.
setFlagsFromString('--semi-space-growth-factor=1')

// A log that nobody reads any more is no reason to stop between two writes. The outputs and the exit code still count.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined)

await runAction()
// Open connections and abandoned child processes must not hold up the job.
process.stdout.write('', () => process.exit())
