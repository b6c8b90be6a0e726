import { once } from 'node:events'
import fs from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { manifest, now } from '../api/objects.ts'
import { freePort } from '../api/server.ts'
import { debug } from '../controllers/loop.ts'
import { scratch } from '../run-folder.ts'
import { argumentsOf, ConfigError, projectConfigMaps, variablesOf } from './pod-spec.ts'
import { binary } from './releases.ts'

const PROBE_MS = 250
/** So that a program that opens its port and then exits is never ready. */
const PROBES_TO_PASS = 3
const FIRST_BACK_OFF_S = 10
const LAST_BACK_OFF_S = 300

const waiting = (reason, message = undefined) => ({ ready: false, state: { waiting: { reason, message } } })

/** One pod's real program, which is restarted as a kubelet restarts it. */
export class Container {
  /** As the pod's status shows it. */
  status = { ...waiting('ContainerCreating'), restartCount: 0 }
  port
  process
  #cluster
  #runtime
  #program
  #folder = scratch('pod')
  #abort = new AbortController()
  #life

  constructor(cluster, runtime, pod, program) {
    this.pod = pod
    this.workload = pod.metadata.ownerReferences[0].name
    this.logPath = runtime.logPathOf(pod.metadata.name)
    this.#cluster = cluster
    this.#runtime = runtime
    this.#program = program
    this.#life = this.#keepRunning().catch((error) => {
      if (!this.#abort.signal.aborted) throw error
    })
  }

  projectVolumes() {
    if (!this.#abort.signal.aborted) projectConfigMaps(this.#cluster, this.pod, this.#folder)
  }

  async stop({ gracefully }) {
    this.#abort.abort()
    await (gracefully ? this.process?.terminate() : this.process?.kill())
    await this.#life
    fs.rmSync(this.#folder, { recursive: true, force: true, maxRetries: 3 })
  }

  async #keepRunning() {
    for (let restartCount = 0; ; restartCount++) {
      while (!(await this.#tryToStart())) await this.#sleep(PROBE_MS)
      const startedAt = now()
      this.#report({ ready: false, state: { running: { startedAt } }, restartCount })
      await this.#probe()
      await this.process.ended
      this.#abort.signal.throwIfAborted()

      const { exitCode } = this.process
      const lastState = {
        terminated: { exitCode, reason: exitCode ? 'Error' : 'Completed', startedAt, finishedAt: now() },
      }
      const seconds = restartCount && Math.min(FIRST_BACK_OFF_S * 2 ** (restartCount - 1), LAST_BACK_OFF_S)
      debug(`${this.pod.metadata.name} exited with ${exitCode}:\n${fs.readFileSync(this.logPath, 'utf8').slice(-2000)}`)
      this.#report({ ...waiting('CrashLoopBackOff', `back-off ${seconds}s restarting failed container`), lastState })
      await this.#sleep(seconds * 1000)
    }
  }

  /** False while the pod's ServiceAccount, a Secret that it names or the API server is not there. */
  async #tryToStart() {
    try {
      await this.#start()
      return true
    } catch (error) {
      if (!(error instanceof ConfigError) && !error.status && error.code !== 'ECONNREFUSED') throw error
      this.#report(
        waiting(error instanceof ConfigError ? 'CreateContainerConfigError' : 'ContainerCreating', error.message),
      )
      return false
    }
  }

  async #start() {
    const [program, folder, { metadata, spec }] = [this.#program, this.#folder, this.pod]
    const variables = variablesOf(this.#cluster, this.pod)
    const token = await this.#tokenOf(
      `${metadata.namespace}/${program.account ?? spec.serviceAccountName ?? 'default'}`,
    )
    const [port, ...spare] = await Promise.all([freePort(), freePort(), freePort()])
    this.#abort.signal.throwIfAborted()

    const place = { folder, port, spare, services: this.#runtime.services }
    const command = [
      binary(program.binary),
      ...argumentsOf(this.pod, program.name ?? program.binary, variables),
      ...(program.args?.(place) ?? []),
      ...Object.entries(program.flags?.(place) ?? {}).map(([name, value]) => `--${name}=${value}`),
    ]
    for (const name of ['tmp', 'data']) fs.mkdirSync(join(folder, name), { recursive: true })
    this.projectVolumes()
    const env = { ...variables, ...program.env?.(place), HOME: folder, TMPDIR: join(folder, 'tmp') }
    this.port = port
    this.process = this.#runtime.spawn(command, {
      folder,
      token,
      namespace: metadata.namespace,
      hostname: metadata.name.slice(0, 63),
      env,
      logPath: this.logPath,
    })
  }

  async #tokenOf(account) {
    if (account.endsWith('/default')) await this.#cluster.ensure(manifest('ServiceAccount', account))
    const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: { expirationSeconds: 86_400 } }
    return (await this.#cluster.send('POST', 'ServiceAccount', account, { suffix: 'token', body })).status.token
  }

  async #probe() {
    for (let passed = 0; this.process.exitCode === undefined; await this.#sleep(PROBE_MS)) {
      passed = (await isOpen(this.port)) ? passed + 1 : 0
      if (passed === PROBES_TO_PASS) return this.#report({ ready: true })
    }
  }

  #report(change) {
    this.status = { ...this.status, ...change }
    this.#cluster.loop.wake()
  }

  #sleep = (ms) => sleep(ms, undefined, { signal: this.#abort.signal })
}

async function isOpen(port) {
  const socket = connect(port, '127.0.0.1')
  const connected = await once(socket, 'connect').catch(() => false)
  socket.destroy()
  return Boolean(connected)
}
