import * as core from '@actions/core'
import type { Inputs } from './reader.ts'

const PREFIX = 'INPUT_'

/** All that the runner has passed to this step, including the inputs that the action does not have. */
export function stepInputs(): Inputs {
  const names = Object.keys(process.env)
    .filter((variable) => variable.startsWith(PREFIX))
    .map((variable) => variable.slice(PREFIX.length).toLowerCase())
  return new Map(names.map((name) => [name, core.getInput(name, { trimWhitespace: false })]))
}
