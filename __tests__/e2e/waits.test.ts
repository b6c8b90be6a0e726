import { describe, expect, test } from '@jest/globals'
import { failed, ready, suspect, waiting } from '../../src/core/verdict.ts'
import { KINDS } from '../../src/kube/kinds.ts'
import { refOf } from '../../src/kube/objects.ts'
import { Waits } from '../../src/kube/waits.ts'
import { Watches } from '../../src/kube/watches.ts'
import { startFaultProxy } from '../sandbox/fault-proxy.ts'
import { useCluster } from '../sandbox/jest.ts'
import { clientFor, configMap } from './client.ts'

const problemOf = (object) => ({ code: 'OPERATOR_FAILED', object, cause: 'it is broken', fix: 'Mend it.' })
const codesOf = (wait) => wait.catch((error) => error.problems.map(({ code }) => code))

describe('Waits', () => {
  const cluster = useCluster({ olm: false })

  /** Waits on a ConfigMap, whose `state` picks the verdict. */
  async function waitOn(name, verdicts, { stop = new AbortController().signal, ...options } = {}) {
    await cluster.create(configMap(name, { state: 'first' }))
    const client = clientFor(cluster, options)
    const seen = []
    const waits = new Waits(client.kube, client)
    const done = waits.stoppedBy(stop).until(name, async (read) => {
      seen.push((await read.get(refOf(configMap(name)))).data.state)
      return verdicts[seen.at(-1)]
    })
    done.catch(() => undefined)
    await cluster.until(() => seen.length > 0)
    const set = (state) => cluster.patch('ConfigMap', `default/${name}`, { data: { state } })
    return { ...client, waits, done, seen, set }
  }

  test('reads again when what it read changes, and says each reason once', async () => {
    const wait = await waitOn('changes', { first: waiting('not yet'), second: waiting('not yet'), last: ready })
    await cluster.until(() => wait.log.lines.length > 0)
    await wait.set('second')
    await cluster.until(() => wait.seen.includes('second'))
    await wait.set('last')
    expect(await wait.done).toBe(true)
    expect(wait.log.lines).toEqual(['Waiting for changes: not yet'])
  })

  test('throws a failed verdict at the first look', async () => {
    const wait = await waitOn('fails', { first: failed(problemOf('it')) })
    expect(await codesOf(wait.done)).toEqual(['OPERATOR_FAILED'])
    expect(wait.seen).toEqual(['first'])
  })

  test('fails a suspect when its grace period ends, though nothing changes', async () => {
    const wait = await waitOn('lasts', { first: suspect(problemOf('it'), 4000) })
    expect(await codesOf(wait.done)).toEqual(['OPERATOR_FAILED'])
    expect(wait.log.lines[0]).toBe('Waiting for lasts: it: it is broken (a failure if it lasts 4 s)')
  })

  test('gives a problem that comes back a new grace period', async () => {
    const verdicts = { first: suspect(problemOf('it'), 30_000), healed: waiting('better') }
    const wait = await waitOn('returns', { ...verdicts, again: suspect(problemOf('it'), 4000) })
    await wait.set('healed')
    await cluster.until(() => wait.seen.includes('healed'))
    await wait.set('again')
    expect(await codesOf(wait.done)).toEqual(['OPERATOR_FAILED'])
    expect(wait.log.lines).toContain('Waiting for returns: it: it is broken (a failure if it lasts 4 s)')
  })

  test('gives a problem the longer grace period that it turns out to need', async () => {
    const verdicts = { first: suspect(problemOf('it'), 3000), slower: suspect(problemOf('it'), 5000) }
    const wait = await waitOn('grows', verdicts)
    await wait.set('slower')
    expect(await codesOf(wait.done)).toEqual(['OPERATOR_FAILED'])
    expect(wait.log.lines.join()).toContain('a failure if it lasts 5 s')
  })

  test('names the reason in a timeout, and in a cancellation', async () => {
    const late = await waitOn('late', { first: waiting('it is slow') }, { timeoutMs: 3000 })
    await expect(late.done).rejects.toThrow('late: not finished after 3 s: it is slow')

    const cancelled = await waitOn('cancelled', { first: suspect(problemOf('it'), 30_000) })
    cancelled.cancel()
    expect(await codesOf(cancelled.done)).toEqual(['CANCELLED'])
  })

  test('looks once more when it is stopped, and then gives up', async () => {
    const stop = new AbortController()
    const wait = await waitOn('stopped', { first: waiting('not yet') }, { stop: stop.signal })
    const looks = wait.seen.length
    stop.abort()
    expect(await wait.done).toBe(false)
    expect(wait.seen.length).toBeGreaterThan(looks)
  })

  test('keeps what looked broken at the last look, beside what has failed', async () => {
    const first = [waiting('not yet'), suspect(problemOf('one'), 30_000), failed(problemOf('another'))]
    const wait = await waitOn('cut-short', { first }, { stop: AbortSignal.abort() })
    await expect(wait.done).rejects.toThrow('another: it is broken')
    expect([...wait.waits.unresolved()]).toEqual([['cut-short', [problemOf('one')]]])
  })
})

describe('Watches', () => {
  const cluster = useCluster({ olm: false })
  const never = new AbortController().signal

  async function readOf(kube, query) {
    const repeat = () => kube.list(query)
    return { query, repeat, seen: await repeat() }
  }
  const named = (name) => ({ ...KINDS.configMap, namespace: 'default', fieldSelector: `metadata.name=${name}` })

  /** Resolves when the watch has told of a change after which `query` finds something. */
  async function untilFound(watches, kube, query, onWatching) {
    const holder = {}
    for (let round = 0; ; round++) {
      const since = performance.now()
      const read = await readOf(kube, query)
      if (read.seen.length > 0) return watches.release(holder)
      const change = watches.nextChange(holder, [read], since, never)
      // The first change only says that the watch is open.
      if (round === 1 || query.kind !== 'ConfigMap') await onWatching(round)
      await change
    }
  }

  test('shares one watch among those that read the same, and opens a new one after all have let go', async () => {
    const urls = []
    const proxy = await startFaultProxy(cluster, { faultFor: ({ url }) => void urls.push(url) })
    const { kube } = clientFor(cluster, { server: proxy.url })
    const watches = new Watches(kube)
    const read = await readOf(kube, named('shared'))
    const holders = [{}, {}]
    const hold = (holder) => watches.nextChange(holder, [read], performance.now(), never)
    const opened = () => urls.filter((url) => url.includes('watch=true')).length

    await Promise.all(holders.map(hold))
    expect(opened()).toBe(1)
    for (const holder of holders) watches.release(holder)
    await hold(holders[0])
    watches.release(holders[0])
    expect(opened()).toBe(2)
  })

  test.each([
    ['by its watch', {}],
    ['by polling, when the watch is silent', { silenceWatches: true }],
  ])('sees a change %s', async (_, faults) => {
    const name = `made-${Object.keys(faults).length}`
    const { kube } = clientFor(cluster, { server: (await startFaultProxy(cluster, faults)).url })
    await untilFound(new Watches(kube), kube, named(name), () => cluster.create(configMap(name)))
    expect(await kube.list(named(name))).toHaveLength(1)
  })

  test('follows a kind that is not served yet', async () => {
    const { kube } = clientFor(cluster)
    const query = { apiVersion: 'example.com/v1', kind: 'Widget' }
    const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }]
    const spec = { group: 'example.com', scope: 'Cluster', names: { kind: 'Widget', plural: 'widgets' }, versions }
    await untilFound(new Watches(kube), kube, query, async (round) => {
      if (round > 0) return
      await cluster.create({ kind: 'CustomResourceDefinition', metadata: { name: 'widgets.example.com' }, spec })
      await cluster.until(() => cluster.create({ ...query, metadata: { name: 'one' } }).catch(() => undefined))
    })
    expect(await kube.list(query)).toHaveLength(1)
  })
})
