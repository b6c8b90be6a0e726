import { execFileSync } from 'node:child_process'
import { symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, describe, expect, test } from '@jest/globals'
import { Deadline } from '../../../src/core/deadline.ts'
import { renderOverlay } from '../../../src/manifests/render.ts'
import { secretFields } from '../../../src/manifests/secrets.ts'
import { startGitHost } from '../../sandbox/git/https-server.ts'
import { folderWith } from './folders.ts'

const { PATH } = process.env
const SECRET = 'apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: hunter2-hunter2}\n'
const base64 = (text: string) => Buffer.from(text).toString('base64')

function render(files: Record<string, string>, masks: string[] = []) {
  const log = { info: () => undefined, mask: (text: string) => masks.push(text) }
  return renderOverlay(folderWith(files), { deadline: new Deadline(60_000, new AbortController().signal), log })
}

describe('renderOverlay', () => {
  afterEach(() => void (process.env.PATH = PATH))

  // `oc kustomize` is kubectl's command, so kubectl stands in for it.
  test.each([
    ['kustomize', 'kustomize'],
    ['kubectl', 'kubectl'],
    ['oc', 'kubectl'],
  ])('renders with only %s on PATH, and masks Secret values', async (name, program) => {
    const bin = folderWith({})
    symlinkSync(execFileSync('sh', ['-c', `command -v ${program}`], { encoding: 'utf8' }).trim(), join(bin, name))
    process.env.PATH = bin
    const masks = []
    const objects = await render(
      { 'kustomization.yaml': 'namePrefix: my-\nresources: [s.yaml]', 's.yaml': SECRET },
      masks,
    )
    expect(objects).toMatchObject([{ metadata: { name: 'my-db' }, stringData: { password: 'hunter2-hunter2' } }])
    expect(masks).toContain('hunter2-hunter2')
  })

  test("keeps the action's inputs from the renderer", async () => {
    const bin = folderWith({})
    const script =
      '#!/bin/sh\necho "{apiVersion: v1, kind: ConfigMap, metadata: {name: sees-$INPUT_KUBECONFIG-only}}"\n'
    writeFileSync(join(bin, 'kustomize'), script, { mode: 0o755 })
    Object.assign(process.env, { PATH: bin, INPUT_KUBECONFIG: 'secret' })
    const objects = await render({}).finally(() => delete process.env.INPUT_KUBECONFIG)
    expect(objects).toMatchObject([{ metadata: { name: 'sees--only' } }])
  })

  test('says how to get a renderer', async () => {
    process.env.PATH = folderWith({ 'kustomize/a-folder': '', kubectl: 'not executable' })
    const problems = [{ code: 'KUSTOMIZE_MISSING', fix: expect.stringContaining('azure/setup-kubectl') }]
    await expect(render({})).rejects.toMatchObject({ problems })
  })

  test('names a remote base that it cannot fetch, without the token in its URL', async () => {
    const host = await startGitHost(folderWith({}))
    const base = `${host.url.replace('//', '//me:hunter2@')}//base?ref=v1`
    const error = await render({ 'kustomization.yaml': `resources: ['${base}']` }).catch((thrown) => thrown)
    await host.stop()
    expect(error.message).toContain(`fatal: unable to access '${host.url}`)
    expect(error.message).not.toContain('hunter2')
  })

  const patch = (text: string) => `resources: [s.yaml]\npatches: [{patch: ${JSON.stringify(text)}}]`
  test.each([
    ['resources: [gone.yaml]', SECRET, /gone.yaml: no such file/],
    ['resources: [s.yaml]', `${SECRET}data: "hunter2`, /yaml: line \d.*s\.yaml/],
    ['resources: [s.yaml]', SECRET.replace('{name: db}', '{}'), /missing metadata.name/],
    ['resources: [s.yaml, s.yaml]', SECRET, /already registered id: Secret.*db/],
    ['resource: [s.yaml]', SECRET, /unknown field "resource"/],
    ['secretGenerator: [{name: a, literals: [hunter2]}]', '', /invalid literal source/],
    [patch(SECRET.replace('db', 'other')), SECRET, /no matches for Id Secret.*other/],
    [patch('stringData: {password: hunter2}'), SECRET, /unable to parse SM or JSON patch/],
    [patch(SECRET.replace('{password: hunter2-hunter2}', 'hunter2')), SECRET, /its message is left out/],
  ])('names the fault in %j without quoting a Secret', async (kustomization, secret, cause) => {
    const error = await render({ 'kustomization.yaml': kustomization, 's.yaml': secret }).catch((thrown) => thrown)
    expect(error.problems).toMatchObject([{ code: 'OVERLAY_INVALID', cause: expect.stringMatching(cause) }])
    expect(JSON.stringify(error.problems)).not.toContain('hunter2')
  })
})

describe('secretFields', () => {
  const secret = (fields: object, labels = {}) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'a', namespace: 'openshift-gitops', labels },
    ...fields,
  })

  test('gives a value, encoded and not, and the parts of a document', () => {
    const key = '-----BEGIN KEY-----\nfirst-line\nsecond-line\n-----END KEY-----\n'
    const pull = JSON.stringify({ auths: { 'quay.io': { username: 'robot-account', auth: 'the-auth-field' } } })
    const fields = secretFields([secret({ data: { token: base64('long-token') }, stringData: { key, pull } })])
    const encoded = ['long-token', key, pull].map(base64)
    expect(fields).toEqual(new Set([...encoded, 'long-token', 'first-line', 'second-line', 'the-auth-field']))
  })

  test('leaves out what would garble the log or drop an output', () => {
    const stringData = { enabled: 'true', clusterName: 'prod-west-1', url: 'https://github.com/org/config' }
    const repository = secret({ stringData }, { 'argocd.argoproj.io/secret-type': 'repository' })
    const configMap = { ...secret({ data: { a: 'not-a-secret' } }), kind: 'ConfigMap' }
    expect(secretFields([repository, configMap])).toEqual(new Set())
    expect(secretFields([secret({ stringData: { target: 'openshift-gitops' } })])).not.toContain('openshift-gitops')
    expect(secretFields([secret({ stringData })])).toContain(stringData.url)
  })
})
