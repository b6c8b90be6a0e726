import { expect, test } from '@jest/globals'
import { ApiError } from '../../../src/kube/api-error.ts'

const refusal = (status, message, path = '/api/v1/namespaces/a/configmaps/b') =>
  new ApiError(
    'the object',
    { method: 'PATCH', path, body: '{}' },
    { status, headers: {}, body: JSON.stringify({ message }) },
  )

test.each([
  [429, 'too many requests', true],
  [503, 'apiserver is shutting down', true],
  [500, 'failed calling webhook "validate": connection refused', true],
  [500, 'failed to create typed patch object (a/b; /v1, Kind=ConfigMap): .dta: field not declared in schema', false],
  [422, 'is invalid', false],
])('%i "%s" is worth a retry: %s', (status, message, expected) => {
  expect(refusal(status, message).isTransient).toBe(expected)
})

test('what the server says about the content of a Secret is left out', () => {
  const path = '/api/v1/namespaces/a/secrets/b'
  expect(refusal(500, 'expected string, got &value.valueUnstructured{Value:123456}', path).message).not.toContain(
    '123456',
  )
  expect(refusal(403, 'secrets "b" is forbidden', path).message).toContain('is forbidden')
})

test.each([
  [400, 'admission webhook "a.example.com" denied the request', ': planted'],
  [500, 'failed calling webhook "a.example.com"', ': planted'],
  [422, "ValidatingAdmissionPolicy 'no-secrets'", " with binding 'all' denied request: planted"],
])('who refused a Secret is kept: %i %s', (status, who, rest) => {
  const { message } = refusal(status, who + rest, '/api/v1/namespaces/a/secrets/b')
  expect(message).toContain(who)
  expect(message).not.toContain('planted')
})
