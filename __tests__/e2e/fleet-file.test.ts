import { expect, test } from '@jest/globals'
import { runAction } from '../sandbox/runner/action.ts'

const TOKEN = 'ghp_plantedFleetToken0123456789'
const FLEET = 'version: 1\nclusters:\n  - name: a\n'

// The harness fails a run whose log or outputs hold the token. The small heap ends one that takes much memory.
const matrix = (fleet, inputs = {}) =>
  runAction({
    action: 'fleet',
    entry: 'src/fleet/main.ts',
    inputs: { task: 'select', request: JSON.stringify(inputs) },
    files: { 'fleet.yaml': fleet },
    secrets: [TOKEN],
    env: { NODE_OPTIONS: '--max-old-space-size=96' },
  })

test.each([
  ['the fleet file', `${FLEET}    with: { gitops-repo: 'https://${TOKEN}@github.com/a/b' }`, {}, 'fleet.yaml:4'],
  ["the workflow's input", FLEET, { 'gitops-repo': `https://${TOKEN}@github.com/a/b` }, 'input gitops-repo'],
])('a token in the gitops-repo of %s reaches no output', async (_place, fleet, inputs, object) => {
  const refused = await matrix(fleet, inputs)
  expect(refused).toMatchObject({ exitCode: 1, errors: [expect.stringContaining(object)] })
  expect(Object.keys(refused.outputs)).toEqual(['problems'])
})

const levels = (line) => Array.from({ length: 30 }, (_, level) => line(level)).join('\n')

test.each([
  ['opening brackets', '['.repeat(2 ** 20), 'limit of 64 levels'],
  ['closing brackets', ']'.repeat(2 ** 20), 'is not valid JSON or YAML'],
  ['pairs of brackets', `[${'[],'.repeat(350_000)}]`, 'YAML tokens'],
  ['an alias bomb', `a0: &a0 x\n${levels((n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)}`, 'used too often'],
  ['a merge bomb', `a0: &a0 {}\n${levels((n) => `a${n + 1}: &a${n + 1} {<<: [*a${n}, *a${n}]}`)}`, 'used too often'],
  [
    'a long text, often',
    `${FLEET}    with: { profile: [&a ${'x'.repeat(2 ** 20)}${', *a'.repeat(900)}] }`,
    'too often',
  ],
])('%s: a clear error, in little memory', async (_kind, fleet, cause) => {
  const refused = await matrix(fleet)
  expect(refused).toMatchObject({ exitCode: 1, errors: [expect.stringContaining(cause)] })
  expect(refused.errors[0]).toContain('fleet.yaml')
})
