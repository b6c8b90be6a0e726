import { fieldsOf } from '../core/json.ts'
import { Failure } from '../core/problem.ts'
import type { Result } from '../core/result.ts'
import { inputFault } from './input-fault.ts'

const OVERRIDES = ['gitops-repo', 'gitops-revision', 'gitops-overlay']

/** What one call of the workflow asks for. */
export interface RolloutRequest {
  readonly fleetFile: string
  readonly mode: Result['mode']
  readonly selection: string
  readonly shard: string
  /** How many clusters of one wave may fail without stopping the later waves. */
  readonly maxFailures: number
  /** Inputs of the action that beat the fleet file's. */
  readonly overrides: Readonly<Record<string, string>>
}

/** Parses the workflow's inputs, which arrive as one JSON object. */
export function parseRequest(json: string): RolloutRequest {
  const inputs = fieldsOf(json) as Partial<Record<string, string | number | boolean | null>>
  const text = (name: string): string => String(inputs[name] ?? '').trim()
  const checked = (name: string, syntax: RegExp, expected: string): string => {
    if (syntax.test(text(name))) return text(name)
    throw invalidInput(name, `"${text(name)}" is not valid`, `Give ${expected}.`)
  }

  const mode = checked('mode', /^(apply|plan|verify|)$/, 'apply, plan or verify') || 'apply'
  const isDryRun = checked('dry-run', /^(true|false|)$/, 'true or false') === 'true'
  checked('max-parallel', /^([1-9]\d*)?$/, 'a whole number, 1 or more')
  const overrides = OVERRIDES.filter(text).map((name) => [name, text(name)] as const)
  for (const [name, value] of overrides) {
    const fault = inputFault(name, value)
    if (fault) throw invalidInput(name, fault.message, fault.fix ?? 'Correct it.')
  }
  return {
    fleetFile: text('fleet-file') || 'fleet.yaml',
    mode: isDryRun ? 'dry-run' : (mode as Result['mode']),
    selection: text('clusters'),
    shard: text('shard'),
    maxFailures: Number(checked('max-failures', /^\d*$/, 'a whole number, 0 or more')),
    overrides: Object.fromEntries(overrides),
  }
}

export function invalidInput(name: string, cause: string, fix: string): Failure {
  return new Failure({ code: 'INPUT_INVALID', object: `input ${name}`, cause, fix })
}
