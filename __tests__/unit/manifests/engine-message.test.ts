import { expect, test } from '@jest/globals'
import { safeMessage } from '../../../src/manifests/engine-message.ts'

test.each([
  '`kustomize build x` failed: trouble configuring builtin PatchTransformer with config: `password: hunter2`',
  'error when applying patch: {"data":{"password":"hunter2"}} to: Resource: "/v1, Resource=secrets"',
  'Secret "a" is invalid: data[password]: Invalid value: "hunter2"',
  'error when patching {"password":"hunter2"}: secrets "a" is forbidden: User "argo" cannot patch resource "secrets"',
  'Secret/a/b dry-run failed: failed to create typed patch object (a/b; /v1, Kind=Secret): .stringData.x: expected string, got &value.valueUnstructured{Value:hunter2}',
  'Secret/a/b apply failed: admission webhook "w" denied the request: hunter2 is too short',
  '{"level":"error","error":"Secret/a/b dry-run failed (Forbidden): hunter2 is too short"}',
  "decryption failed for 'Secret.v1.[noGrp]/b': Input string hunter2 does not match sops' data format",
  'error decrypting sources: failed to load encrypted dotenv data: invalid dotenv input line: hunter2',
  'Failed sync attempt to abc: one or more objects failed to apply (dry run), reason: hunter2 is too short',
  'Failed to compare desired state to live state: failed to calculate diff: .data.x: expected string, got hunter2',
  'Helm install failed for release a/b with chart c@1.0.0: execution error at (c/templates/d.yaml:1:4): hunter2',
  '{"msg":"Reconciler error","controllerKind":"HelmRelease","error":"execution error at (c/d.yaml:1:4): hunter2"}',
  "failed to checkout and determine revision: unable to clone 'https://bot:hunter2@host/x'",
  'GitRepository/a/b dry-run failed (Invalid): spec.url: Invalid value: "git://bot:hunter2@host/x"',
])('a value is left out of: %s', (message) => {
  expect(safeMessage(message)).not.toContain('hunter2')
})

test.each([
  ['ConfigMap "a" is invalid: data[x]: Invalid value', 'data[x]'],
  ['error when creating "x": secrets is forbidden: User "argo" cannot create resource "secrets"', 'is forbidden'],
  ['kustomize build failed: lstat <path to cached source>/a/b.yaml: no such file or directory', 'b.yaml'],
])('what helps stays in: %s', (message, part) => {
  expect(safeMessage(message)).toContain(part)
})

test('the object that the status names beside a message decides, whatever its words', () => {
  const message = 'error when patching: "Secret":null, script: kustomize build, value: hunter2'
  expect(safeMessage(message, { kind: 'Job' })).toBe(message)
  expect(safeMessage(`Job/a/b dry-run failed (Invalid): ${message}`)).toContain(message)
  expect(safeMessage('hunter2 is too short', { kind: 'Secret' })).not.toContain('hunter2')
  expect(safeMessage('Last Helm logs: hunter2', { kind: 'HelmRelease' })).not.toContain('hunter2')
  expect(safeMessage('secret/a configured', { kind: 'Secret' })).toBe('secret/a configured')
})

test('a pod template does not push the cause out of sight', () => {
  const refusal = (value) =>
    `Job/a/b dry-run failed (Invalid): spec.template: Invalid value: ${value}: field is immutable`
  expect(safeMessage(refusal('x'.repeat(3000)))).toBe(refusal('…'))
})
