// A value in an overlay reaches the cluster as `kubectl apply -k` would put it there, or is refused.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { beforeAll, describe, expect, test } from '@jest/globals'
import * as fc from 'fast-check'
import { object } from '../scenarios/argocd-cluster.ts'
import { useCluster } from '../sandbox/jest.ts'
import { scratch } from '../sandbox/run-folder.ts'
import { withInputs } from './operator-story.ts'

const CRD = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'things.example.com', {
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Thing', plural: 'things' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
})

const KNOWN = [
  ...'on yes y Off n oN true NULL ~ = 0644 0o644 089 0x1F 0X1F 0b101 1_000 ._5 1._ .5 1:30 1.10 1.0 1e3 12345e7'.split(
    ' ',
  ),
  ...'123e456 0e12345 9007199254740993 9223372036854775807 -9223372036854775808 123456789012345678901234567890'.split(
    ' ',
  ),
  ...['2026-01-02', '2026-1-2T3:4:5.60+01:00', '2026-01-02 03:04:05', '2026-02-30', `0b${'1'.repeat(70)}`],
]
const plain = fc.oneof(
  fc.stringMatching(/^[-+]?[0-9._][0-9_.eExXoObB+-]{0,6}$/),
  fc.bigInt({ min: -(2n ** 65n), max: 2n ** 65n }).map(String),
  fc.stringMatching(/^[0-9]{1,4}e[0-9]{1,3}$/),
  fc.stringMatching(
    /^20[0-9]{2}-[01]?[0-9]-[0-3]?[0-9]([T ][0-2]?[0-9]:[0-5][0-9]:[0-6][0-9](\.[0-9]{1,3})?(Z|-03:30)?)?$/,
  ),
)
const text = fc.oneof(
  fc.string(),
  fc.string({ unit: fc.constantFrom(...'a \t\n\r#:-"\'\\é😀\u200c\u200d\u00ad\u00a0\ufeff\u0007') }),
)
const quoted = (value) =>
  JSON.stringify(value).replace(/[^ -~]/gu, (one) => `\\U${one.codePointAt(0).toString(16).padStart(8, '0')}`)
const SCALARS = [
  ...KNOWN.flatMap((one) => [one, quoted(one)]),
  ...['!!str 123', '!!binary aGVsbG8=', '"<<"', '[1, null, {a: null}]', '{}', '[]'],
  ...(await fc.sample(fc.oneof(plain, plain.map(quoted), text.map(quoted)), { seed: 16, numRuns: 1500 })),
]

const MANIFESTS = `apiVersion: example.com/v1
kind: Thing
metadata:
  name: scalars
  namespace: default
  annotations: {example.com/replicas: 010, example.com/enabled: true}
spec:
${SCALARS.map((scalar, index) => `  key${index}: ${scalar}`).join('\n')}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: default}
data:
  commit: "123e456"
  empty:
  script: |
    echo "::group::x"
    ##[debug] y
`
const SECRET = `apiVersion: v1
kind: Secret
metadata: {name: login, namespace: default}
stringData:
  empty:
  pin: "012345"
  kubeconfig: |
    apiVersion: v1
    kind: Config
`
const overlayOf = (...texts) => ({
  'overlays/public/kustomization.yaml': 'resources: [all.yaml]',
  'overlays/public/all.yaml': texts.join('---\n'),
})
const FILES = overlayOf(MANIFESTS, SECRET)
const FROM_FOLDER = { 'overlays-path': 'overlays' }

function useComparison() {
  const cluster = useCluster({ externalAuth: 'none' })
  const fieldOf = (id, path) => cluster.kubectl(['get', id, '-n', 'default', '-o', `jsonpath={${path}}`])
  /** As text, since JavaScript would round a long integer. Each entry of the Thing is shown with its source. */
  const stored = async () => ({
    spec: (await fieldOf('thing/scalars', '.spec'))
      .split(/(?<=[{,])(?="key\d+":)/)
      .map((entry) => `${SCALARS[/\d+/.exec(entry)]} is ${entry}`),
    annotations: [await fieldOf('thing/scalars', '.metadata.annotations.example\\.com/replicas')],
    settings: await fieldOf('configmap/settings', '.data'),
  })
  const comparison = { cluster, stored, login: () => fieldOf('secret/login', '.data') }

  beforeAll(async () => {
    const folder = scratch('kubectl')
    for (const [name, content] of Object.entries(FILES)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true })
      writeFileSync(join(folder, name), content)
    }
    await cluster.create(CRD)
    await cluster.kubectl(['wait', '--for=condition=Established', 'crd/things.example.com'])
    await cluster.kubectl(['apply', '-k', join(folder, 'overlays/public')])
    Object.assign(comparison, { expected: await stored(), expectedLogin: await comparison.login() })
    await cluster.kubectl(['delete', '-k', join(folder, 'overlays/public')])
    // Argo CD would apply the objects once more, in its own way.
    cluster.argo.pause()
  })
  return comparison
}

describe('what the action applies equals what kubectl applies', () => {
  describe('from overlays-path', () => {
    const comparison = useComparison()
    const { cluster, stored, login } = comparison
    const run = (files, inputs = {}) =>
      cluster.run({ ...withInputs({ ...FROM_FOLDER, wait: 'false', ...inputs }), files, tools: ['kustomize'] })

    test('or else is refused before any write, without its value', async () => {
      const secret = (name, value) =>
        `apiVersion: v1\nkind: Secret\nmetadata: {name: ${name}, namespace: default}\nstringData:\n  pin: ${value}\n`
      const done = await run(overlayOf(secret('nested', '{a: b}'), secret('octal', '012345')))
      expect(done.result.problems).toMatchObject([
        { code: 'OVERLAY_INVALID', object: 'Secret default/nested', cause: expect.stringContaining('stringData.pin') },
        { code: 'OVERLAY_INVALID', object: 'Secret default/octal', fix: 'Put the value in quotes.' },
      ])
      expect(done.log).not.toMatch(/012345|5349/)
      expect(done.writes).toEqual([])
    })

    test('by way of the manifests file, apart from the Secret', async () => {
      const dry = await run(FILES, { 'dry-run': 'true' })
      const documents = readFileSync(dry.outputs['manifests-path'], 'utf8').split(/^---\n/m)
      const file = join(scratch('manifests'), 'ours.yaml')
      writeFileSync(file, documents.filter((one) => /^ {2}name: (scalars|settings)$/m.test(one)).join('---\n'))
      await cluster.kubectl(['create', '-f', file])
      expect(await stored()).toEqual(comparison.expected)
      await cluster.kubectl(['delete', '-f', file])
      expect(documents.join()).toMatch(/kubeconfig: \(hidden\)/)
    })

    test('in mode apply, which then has nothing more to write', async () => {
      expect(await run(FILES)).toSucceed()
      expect(await stored()).toEqual(comparison.expected)
      expect(await login()).toBe(comparison.expectedLogin)
      expect((await run(FILES)).writes).toEqual([])
    })

    test('also where only the last digit of a long integer changes', async () => {
      const changed = overlayOf(MANIFESTS.replace(': 9007199254740993', ': 9007199254740992'), SECRET)
      expect((await run(changed)).result.changes).toContainEqual({
        object: 'Thing default/scalars',
        action: 'configured',
      })
    })
  })

  describe('from git, on a runner without kustomize', () => {
    const comparison = useComparison()
    const { cluster, stored, login } = comparison

    test('in the first install', async () => {
      const { url } = cluster.git.create('team/config', FILES)
      const done = await cluster.run(
        withInputs({ 'gitops-repo': url, 'gitops-source-root': 'overlays', wait: 'false' }),
      )
      expect(done).toSucceed()
      expect(await stored()).toEqual(comparison.expected)
      expect(await login()).toBe(comparison.expectedLogin)
    })
  })
})
