import { readFileSync, statSync } from 'node:fs'
import type { Inputs } from '../inputs/reader.ts'
import { intendedInput } from '../inputs/unknown-inputs.ts'
import { attempt, BadValue } from '../parsing/bad-value.ts'
import { readTextFile, resolvePath } from '../parsing/text.ts'
import { BadUsage, type Arguments } from './arguments.ts'
import { COMMAND_INPUTS, FLAGS, hasPathInput, SECRETS, VARIABLE_PREFIX, variableOf } from './flags.ts'

/** Gathers the action's inputs from the environment, and then from the flags, which beat it. */
export function commandInputs({ flags }: Arguments): Inputs {
  refuseUnknownVariables()
  const inputs = new Map<string, string>(COMMAND_INPUTS.map((input) => [input, takeVariable(input)]))
  for (const { name, input, takes } of FLAGS) {
    const text = flags.get(name) ?? (takes === 'a secret file' ? takeVariable(name) || undefined : undefined)
    if (text !== undefined) inputs.set(input, takes === 'a secret file' ? readFile(name, text) : text)
  }

  for (const input of SECRETS.filter(hasPathInput)) {
    const flag = `${input}-path`
    const path = flags.get(flag)
    if (!path) continue
    if (/^\{|\n/.test(path)) throw new BadUsage(`--${flag} takes a path. Give the text itself in ${variableOf(input)}.`)
    // A pipe can be read only once, and a confirmed apply reads its inputs twice.
    inputs.set(input, isPipe(path) ? readFile(flag, path) : '')
    if (isPipe(path)) inputs.delete(flag)
  }
  return inputs
}

/** Someone who sets ARO_GITOPS_DRY_RUN must not get an apply. */
function refuseUnknownVariables(): void {
  const known = [...COMMAND_INPUTS, ...FLAGS.map(({ name }) => name)].map(variableOf)
  const unknown = Object.keys(process.env).find(
    (name) => name.startsWith(VARIABLE_PREFIX) && process.env[name] && !known.includes(name),
  )
  if (!unknown) return
  const meant = intendedInput(unknown.slice(VARIABLE_PREFIX.length).toLowerCase())
  const hint = meant && COMMAND_INPUTS.includes(meant) ? `Did you mean ${variableOf(meant)}?` : 'Unset it.'
  throw new BadUsage(`${unknown} is set, but there is no such flag. ${hint}`)
}

/** The variable is removed, so that git, kustomize and a kubeconfig's plugin do not inherit a secret. */
function takeVariable(name: string): string {
  const text = process.env[variableOf(name)] ?? ''
  Reflect.deleteProperty(process.env, variableOf(name))
  return text
}

function readFile(flag: string, path: string): string {
  const text = isPipe(path) ? readFileSync(path, 'utf8') : attempt(() => readTextFile(resolvePath(path)))
  if (text instanceof BadValue) throw new BadUsage(`--${flag}: ${text.message}.`)
  // An empty input counts as not given, so a command that failed to print its secret would go unnoticed.
  if (!text.trim()) throw new BadUsage(`--${flag}: the file is empty.`)
  return text
}

/** A shell passes `<(terraform output -json)` as a pipe. */
function isPipe(path: string): boolean {
  try {
    return statSync(path).isFIFO()
  } catch {
    // The error would quote the path, which may be a secret that was given in its place.
    return false
  }
}
