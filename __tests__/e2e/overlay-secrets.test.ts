// Any run fails its test if one of `secrets` shows in its log or in a file that it writes.
import { readFileSync } from 'node:fs'
import { describe, expect, test } from '@jest/globals'
import { parseAllDocuments } from 'yaml'
import { object } from '../scenarios/argocd-cluster.ts'
import { useCluster } from '../sandbox/jest.ts'
import { withInputs } from './operator-story.ts'
import { yamlOf } from './team-repository.ts'

const SECRETS = [
  'in-a-misspelt-field',
  'in-a-nested-secret',
  'in-an-embedded-secret',
  'in-two-places',
  'pin-1',
  'pin-2',
]
const [MISSPELT, NESTED, EMBEDDED, REPEATED] = SECRETS
const secret = (name, fields) => object('v1', 'Secret', `default/${name}`, fields)
const settings = (data) => object('v1', 'ConfigMap', 'default/settings', { data })

describe('the Secrets of an overlay', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const run = (objects, inputs) =>
    cluster.run({
      ...withInputs({ 'overlays-path': 'overlays', ...inputs }),
      files: {
        'overlays/public/kustomization.yaml': 'resources: [a.yaml]',
        'overlays/public/a.yaml': yamlOf(...objects),
      },
      tools: ['kustomize'],
      secrets: SECRETS,
    })
  const reference = { kind: 'Secret', name: 'values', valuesKey: 'prod.yaml' }
  const OBJECTS = [
    secret('typo', { stringdata: { password: MISSPELT } }),
    secret('login', {
      stringData: { pin: REPEATED, ca: '-----BEGIN CERTIFICATE-----\nMIIBszCCAVmgAwIBAgIU\n-----END CERTIFICATE-----' },
    }),
    object('template.openshift.io/v1', 'Template', 'default/shop', {
      objects: [secret('nested', { stringData: { password: NESTED } })],
      valuesFrom: [reference],
    }),
    settings({
      embedded: yamlOf(secret('embedded', { data: { pin: EMBEDDED } })),
      flags: `--pin=${REPEATED}`,
      script: 'token=$(cat /var/run/token)',
      ca: 'MIIBszCCAVmgAwIBAgIU',
    }),
  ]

  test('are hidden by a dry run wherever they are, and nothing else is', async () => {
    const dry = await run(OBJECTS, { 'dry-run': 'true' })
    expect(dry).toSucceed()
    const printed = parseAllDocuments(readFileSync(dry.outputs['manifests-path'], 'utf8')).map((one) => one.toJS())
    const named = (name) => printed.find(({ metadata }) => metadata.name === name)
    expect(named('typo').stringdata).toEqual({ password: '(hidden)' })
    expect(named('shop')).toMatchObject({
      objects: [{ stringData: { password: '(hidden)' } }],
      valuesFrom: [reference],
    })
    expect(named('settings').data).toEqual({ ...OBJECTS[3].data, embedded: '(hidden)', flags: '(hidden)' })
  })

  test('are hidden by a plan', async () => {
    const plan = await run(OBJECTS.slice(1), { mode: 'plan' })
    expect(plan).toSucceed()
    expect(plan.result.changes.find((change) => change.object === 'Template default/shop').diff).toContain(
      'password: (hidden)',
    )
    expect((await run(OBJECTS, { mode: 'plan' })).errors.join()).toMatch(/Secret default\/typo.*stringdata/s)
  })

  test('are hidden in the drift that verify names', async () => {
    const embedding = (pin) => settings({ file: `kind: Secret\ndata: {a: ${pin}}` })
    await cluster.apply(embedding('pin-1'), 'aro-gitops-bootstrap')
    const { problems } = (await run([embedding('pin-2')], { mode: 'verify' })).result
    expect(problems.find((problem) => problem.object === 'ConfigMap default/settings').cause).toContain('data.file')
  })
})
