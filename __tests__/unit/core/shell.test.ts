import { execFileSync } from 'node:child_process'
import { expect, test } from '@jest/globals'
import { shellWord } from '../../../src/core/shell.ts'
import { duplicateProblem } from '../../../src/features/operators/olm/duplicates.ts'

const ODD = "a b; echo 'c' $(echo d) `echo e` \\ *"

test.each(['web-terminal.v1.0.0', '', ODD])('a shell reads %j as one word', (text) => {
  expect(execFileSync('sh', ['-c', `printf '<%s>' ${shellWord(text)}`], { encoding: 'utf8' })).toBe(`<${text}>`)
})

test('a status field stays one word of a printed command', () => {
  const inNamespace = (namespace, status) => ({
    kind: 'Subscription',
    metadata: { name: 'a', namespace },
    spec: { name: 'a' },
    status,
  })
  const { fix } = duplicateProblem(inNamespace('one', {}), inNamespace('two', { installedCSV: ODD }))
  const command = /oc delete csv .* -n two/.exec(fix)[0]
  const words = execFileSync('sh', ['-c', `oc() { printf '%s\\n' "$@"; }; ${command}`], { encoding: 'utf8' })
  expect(words.trim().split('\n')).toEqual(['delete', 'csv', ODD, '-n', 'two'])
})
