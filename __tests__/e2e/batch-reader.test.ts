import { beforeAll, describe, expect, test } from '@jest/globals'
import { BatchReader } from '../../src/kube/batch-reader.ts'
import { refOf } from '../../src/kube/objects.ts'
import { startFaultProxy } from '../sandbox/fault-proxy.ts'
import { useCluster } from '../sandbox/jest.ts'
import { clientFor, configMap } from './client.ts'

const namesFrom = (first, count) => Array.from({ length: count }, (_, index) => `map-${first + index}`)

describe('BatchReader', () => {
  const cluster = useCluster({ olm: false })
  const existing = namesFrom(10, 40)
  beforeAll(() => Promise.all(existing.map((name) => cluster.apply(configMap(name, { name })))))

  async function read(names, { token, metadata } = {}) {
    const proxy = await startFaultProxy(cluster)
    const reader = new BatchReader(clientFor(cluster, { server: proxy.url, token }).kube)
    const objects = await Promise.all(names.map((name) => reader.get(refOf(configMap(name, {}, metadata)))))
    return { found: objects.map((object) => object?.data.name), requests: proxy.requests }
  }

  test('one list tells of many objects, and of those that are missing', async () => {
    expect(await read([...existing, 'missing'])).toEqual({ found: [...existing, undefined], requests: 1 })
  })

  test('a few objects are read by name, each once', async () => {
    const names = ['map-10', 'map-11', 'map-10']
    expect(await read(names)).toEqual({ found: names, requests: 2 })
  })

  test('where the namespace holds many more, those beyond the first page are read by name', async () => {
    const names = [...namesFrom(10, 4), ...namesFrom(46, 4)]
    expect(await read(names)).toEqual({ found: names, requests: 1 + 4 })
  })

  test('a credential that may not list gets the same objects', async () => {
    const token = await cluster.tokenFor([{ apiGroups: [''], resources: ['configmaps'], verbs: ['get'] }])
    expect((await read([...existing, 'missing'], { token })).found).toEqual([...existing, undefined])
  })

  test('an object that names no namespace is not taken for its namesake in one', async () => {
    const { found } = await read(existing, { metadata: { namespace: undefined } })
    expect(found.filter(Boolean)).toEqual([])
  })
})
