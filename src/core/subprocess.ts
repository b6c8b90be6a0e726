import { spawn } from 'node:child_process'
import { once } from 'node:events'
import type { Readable } from 'node:stream'

const MOST_OUTPUT_MIB = 64
/** The action's inputs and the runner's tokens, which no program that reads a repository needs. */
const PRIVATE_VARIABLE = /^(INPUT|ACTIONS)_/

export interface ProcessOptions {
  readonly cwd: string
  readonly env: NodeJS.ProcessEnv
  /** Kills the program and every process that it started. */
  readonly signal: AbortSignal
}

export interface ProcessOutput {
  readonly code: number | null
  readonly stdout: string
  readonly stderr: string
}

export function publicEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !PRIVATE_VARIABLE.test(name)))
}

/** Runs a program to its end. It throws if the program does not start, is killed, or prints too much. */
export async function runProgram(program: string, args: string[], options: ProcessOptions): Promise<ProcessOutput> {
  const { cwd, env, signal } = options
  signal.throwIfAborted()
  // The program gets its own process group, so that killing it also kills git, ssh or an HTTPS helper below it.
  const child = spawn(program, args, { cwd, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] })
  const kill = (): void => {
    try {
      if (child.pid) process.kill(-child.pid, 'SIGKILL')
    } catch {
      // The process group has already ended.
    }
    child.stdout.destroy()
    child.stderr.destroy()
  }
  signal.addEventListener('abort', kill)
  try {
    const [stdout, stderr] = await Promise.all([textOf(child.stdout), textOf(child.stderr), once(child, 'close')])
    return { code: child.exitCode, stdout, stderr }
  } catch (error) {
    kill()
    throw error
  } finally {
    signal.removeEventListener('abort', kill)
  }
}

async function textOf(stream: Readable): Promise<string> {
  let text = ''
  for await (const chunk of stream.setEncoding('utf8')) {
    text += String(chunk)
    if (text.length > MOST_OUTPUT_MIB * 2 ** 20) throw new Error(`it printed more than ${MOST_OUTPUT_MIB} MiB`)
  }
  return text
}
