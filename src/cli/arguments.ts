import { parseArgs, type ParseArgsOptionsConfig } from 'node:util'
import { messageOf } from '../core/problem.ts'
import { intendedInput } from '../inputs/unknown-inputs.ts'
import { hasPassword } from '../parsing/credentials.ts'
import { FLAGS, SECRETS, variableOf } from './flags.ts'

export const VERBS = {
  plan: 'Show what an apply would change. It writes nothing.',
  apply: 'Bootstrap the cluster. At a terminal it shows the plan and asks first.',
  verify: 'Fail unless the cluster is healthy and without drift. It needs only read rights.',
  'dry-run': 'Print the manifests. It needs no cluster and no credentials.',
}

export const SWITCHES = {
  yes: 'Apply without asking.',
  json: 'Print the result file on standard output.',
  verbose: 'Log every request and every state of a wait.',
  version: 'Print the version.',
  help: 'Print this help.',
}

export type Verb = keyof typeof VERBS

/** The command cannot be understood. Its message quotes no value, since that may be a secret. */
export class BadUsage extends Error {}

export interface Arguments {
  readonly verb?: Verb
  readonly switches: ReadonlySet<string>
  /** The text of each flag that was given. One that is repeated has a line for each value. */
  readonly flags: ReadonlyMap<string, string>
}

const OPTIONS: ParseArgsOptionsConfig = {
  ...Object.fromEntries(Object.keys(SWITCHES).map((name) => [name, { type: 'boolean' }])),
  ...Object.fromEntries(
    FLAGS.map(({ name, takes }) => [
      name,
      takes === 'nothing' ? { type: 'boolean' } : { type: 'string', multiple: true },
    ]),
  ),
  yes: { type: 'boolean', short: 'y' },
}

export function parseArguments(args: readonly string[]): Arguments {
  // Whatever else a call for help holds, nothing is run.
  if (args.includes('--help') || args.includes('-h') || args[0] === 'help')
    return { switches: new Set(['help']), flags: new Map() }
  refuseUnknownFlags(args)
  const { values, positionals } = parseStrictly(args)
  const [verb, ...rest] = positionals
  if (verb !== undefined && (!isVerb(verb) || rest.length > 0)) {
    throw new BadUsage(`Give one verb, and otherwise only flags. The verbs are: ${Object.keys(VERBS).join(', ')}.`)
  }

  const flags = new Map(FLAGS.flatMap(({ name }) => (name in values ? [[name, [values[name]].flat().join('\n')]] : [])))
  // An empty input counts as not given, so a shell variable that is not set would choose another cluster or source.
  const empty = FLAGS.find(({ name }) => flags.get(name)?.trim() === '')
  if (empty) throw new BadUsage(`--${empty.name} is empty. Give it a value, or leave it out.`)
  if (hasPassword(flags.get('api-proxy-url') ?? '')) {
    throw new BadUsage(`--api-proxy-url holds a password. Set ${variableOf('api-proxy-url')} instead.`)
  }
  return { verb, flags, switches: new Set(Object.keys(SWITCHES).filter((name) => values[name] === true)) }
}

function parseStrictly(args: readonly string[]): ReturnType<typeof parseArgs> {
  try {
    return parseArgs({ args: [...args], options: OPTIONS, allowPositionals: true, allowNegative: true })
  } catch (error) {
    throw new BadUsage(messageOf(error))
  }
}

function refuseUnknownFlags(args: readonly string[]): void {
  const names = args.flatMap((argument) => /^--(?:no-)?([a-z][\w-]*)(?:=|$)/i.exec(argument)?.[1] ?? [])
  const unknown = names.find((name) => !Object.hasOwn(OPTIONS, name))
  if (unknown === undefined) return
  const secret = SECRETS.find((input) => input === unknown)
  if (secret) {
    throw new BadUsage(
      `There is no flag --${secret}, because it may hold a secret. Give --${secret}-path with a file, or set ${variableOf(secret)}.`,
    )
  }
  if (unknown === 'mode' || isVerb(unknown))
    throw new BadUsage(`There is no flag --${unknown}. Give the mode as the verb.`)
  const meant = intendedInput(unknown)
  const flag = FLAGS.find(({ name, input }) => input === meant || name === `${meant}-path`)
  throw new BadUsage(`There is no flag --${unknown}.${flag ? ` Did you mean --${flag.name}?` : ''}`)
}

function isVerb(word: string): word is Verb {
  return Object.hasOwn(VERBS, word)
}
