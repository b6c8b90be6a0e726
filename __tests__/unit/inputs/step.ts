import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterAll } from '@jest/globals'
import { Failure } from '../../../src/core/problem.ts'
import { readRunnerFacts } from '../../../src/inputs/runner.ts'
import { readSettings } from '../../../src/inputs/settings.ts'
import { stepInputs } from '../../../src/inputs/step-inputs.ts'

export const workspace = realpathSync(mkdtempSync(join(tmpdir(), 'inputs-')))
afterAll(() => rmSync(workspace, { recursive: true }))

export const base64 = (content) => Buffer.from(content).toString('base64')
export const utf16 = (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le')

export function writeFile(name, content) {
  mkdirSync(dirname(join(workspace, name)), { recursive: true })
  writeFileSync(join(workspace, name), content)
  return name
}

/** Runs `work` with the variables that the runner would set for these inputs, and no others. */
export function inStep(inputs, env, work) {
  const outer = process.env
  const variables = Object.entries(inputs).map(([name, value]) => [`INPUT_${name.toUpperCase()}`, value])
  process.env = { PATH: outer.PATH, GITHUB_WORKSPACE: workspace, ...Object.fromEntries(variables), ...env }
  try {
    return work()
  } finally {
    process.env = outer
  }
}

export function read(inputs, env = {}) {
  const masks = []
  const warnings = []
  const log = { mask: (secret) => masks.push(secret), warning: (text) => warnings.push(text) }
  try {
    return {
      settings: inStep(inputs, env, () => readSettings(stepInputs(), readRunnerFacts(), log)),
      problems: [],
      masks,
      warnings,
    }
  } catch (error) {
    if (!(error instanceof Failure)) throw error
    return { problems: error.problems, masks, warnings }
  }
}

export function settingsOf(inputs, env = {}) {
  const { settings, problems } = read(inputs, env)
  if (!settings) throw new Failure(...problems)
  return settings
}

/** One `object: cause` per problem. */
export function refusalsOf(inputs, env = {}) {
  return read(inputs, env).problems.map(({ object, cause }) => `${object}: ${cause}`)
}
