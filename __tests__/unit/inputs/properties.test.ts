import { expect, test } from '@jest/globals'
import * as fc from 'fast-check'
import { stringify } from 'yaml'
import { parseOutputs } from '../../../src/inputs/cluster-outputs.ts'
import { INPUT_NAMES } from '../../../src/inputs/names.ts'
import { parseDuration } from '../../../src/inputs/values.ts'
import { parseDockerConfig } from '../../../src/features/pull-secret/docker-config.ts'
import { AUTH, FACTS, KUBECONFIG, PULL_SECRET, terraformJson, TOKEN } from './samples.ts'
import { base64, read, utf16 } from './step.ts'

fc.configureGlobal({ seed: 20261, numRuns: 300 })

const anyText = fc.oneof(fc.string(), fc.string({ unit: 'binary' }), fc.json())

test('any text in any input gives settings or a Failure, and is never quoted', async () => {
  await fc.assert(
    fc.property(fc.constantFrom(...INPUT_NAMES), anyText, anyText, (name, before, after) => {
      expect(JSON.stringify(read({ [name]: `${before}PLANTED${after}` }).problems)).not.toMatch(/PLANTED/i)
    }),
  )
})

test('any JSON in the place of an output, a kubeconfig or a pull secret gives settings or a Failure', async () => {
  const key = fc.constantFrom(...Object.keys(FACTS), 'platform', 'outputs', 'auths', 'clusters', 'users', 'kind')
  const input = fc.constantFrom('cluster-outputs', 'kubeconfig', 'pull-secret')
  await fc.assert(
    fc.property(input, fc.dictionary(key, fc.jsonValue()), (name, document) => {
      const expected = name === 'pull-secret' ? 'PULL_SECRET_INVALID' : 'INPUT_INVALID'
      for (const { code } of read({ [name]: JSON.stringify(document) }).problems) expect(code).toBe(expected)
    }),
  )
})

test('a damaged document never shows its secret', async () => {
  const sample = fc.constantFrom(
    ['kubeconfig', KUBECONFIG, TOKEN],
    ['pull-secret', PULL_SECRET, AUTH],
    ['cluster-outputs', terraformJson({ cluster_name: 'a', password: TOKEN }, ['password']), TOKEN],
  )
  await fc.assert(
    fc.property(sample, fc.nat(), fc.nat(9), fc.string({ maxLength: 3 }), ([name, text, secret], place, cut, added) => {
      const at = place % text.length
      const { problems, warnings } = read({ [name]: text.slice(0, at) + added + text.slice(at + cut) })
      expect(JSON.stringify([problems, warnings])).not.toContain(secret.slice(8, 20))
    }),
  )
})

test('outputs read the same from JSON, YAML, Terraform and its plain text', async () => {
  const value = fc.oneof(
    fc.string().filter((text) => text.trim()),
    fc.array(fc.string()),
  )
  const hcl = (item) =>
    Array.isArray(item) ? `[\n${item.map((part) => `  ${hcl(part)},\n`).join('')}]` : JSON.stringify(item)
  await fc.assert(
    fc.property(fc.dictionary(fc.stringMatching(/^x[a-z]{1,8}$/), value, { minKeys: 1 }), (values) => {
      const plain = Object.entries(values).map(([name, item]) => `${name} = ${hcl(item)}\n`)
      const expected = Object.entries(values).map(([key, item]) => ({ name: key, key, value: item, sensitive: false }))
      for (const text of [JSON.stringify(values), stringify(values), terraformJson(values), plain.join('')]) {
        expect(parseOutputs(text)).toEqual(expected)
      }
    }),
  )
})

test('a pull secret reads the same in every encoding, and its passwords are found', async () => {
  const password = fc.string({ minLength: 6 }).filter((text) => text === text.trim())
  await fc.assert(
    fc.property(fc.domain(), password, fc.integer({ min: 1, max: 100 }), (registry, secret, width) => {
      const json = JSON.stringify({ auths: { [registry]: { auth: base64(`user:${secret}`) } } })
      const folded = base64(json).replace(new RegExp(`.{${width}}`, 'g'), '$&\n')
      for (const text of [json, folded, base64(utf16(json))]) {
        expect(parseDockerConfig(text)).toMatchObject({ json, secrets: expect.arrayContaining([secret]) })
      }
    }),
  )
})

test('a duration is the sum of its parts', async () => {
  await fc.assert(
    fc.property(fc.nat(22), fc.nat(59), fc.integer({ min: 1, max: 999 }), (hours, minutes, seconds) => {
      expect(parseDuration(`${hours}h${minutes}m${seconds}s`)).toBe(((hours * 60 + minutes) * 60 + seconds) * 1000)
    }),
  )
})
