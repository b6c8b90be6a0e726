// How soon a wait reacts to a change, and how little it asks while there is none.
import { EventEmitter, once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { median, onCluster, repeat, row, succeeding, table } from './measure.ts'

const CHANGES = 21
const IDLE_MS = 30_000
const ROOT = 'openshift-gitops/cluster-config'

/** From just before a status is written until the debug log names it. */
const reactions = () =>
  onCluster({}, async (cluster) => {
    await succeeding(cluster.run())
    cluster.argo.pause()
    const log = new EventEmitter()
    let step = 0
    const change = () =>
      cluster.patch('Application', ROOT, {
        status: { operationState: { phase: 'Running', message: `step ${++step}` } },
      })
    await change()
    const running = cluster.start({ env: { RUNNER_DEBUG: '1' }, onLine: (line) => log.emit(line.split(': ').at(-1)) })
    await running.waitForLog('step 1')
    const times = await repeat(CHANGES, async () => {
      await sleep(300)
      const startedAt = performance.now()
      await Promise.all([once(log, `step ${step + 1}`), change()])
      return performance.now() - startedAt
    })
    running.kill('SIGINT')
    const cancelledAt = performance.now()
    await running.done
    return { times, cancellationMs: performance.now() - cancelledAt }
  })

/** While all four operators wait for their pods, which is when the most is watched. */
const idleRequestsPerSecond = () =>
  onCluster({ delays: { operator: 600_000 } }, async (cluster) => {
    const running = cluster.start()
    await running.waitForLog('::group::Operators')
    await sleep(5_000)
    const readAudit = cluster.followAudit()
    await sleep(IDLE_MS)
    const { requests } = await readAudit()
    running.kill('SIGINT')
    await running.done
    return requests.length / (IDLE_MS / 1000)
  })

export async function waiting() {
  const { times, cancellationMs } = await reactions()
  const rate = await idleRequestsPerSecond()
  table('Waiting', 'Result')
  row(
    'From a change to our reaction',
    `median ${Math.round(median(times))} ms, worst of ${CHANGES} ${Math.round(Math.max(...times))} ms`,
  )
  row('A wait in which nothing happens', `${rate.toFixed(2)} requests per second`)
  row('From SIGINT to exit, with all reports written', `${Math.round(cancellationMs)} ms`)
}
