import { expect, test } from '@jest/globals'
import { Concealment } from '../../../src/manifests/concealment.ts'

const [OLD, NEW] = ['the-old-value', 'the-new-value']
const object = (kind, fields, metadata = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name: 'a', ...metadata },
  ...fields,
})
const secret = (value) => object('Secret', { stringData: { pin: value } })

test.each([
  ['a Secret', secret],
  ['a misspelt kind', (value) => object('secert', { data: { pin: value } })],
  ['a misspelt field', (value) => object('Secret', { stringdata: { pin: value } })],
  ['a Secret of another API version', (value) => ({ ...secret(value), apiVersion: 'core/v1' })],
  ["a Secret's annotation", (value) => object('Secret', {}, { annotations: { copy: value } })],
  ['a Secret in a template', (value) => object('Template', { objects: [object('Secret', { data: { pin: value } })] })],
  ['a Secret in a text', (value) => object('ConfigMap', { data: { file: `kind: Secret\ndata: {pin: ${value}}` } })],
  ["a chart's values", (value) => object('HelmRelease', { spec: { values: { adminPassword: value } } })],
  ["a chart's values as text", (value) => object('Application', { spec: { values: `db:\n  password: ${value}\n` } })],
  ['a variable', (value) => object('Pod', { spec: { env: [{ name: 'API_TOKEN', value }] } })],
  ['a URL', (value) => object('ConfigMap', { data: { url: `postgres://shop:${value}@db/shop` } })],
  ['ciphertext', (value) => object('ConfigMap', { data: { pin: `ENC[AES256_GCM,data:${value}]` } })],
])('the diff of %s says that a value changes, and not to what', (_, make) => {
  const concealment = new Concealment([])
  const diff = concealment.diff(make(OLD), make(NEW))
  expect(diff).toContain('(hidden, changed)')
  expect(`${diff}${concealment.diff(undefined, make(NEW))}`).not.toMatch(/the-(old|new)-value/)
  expect(concealment.diff(make(OLD), make(OLD))).toBe('')
})

test("a Secret's value is hidden where another object repeats it", () => {
  const flags = (value) => object('Pod', { spec: { args: [`--pin=${value}`, '--verbose'] } })
  const diff = new Concealment([secret(OLD), secret(NEW)]).diff(flags(OLD), flags(NEW))
  expect(diff).toContain('--verbose')
  expect(diff).not.toMatch(/the-(old|new)-value/)
})

test('a reference to a Secret, and what is no secret, is shown', () => {
  const spec = {
    valuesFrom: [{ kind: 'Secret', name: 'values' }],
    secretName: 'tls',
    automountServiceAccountToken: false,
  }
  expect(new Concealment([]).diff(undefined, object('HelmRelease', { spec }))).not.toContain('hidden')
})

test.each(['diff', 'file'])("a %s hides the Template's parameters that fill a Secret, and no others", (purpose) => {
  const template = object('Template', {
    objects: [
      object('Secret', { stringData: { pin: '${PIN}', code: 'x-${{CODE}}' } }, { name: '${NAME}' }),
      object('ConfigMap', { data: { colour: '${COLOUR}' } }),
    ],
    parameters: [
      { name: 'PIN', value: '1234' },
      { name: 'CODE', value: '5678', required: true },
      { name: 'NAME', value: 'shop' },
      { name: 'COLOUR', value: 'green' },
    ],
  })
  expect(new Concealment([template], purpose).apply(template).parameters).toEqual([
    { name: 'PIN', value: '(hidden)' },
    { name: 'CODE', value: '(hidden)', required: true },
    { name: 'NAME', value: 'shop' },
    { name: 'COLOUR', value: 'green' },
  ])
})
