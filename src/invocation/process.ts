import { setFlagsFromString } from 'node:v8'

/** Runs the program, and ends the process. */
export async function runProcess(program: () => Promise<void>): Promise<void> {
  // While it parses long lists, V8 would grow its space for new objects to 64 MiB, most of it garbage.
  // A runner passes no flags to Node, so this one is set here.
  setFlagsFromString('--semi-space-growth-factor=1')

  // A log that nobody reads any more is no reason to stop between two writes. The outputs and the exit code still count.
  const streams = [process.stdout, process.stderr]
  for (const stream of streams) stream.on('error', () => undefined)

  await program()
  await Promise.all(streams.map((stream) => new Promise((flushed) => stream.write('', flushed))))
  // Open connections and abandoned child processes must not hold up the job.
  process.exit()
}

/** From this call on, a request to stop aborts the signal, and no longer ends the process at once. */
export function cancellationSignal(): AbortSignal {
  const cancellation = new AbortController()
  // The runner sends SIGINT, SIGTERM 7.5 s later, and then kills.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => cancellation.abort())
  return cancellation.signal
}
