import { createServer } from 'node:https'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterEach, beforeEach, expect, test } from '@jest/globals'
import { WarmAgent } from '../../../src/access/warm-agent.ts'
import { sendWith } from '../../../src/kube/transport.ts'
import { pki } from '../../sandbox/api/pki.ts'
import { listen } from '../../sandbox/network/ports.ts'

const SPARES = 3
const { cert, key, caCert } = pki()
let agent, api, sockets, requests

beforeEach(async () => {
  ;[sockets, requests] = [[], 0]
  const server = createServer({ cert, key }, (_, response) => response.end(String(++requests)))
  api = await listen(server.on('secureConnection', (socket) => sockets.push(socket)))
  agent = new WarmAgent({ ca: caCert, keepAlive: true }, SPARES)
})
afterEach(() => {
  agent.destroy()
  return api.stop()
})

const get = () =>
  sendWith(
    `https://127.0.0.1:${api.port}`,
    { agent, headers: {} },
    { method: 'GET', path: '/' },
    AbortSignal.timeout(60_000),
  )
const getSideBySide = (count) => Promise.all(Array.from({ length: count }, get))

async function warm() {
  await get()
  while (sockets.length <= SPARES) await sleep(10)
}

test('opens its spares without a request, and uses them before it opens more', async () => {
  await warm()
  expect(requests).toBe(1)
  await getSideBySide(1 + SPARES)
  expect(sockets).toHaveLength(1 + SPARES)
  await getSideBySide(2 + SPARES)
  expect(sockets).toHaveLength(2 + SPARES)
})

test('passes over the spares that the server has closed', async () => {
  await warm()
  await Promise.all(sockets.map((socket) => new Promise((resolve) => socket.once('close', resolve).end())))
  expect((await getSideBySide(SPARES)).map(({ status }) => status)).toEqual([200, 200, 200])
})

test('closes its spares when it is destroyed', async () => {
  await warm()
  const closed = sockets.map((socket) => new Promise((resolve) => socket.once('close', resolve)))
  agent.destroy()
  expect(await Promise.all(closed)).toHaveLength(1 + SPARES)
})
