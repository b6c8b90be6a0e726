import { isMap, isNode, isScalar, visit } from 'yaml'
import type * as z from 'zod'
import { isMapping } from '../core/json.ts'
import { Failure, type Problem } from '../core/problem.ts'
import { attempt, BadLine, BadValue } from '../parsing/bad-value.ts'
import { parseYaml, valueOf, type Yaml, type YamlLimits } from '../parsing/yaml.ts'
import { faultsIn, type Fault } from './faults.ts'
import { fleetOf, type Fleet } from './fleet.ts'
import { nameOf, type Path } from './layers.ts'
import type { RolloutRequest } from './request.ts'
import { FILE_INPUTS, FILE_SECRETS, fleetSchema, SCRIPT_SECRET, WORKFLOW_INPUTS } from './schema.ts'
import { select } from './selection.ts'

const TYPE_NAMES: Readonly<Record<string, string>> = { string: 'text', array: 'a list' }
const SEE_FORMAT = 'Correct it; docs/fleet.md describes the format.'
const SYNTAX_FIX = 'Correct the syntax. Inside `{ }` or `[ ]`, a value that holds `{name}` needs quotes.'
/** More than other files may have: room for 5,000 clusters of seven lines, each with two aliases. */
const LIMITS: YamlLimits = { tokens: 500_000, aliases: 10_000 }
const MOST_FAULTS = 100

/** What decides which of the file's values a run uses. */
type Use = Pick<RolloutRequest, 'selection' | 'overrides'>

/** Parses a fleet file. Throws its faults at once, each with its line, and quotes no value that may be secret. */
export function parseFleet(text: string, file: string, use: Use = { selection: '', overrides: {} }): Fleet {
  const read = attempt(() => readYaml(text))
  if (read instanceof BadValue) throw new Failure(unreadable(read, file))
  const { yaml, value } = read
  const problemOf = ({ path, cause, fix }: Fault): Problem => {
    return { code: 'FLEET_INVALID', object: `${file}:${lineOf(yaml, path)}`, cause, fix }
  }
  const failure = (faults: readonly Fault[]): Failure => new Failure(...faults.slice(0, MOST_FAULTS).map(problemOf))

  const parsed = fleetSchema.safeParse(value, { reportInput: true })
  if (!parsed.success) throw failure(parsed.error.issues.flatMap(faultsOf))
  const faults = faultsIn(parsed.data)
  if (faults.some(({ clusters }) => !clusters)) throw failure(faults)
  const fleet = fleetOf(parsed.data)
  if (faults.length === 0) return fleet

  // A file may hold a stand-in value for a cluster that is still to come, or for an input that the caller always gives.
  const selected = new Set(select(fleet, use.selection).map(({ name }) => name))
  const isUsed = ({ clusters = [], input = '' }: Fault): boolean =>
    clusters.some((name) => selected.has(name)) && !Object.hasOwn(use.overrides, input)
  if (faults.some(isUsed)) throw failure(faults)
  return { ...fleet, warnings: faults.slice(0, MOST_FAULTS).map(problemOf).map(unusedValueWarning) }
}

function unusedValueWarning({ object, cause, fix }: Problem): string {
  return `${object}: ${cause}. This run does not use that value. ${fix}`
}

function readYaml(text: string): { yaml: Yaml; value: unknown } {
  const yaml = parseYaml(text, LIMITS)
  keepSourceText(yaml)
  return { yaml, value: valueOf(yaml) }
}

function unreadable(error: BadValue, file: string): Problem {
  const code = 'FLEET_INVALID'
  return error instanceof BadLine
    ? { code, object: `${file}:${error.line}`, cause: `this line ${error.fault}`, fix: error.fix ?? SYNTAX_FIX }
    : { code, object: file, cause: error.message, fix: SEE_FORMAT }
}

/** Numbers and booleans keep their source text, so that the revision 1.10 does not become 1.1. */
function keepSourceText({ document }: Yaml): void {
  const version: unknown = isMap(document.contents) && document.get('version', true)
  visit(document, {
    Scalar(_, scalar) {
      const isTyped = typeof scalar.value === 'number' || typeof scalar.value === 'boolean'
      if (isTyped && scalar !== version) scalar.value = scalar.source
    },
  })
}

function faultsOf(issue: z.core.$ZodIssue): Fault[] {
  const { path } = issue
  // A wave is a name or a map, and the faults of the form that it has say more than that it fits neither.
  if (issue.code === 'invalid_union' && path.length === 2 && path[0] === 'waves') {
    const [asName = [], asMap = []] = issue.errors
    const ofForm = isMapping(issue.input) ? asMap : asName
    return ofForm.flatMap((inner) => faultsOf({ ...inner, path: [...path, ...inner.path] }))
  }
  if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => unknownKey(path, key))
  if (issue.code !== 'invalid_type') return [{ path, cause: `${nameOf(path)} ${issue.message}`, fix: SEE_FORMAT }]
  const expected = TYPE_NAMES[issue.expected] ?? 'a map'
  const wrong = issue.input === undefined ? 'is missing' : `must be ${expected}`
  return [{ path, cause: `${nameOf(path)} ${wrong}`, fix: SEE_FORMAT }]
}

function unknownKey(parent: Path, key: string): Fault {
  const path = [...parent, key]
  const fault = (wrong: string, fix: string): Fault => ({ path, cause: `${nameOf(path)} ${wrong}`, fix })
  const section = parent.at(-1)
  if (section === 'with' && FILE_SECRETS.includes(key)) {
    const fix = `Store the value as a GitHub secret and write \`secrets: { ${key}: NAME_OF_THE_SECRET }\`. If a real value was committed, replace it.`
    return fault('is a secret, and the fleet file is no place for one', fix)
  }
  if (section === 'with' && WORKFLOW_INPUTS.includes(key)) {
    return fault('cannot be set in the fleet file', 'Remove it. `mode` and `dry-run` are inputs of the workflow.')
  }
  if (section === 'with') return fault('is not an input of the action', `Use one of: ${FILE_INPUTS.join(', ')}.`)
  if (section === 'secrets')
    return fault('is not a secret input', `Use one of: ${[...FILE_SECRETS, SCRIPT_SECRET].join(', ')}.`)
  return fault('is not a known key', SEE_FORMAT)
}

/** The line of the key or item at `path`; if the file lacks it, that of its nearest parent. */
function lineOf(yaml: Yaml, path: Path): number {
  if (path.length === 0) return 1
  const parent = yaml.document.getIn(path.slice(0, -1), true)
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
    : yaml.document.getIn(path, true)
  return isNode(node) ? yaml.lineOf(node) : lineOf(yaml, path.slice(0, -1))
}
