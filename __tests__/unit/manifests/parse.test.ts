import { describe, expect, test } from '@jest/globals'
import * as fc from 'fast-check'
import { parseManifests } from '../../../src/manifests/parse.ts'
import { toYaml } from '../../../src/manifests/print.ts'
import { secretFields } from '../../../src/manifests/secrets.ts'

const HEAD = 'apiVersion: v1\nkind: Thing\nmetadata: {name: a}\n'
const specOf = (yaml: string) => parseManifests(`${HEAD}spec: ${yaml}`, 'a.yaml')[0].spec
const namesIn = (text: string) => parseManifests(text, 'a.yaml').map(({ metadata }) => metadata.name)

describe('parseManifests', () => {
  test.each([
    ['0644', 420],
    ['0o644', 420],
    ['-0x1F', -31],
    ['0b11', 3],
    ['1_000', 1000],
    ['089', 89],
    ['1e3', 1000],
    ['.5', 0.5],
    ['0', 0],
    ['yes', true],
    ['On', true],
    ['n', false],
    ['oN', 'oN'],
    ['~', null],
    ['', null],
    ['123e456', '123e456'],
    ['9007199254740993', 9007199254740993n],
    ['1:30', '1:30'],
    ['2024-01-01T00:00:00Z', '2024-01-01T00:00:00Z'],
    ['1.2.3', '1.2.3'],
    ['100m', '100m'],
    ["'yes'", 'yes'],
    ['!!str 0644', '0644'],
    ['{on: 1, 80: 2}', { true: 1, 80: 2 }],
    [
      '[&a {k: 1, l: 1}, {<<: *a, l: 2}]',
      [
        { k: 1, l: 1 },
        { k: 1, l: 2 },
      ],
    ],
  ])('reads %s as Kubernetes does', (yaml, value) => {
    expect(specOf(yaml)).toEqual(value)
  })

  test.each([
    ['larger than the limit of 16 MiB', () => 'x'.repeat(17 * 2 ** 20)],
    ['more than the limit of 500000 YAML tokens', () => `spec:\n${'- 1\n'.repeat(250_000)}`],
    ['nested deeper than the limit of 500 levels', () => '['.repeat(2 ** 20)],
  ])('refuses a text that is %s', (limit, make) => {
    expect(() => specOf(make())).toThrow(limit)
  })

  test('takes one anchor that is used 1,000 times', () => {
    expect(specOf(`[&a {k: 1}${', *a'.repeat(1000)}]`)).toHaveLength(1001)
  })

  test('skips empty documents and unpacks Lists', () => {
    const item = (name: string) => `{apiVersion: v1, kind: Thing, metadata: {name: ${name}}}`
    const list = `kind: List\nitems: [${item('b')}, {kind: ThingList, items: [${item('c')}]}]`
    expect(namesIn(`# only a comment\n---\n${HEAD}---\n---\n${list}\n---\nkind: List\nitems:\n`)).toEqual([
      'a',
      'b',
      'c',
    ])
    expect(namesIn('')).toEqual([])
    expect(namesIn(HEAD.replace('Thing', 'AllowList'))).toEqual(['a'])
  })

  test.each([
    ['spec: "hunter2\n', /^a\.yaml: line \d is not valid YAML/],
    ['spec: {hunter2: 1, hunter2: 2}', /line 4 is not valid YAML \(duplicate key\)/],
    ['spec: !hunter2 x', /line 4 is not valid YAML/],
    ['spec: {hunter2: .inf}', /\.inf or \.nan/],
    ["spec: 'hunter2\u2028  b'", /line separators/],
    ['spec: *hunter2', /an alias/],
    ['spec: &hunter2 [*hunter2]', /an alias/],
    ['---\nhunter2', /document 2 is not a Kubernetes object/],
    ['---\nkind: Secret\ndata: hunter2', /document 2 needs a string for apiVersion/],
    ['---\nkind: List\nitems: [{apiVersion: v1, kind: hunter2}]', /item 1 of document 2 needs .* metadata.name/],
  ])('names the fault in %j without quoting it', (text, message) => {
    expect(() => namesIn(HEAD + text)).toThrow(message)
    expect(() => namesIn(HEAD + text)).not.toThrow('hunter2')
  })
})

describe('toYaml', () => {
  test('gives text that reads back the same', async () => {
    const ambiguous = fc.stringMatching(/^(yes|n|On|null|~|[-+]?[0-9_.eExXoObB]{1,5})$/)
    await fc.assert(
      fc.property(fc.array(fc.oneof(ambiguous, fc.string(), fc.integer(), fc.boolean())), (spec) => {
        const object = { apiVersion: 'v1', kind: 'Thing', metadata: { name: 'a' }, spec }
        expect(parseManifests(toYaml([object, object]), 'a.yaml')).toEqual([object, object])
      }),
      { seed: 1, numRuns: 500 },
    )
  })

  test('shows the keys of a Secret and none of its values', () => {
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': '{"stringData":{"b":"hunter2"}}' }
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a', annotations } }
    const objects = [
      { ...secret, data: { a: 'hunter2' }, stringData: { b: 'hunter2' } },
      { ...secret, data: 'hunter2' },
    ]
    const text = toYaml(objects)
    expect(text).toContain('data:\n  a: (hidden)\nstringData:\n  b: (hidden)\n')
    expect(text).not.toContain('hunter2')
    expect(objects[0].data).toEqual({ a: 'hunter2' })
  })

  test.each([
    { metadata: { name: 'a', stringData: { pin: 'hunter2' } } },
    { metadata: { name: 'a', data: { pin: 'hunter2' } } },
    { metadata: { name: 'a', annotations: { 'openshift.io/token-secret.value': 'hunter2' } } },
    { kind: 'Template', objects: [{ kind: 'Secret', stringDate: { pin: 'hunter2' } }] },
  ])('hides the misplaced value in %j', (fields) => {
    expect(toYaml([{ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' }, ...fields }])).not.toContain('hunter2')
  })

  test('keeps the names, keys and images that a Secret only repeats', () => {
    const stringData = { database: 'postgres', stage: 'production', a: 'Deployment', b: 'containers' }
    const annotations = { 'argocd.argoproj.io/sync-wave': '-1' }
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a', annotations }, stringData }
    const deployment = {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'db', namespace: 'production-eu' },
      spec: { containers: [{ name: 'postgres', image: 'postgres:17' }] },
    }
    expect(secretFields([secret, deployment])).not.toContain('containers')
    expect(parseManifests(toYaml([secret, deployment]), 'a.yaml')).toMatchObject([
      { metadata: { annotations } },
      deployment,
    ])
  })
})
