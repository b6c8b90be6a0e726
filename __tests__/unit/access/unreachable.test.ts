import { expect, test } from '@jest/globals'
import { TunnelRefused } from '../../../src/access/agent.ts'
import { chooseProxy } from '../../../src/access/proxy.ts'
import { explainUnreachable } from '../../../src/access/unreachable.ts'

const server = 'https://api.a.test'
const coded = (code) => Object.assign(new Error(`failed with ${code}`), { code })

test.each([
  ['ENOTFOUND', undefined, /^DNS: /],
  ['EAI_AGAIN', undefined, /^DNS: /],
  ['ENETUNREACH', undefined, /^route: /],
  ['EHOSTUNREACH', 'public', /^route: /],
  ['ETIMEDOUT', 'Private', /^route: /],
  ['ETIMEDOUT', 'public', /^allowed addresses: /],
  ['ECONNREFUSED', undefined, /^nothing listens/],
  ['ECONNRESET', undefined, /^the connection broke/],
])('%s to a %s API is told apart, with the ways in', (code, visibility, cause) => {
  const [problem] = explainUnreachable(coded(code), { server, visibility }).problems
  expect(problem).toMatchObject({ code: 'API_UNREACHABLE', cause: expect.stringMatching(cause) })
  expect(problem.fix).toMatch(/runner in its VNet.*ssh .*-D.*sshuttle/s)
})

test.each(['ETIMEDOUT', 'EHOSTUNREACH', 'ENOTFOUND', 'ECONNREFUSED', 'ECONNRESET'])(
  'after %s, a private API gets five minutes to come up, and a public one does not',
  (code) => {
    const failure = explainUnreachable(coded(code), { server, visibility: 'Private' })
    expect(failure).toHaveProperty('graceMs', 300_000)
    expect(failure.problems[0].fix).toMatch(/a route is enough/)
    expect(failure.problems[0].fix).not.toMatch(/record only in|linked to/)
    expect(explainUnreachable(coded(code), { server, visibility: 'Public' }).graceMs).toBeLessThanOrEqual(30_000)
  },
)

test('a private API gets that time behind a tunnel too, but not when the fault is on the runner', () => {
  const proxy = chooseProxy(server, { input: 'socks5://127.0.0.1:1080', environment: {} })
  const graceOf = (error, path = {}) => explainUnreachable(error, { server, visibility: 'private', ...path }).graceMs
  expect(graceOf(new Error('Socket closed'), { proxy })).toBe(300_000)
  expect(graceOf(coded('ECONNREFUSED'), { proxy })).toBe(5_000)
  expect(graceOf(coded('ENETUNREACH'))).toBe(5_000)
})

test.each([
  ['UNABLE_TO_VERIFY_LEAF_SIGNATURE', 'not from an authority'],
  ['SELF_SIGNED_CERT_IN_CHAIN', 'not from an authority'],
  ['ERR_TLS_CERT_ALTNAME_INVALID', 'for another name'],
  ['CERT_HAS_EXPIRED', 'CERT_HAS_EXPIRED'],
  ['EPROTO', 'handshake failed'],
])('%s is final at once', (code, cause) => {
  const failure = explainUnreachable(coded(code), { server })
  expect(failure.problems[0]).toMatchObject({ code: 'API_TLS', cause: expect.stringContaining(cause) })
  expect(failure).not.toHaveProperty('graceMs')
})

test.each([
  [new TunnelRefused(407), 'did not accept our credentials'],
  [new Error('Socks5 Authentication failed'), 'did not accept our credentials'],
  [new TunnelRefused(403), 'does not allow this destination'],
  [new TunnelRefused(503), 'did not get through'],
  [new Error('Socks5 proxy rejected connection - HostUnreachable'), 'did not get through'],
  [coded('ETIMEDOUT'), 'did not get through'],
  [coded('ENOTFOUND'), 'cannot be reached'],
  [new Error('connect ECONNREFUSED 127.0.0.1:1080'), 'cannot be reached'],
])('through a proxy, "%s" is about the proxy', (error, cause) => {
  const proxy = chooseProxy(server, { environment: { HTTPS_PROXY: 'http://proxy.test' } })
  const [problem] = explainUnreachable(error, { server, proxy }).problems
  expect(problem.cause).toContain(`the proxy http://proxy.test (HTTPS_PROXY) ${cause}`)
})
