import { readFileSync } from 'node:fs'
import { beforeAll, describe, expect, test } from '@jest/globals'
import { manifest } from '../sandbox/api/objects.ts'
import { startFaultProxy } from '../sandbox/fault-proxy.ts'
import { useCluster } from '../sandbox/jest.ts'

const TOKEN = 'planted0token0Zq7'
const URLS = [
  `https://${TOKEN}@git.example.com/a.git`,
  `https://me:${TOKEN}@git.example.com/a.git`,
  `https://me:${TOKEN}/+=@git.example.com/a.git`,
  `https://me:p@ss/${TOKEN}@git.example.com/a.git`,
  `https://git.example.com/a.git?private_token=${TOKEN}`,
  `https://git.example.com/a.tgz?sv=2024&sig=${TOKEN}`,
  `https://git.example.com/a#access_token=${TOKEN}`,
  `https:\\/\\/me:${TOKEN}@git.example.com\\/a.git`,
  encodeURIComponent(`https://me:${TOKEN}@git.example.com/a.git`),
  `me:${TOKEN}@git.example.com/a.git`,
]
const HARMLESS = [
  'git@git.example.com:org/a.git',
  'https://git.example.com/a.git?ref=v1',
  `oci://registry.example.com:5000/a:1@sha256:${'a'.repeat(64)}`,
  `main@sha1:${'a'.repeat(40)}`,
]

describe('the diagnostics of a run that fails', () => {
  const cluster = useCluster()
  const inputs = { 'gitops-revision': 'no-such-branch' }
  const diagnosticsOf = (run) => JSON.parse(readFileSync(run.outputs['diagnostics-path'], 'utf8'))
  const isEvents = (url) => url.includes('/openshift-gitops/events')

  beforeAll(async () => {
    await cluster.installCrds('applications.argoproj.io')
    await cluster.argo.pause()
    await cluster.create(manifest('Namespace', 'openshift-gitops'))
    const event = { involvedObject: { kind: 'Pod', name: 'a', namespace: 'openshift-gitops' }, reason: 'Planted' }
    await cluster.create(manifest('Event', 'openshift-gitops/planted', event))
  })

  test('wait for an API that is slow and loses a request, as through a tunnel', async () => {
    const proxy = await startFaultProxy(cluster, {
      delayMs: 100,
      faultFor: ({ url }) => (isEvents(url) && proxy.faults.length === 0 ? 'stall' : undefined),
    })
    const { unreadable, events } = diagnosticsOf(await cluster.run(proxy.route({ inputs })).finally(proxy.stop))
    expect(unreadable).toEqual([])
    expect(events).toContainEqual(expect.objectContaining({ reason: 'Planted' }))
  })

  test('keep what they have read when the API falls silent', async () => {
    const proxy = await startFaultProxy(cluster, { faultFor: ({ url }) => (isEvents(url) ? 'stall' : undefined) })
    const { unreadable, objects } = diagnosticsOf(await cluster.run(proxy.route({ inputs })).finally(proxy.stop))
    expect(unreadable).toEqual([expect.stringMatching(/Event.* openshift-gitops.*answered nothing for 10 s/)])
    expect(objects).toContainEqual(expect.objectContaining({ object: expect.stringMatching(/^Node /) }))
  })

  test("hold no credential of a URL in someone's Application, Event or catalog", async () => {
    const spec = { project: 'default', destination: {} }
    const conditions = [...URLS, ...HARMLESS].map((url) => ({ type: 'ComparisonError', message: `Get "${url}": EOF` }))
    const status = { conditions, summary: { externalURLs: URLS } }
    await cluster.create(manifest('Application', 'openshift-gitops/theirs', { spec, status }))
    const event = { involvedObject: { kind: 'Pod', name: 'a', namespace: 'openshift-gitops' }, reason: URLS[1] }
    await cluster.create(manifest('Event', 'openshift-gitops/theirs', { ...event, message: URLS.join(' ') }))
    const catalog = { spec: { sourceType: 'grpc', image: URLS.at(-1) } }
    await cluster.create(manifest('CatalogSource', 'openshift-marketplace/theirs', catalog))

    const run = await cluster.run({ inputs, secrets: [TOKEN] })
    const theirs = diagnosticsOf(run).objects.find(({ object }) => object === 'Application openshift-gitops/theirs')
    for (const { message } of theirs.status.conditions.slice(0, URLS.length))
      expect(message).toContain('git.example.com')
    expect(theirs.status.conditions.slice(URLS.length)).toEqual(conditions.slice(URLS.length))
  })
})
