import { describe, expect, test } from '@jest/globals'
import { stringify } from 'yaml'
import { parseDockerConfig, parseLiveDockerConfig } from '../../../../src/features/pull-secret/docker-config.ts'
import { AUTH, PASSWORD, PULL_SECRET } from '../../inputs/samples.ts'

const base64 = (text) => Buffer.from(text).toString('base64')
const withEntry = (entry) => JSON.stringify({ auths: { 'registry.redhat.io': entry } })
const secret = (fields) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'pull' }, ...fields })

test.each([
  ['JSON', PULL_SECRET, true],
  ["Docker's config.json", JSON.stringify({ ...JSON.parse(PULL_SECRET), credsStore: 'x' }, null, '\t') + '\r\n', true],
  ['JSON after a byte order mark', `\uFEFF${PULL_SECRET}`, false],
  ['a JSON string', JSON.stringify(PULL_SECRET), false],
  ['JSON in single quotes', `'${PULL_SECRET}'`, false],
  ['base64', base64(PULL_SECRET), false],
  ['a Secret', stringify(secret({ data: { '.dockerconfigjson': base64(PULL_SECRET) } })), false],
  ['a Secret in JSON', JSON.stringify(secret({ stringData: { '.dockerconfigjson': PULL_SECRET } })), false],
])('reads %s', (_form, text, plain) => {
  expect(parseDockerConfig(text)).toEqual({
    valid: true,
    json: PULL_SECRET,
    auths: JSON.parse(PULL_SECRET).auths,
    secrets: [AUTH, `robot:${PASSWORD}`, PASSWORD],
    plain,
    hasRedHatRegistry: true,
  })
})

test.each([
  [{ auth: base64('a:bc').replace(/=+$/, '') }, true],
  [{ username: 'robot', password: PASSWORD }, true],
  [{}, false],
])('the cluster takes the entry %j', (entry, hasRedHatRegistry) => {
  expect(parseLiveDockerConfig(withEntry(entry))).toMatchObject({ valid: true, plain: true, hasRedHatRegistry })
  expect(parseDockerConfig(withEntry(entry)).valid).toBe(hasRedHatRegistry)
})

test('the cluster takes the last of a repeated key', () => {
  const text = PULL_SECRET.replace('{"registry', '{"registry.redhat.io":{},"registry')
  expect(parseLiveDockerConfig(text)).toMatchObject({ valid: true, plain: true, json: PULL_SECRET })
})

test('an identity token stands for the password', () => {
  expect(parseDockerConfig(withEntry({ auth: base64('robot:'), identitytoken: PASSWORD })).valid).toBe(true)
})

describe.each([
  ['as it is', (text) => text],
  ['in base64', base64],
  ['in a Secret', (text) => stringify(secret({ data: { '.dockerconfigjson': base64(text) } }))],
  ['in stringData', (text) => stringify(secret({ stringData: { '.dockerconfigjson': text } }))],
])('%s', (_wrapping, wrap) => {
  test.each([
    [PULL_SECRET.replaceAll('"', ''), 'lost its quotes'],
    [stringify(JSON.parse(PULL_SECRET)), 'it is not JSON'],
    [PULL_SECRET.replaceAll('"', "'"), 'it is not JSON'],
    ...[{}, { auth: '' }, { email: 'a@b.test' }, { username: 'robot' }, { username: null, password: PASSWORD }]
      .concat([':', 'robot:', `:${PASSWORD}`].map((pair) => ({ auth: base64(pair) })))
      .map((entry) => [withEntry(entry), 'entry 1 of "auths" holds no user name and password']),
  ])('%s is refused', (text, cause) => {
    expect(parseDockerConfig(wrap(text))).toMatchObject({ valid: false, cause: expect.stringContaining(cause) })
  })
})

test.each([
  [' ', 'it is empty'],
  [PULL_SECRET.slice(0, -2), 'is not valid JSON or YAML'],
  [JSON.stringify(JSON.parse(PULL_SECRET).auths), 'it has no "auths" mapping'],
  ['{"auths": {}}', 'lists no registry'],
  [stringify(secret({ data: {} })), 'no key .dockerconfigjson'],
  [withEntry(AUTH), 'entry 1 of "auths" is not a mapping'],
  [withEntry({ password: 1 }), '"password" in entry 1 of "auths" is not a string'],
  [withEntry({ auth: `robot:${PASSWORD}` }), 'not base64 of user:password'],
  [withEntry({ auth: base64(PASSWORD) }), 'not base64 of user:password'],
  [withEntry({ auth: base64('a:bc').slice(0, -1) }), 'not base64 of user:password'],
  [withEntry({ auth: Buffer.from('a:b???').toString('base64url') }), 'not base64 of user:password'],
])('refusal %#', (text, cause) => {
  expect(parseDockerConfig(text)).toMatchObject({ valid: false, cause: expect.stringContaining(cause) })
})
