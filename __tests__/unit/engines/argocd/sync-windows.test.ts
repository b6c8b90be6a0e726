import { expect, test } from '@jest/globals'
import { windowProblem } from '../../../../src/engines/argocd/sync-windows.ts'

const application = {
  kind: 'Application',
  metadata: { name: 'shop', namespace: 'openshift-gitops' },
  spec: { destination: { server: 'https://kubernetes.default.svc', namespace: 'prod' } },
}
// A Friday.
const NOW = new Date('2026-03-06T22:30:00Z')
const window = (kind, schedule, more = {}) => ({ kind, schedule, duration: '1h', applications: ['*'], ...more })
const always = (selectors) => window('deny', '* * * * *', { applications: undefined, ...selectors })

test.each([
  ['no window', [], undefined],
  ['a deny window that is open', [window('deny', '0 22 * * *')], 'a deny window'],
  ['one that has ended', [window('deny', '0 21 * * *')], undefined],
  ['one that lasts longer', [window('deny', '0 21 * * *', { duration: '1h45m' })], 'a deny window'],
  ['one on another day', [window('deny', '0 22 * * MON-THU')], undefined],
  ['one with a step from a start', [window('deny', '0 2/10 * * *')], 'a deny window'],
  ['one in another time zone', [window('deny', '0 23 * * 5', { timeZone: 'Europe/Berlin' })], 'a deny window'],
  ['an allow window that is open', [window('allow', '0 9 * * *'), window('allow', '0 22 * * *')], undefined],
  ['only closed allow windows', [window('allow', '0 9 * * *')], 'no allow window'],
  [
    'a deny window within an allow window',
    [window('allow', '0 22 * * *'), window('deny', '15 22 * * *')],
    'a deny window',
  ],
  ['a schedule that is none', [window('allow', 'nightly')], 'cannot be read'],
  ['a window for other Applications', [always({ applications: ['blog-*'] })], undefined],
  ['a window that selects nothing', [always({})], undefined],
  ['a window for every cluster', [always({ clusters: ['*'] })], 'a deny window'],
  [
    'a window with one selector that matches',
    [always({ applications: ['blog'], namespaces: ['pro?'] })],
    'a deny window',
  ],
  [
    'the same with andOperator',
    [always({ applications: ['blog'], namespaces: ['pro?'], andOperator: true })],
    undefined,
  ],
])('%s', (_, syncWindows, barrier) => {
  const project = { kind: 'AppProject', metadata: { name: 'default' }, spec: { syncWindows } }
  expect(windowProblem(application, [project], NOW)?.cause).toEqual(barrier && expect.stringContaining(barrier))
})
