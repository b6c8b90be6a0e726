// The command line's flags, which follow from the action's inputs.
import { INPUT_NAMES, SECRET_INPUTS, type InputName } from '../inputs/names.ts'
import { INPUT_SYNTAX, isPlainInput } from '../inputs/syntax.ts'
import { parseBoolean } from '../inputs/values.ts'

/** The verb stands for the first two. The others are about a workflow's job. */
const WITHOUT_FLAG: readonly InputName[] = [
  'mode',
  'dry-run',
  'job-summary',
  'pr-comment',
  'github-token',
  'export-kubeconfig',
  'azure-client-id',
]

export const VARIABLE_PREFIX = 'ARO_GITOPS_'

export interface Flag {
  readonly name: string
  readonly input: InputName
  /** A `secret file` names a file that holds the input's value. */
  readonly takes: 'nothing' | 'a value' | 'a secret file'
}

export const COMMAND_INPUTS = INPUT_NAMES.filter((name) => !WITHOUT_FLAG.includes(name))

/** Other users can read a command's arguments, and a shell keeps them. Terraform's outputs may hold secrets too. */
export const SECRETS: readonly InputName[] = COMMAND_INPUTS.filter(
  (name) => SECRET_INPUTS.includes(name) || name === 'cluster-outputs',
)

export const FLAGS = COMMAND_INPUTS.flatMap((input): Flag[] => {
  if (SECRETS.includes(input))
    return hasPathInput(input) ? [] : [{ name: `${input}-path`, input, takes: 'a secret file' }]
  const isSwitch = isPlainInput(input) && INPUT_SYNTAX[input] === parseBoolean
  return [{ name: input, input, takes: isSwitch ? 'nothing' : 'a value' }]
})

export function variableOf(inputOrFlag: string): string {
  return `${VARIABLE_PREFIX}${inputOrFlag.replaceAll('-', '_').toUpperCase()}`
}

/** Whether the action itself has an input that takes this one as a file. */
export function hasPathInput(input: InputName): boolean {
  return INPUT_NAMES.some((name) => name === `${input}-path`)
}
