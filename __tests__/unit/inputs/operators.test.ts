import { expect, test } from '@jest/globals'
import { refusalsOf, settingsOf } from './step.ts'

test('channels and packages come one per line or with commas', () => {
  const { operators } = settingsOf({
    'operator-channels': '# pins\n- web-terminal = fast # for now\nopenshift-gitops-operator=gitops-1.20, a=4.10',
    'skip-operators': 'compliance-operator, b\ncompliance-operator',
  })
  expect(operators).toEqual({
    channels: { 'web-terminal': 'fast', 'openshift-gitops-operator': 'gitops-1.20', a: '4.10' },
    skipped: ['compliance-operator', 'b'],
  })
})

test('none is an empty list, and an empty input is not given', () => {
  expect(settingsOf({ 'operator-channels': 'None', 'skip-operators': 'none' }).operators).toEqual({
    channels: {},
    skipped: [],
  })
  expect(settingsOf({ 'operator-channels': ' ' }).operators).toEqual({})
})

test.each([
  [{ 'operator-channels': 'web-terminal: fast' }, 'entry 1 is not package=channel'],
  [{ 'operator-channels': 'a=b\nc=' }, 'entry 2 is not package=channel'],
  [{ 'operator-channels': 'a=b=c' }, 'entry 1 is not package=channel'],
  [{ 'operator-channels': 'a=b c' }, 'entry 1 is not package=channel'],
  [{ 'operator-channels': 'a=b\na=c' }, 'entry 2 repeats a package'],
  [{ 'skip-operators': '.*' }, 'entry 1 is not the name of a package'],
  [{ 'skip-operators': 'a, none' }, 'entry 2 is not the name of a package'],
  [{ 'skip-operators': '# nothing' }, 'it lists nothing'],
  [{ 'skip-operators': 'a', 'operator-channels': 'a=b' }, 'operator-channels names too'],
])('%j is refused', (inputs, cause) => {
  expect(refusalsOf(inputs)).toEqual([expect.stringContaining(cause)])
})
