// The container runtime and the Services: runs the real program of each pod that has one, and leads connections to it.
import fs from 'node:fs'
import { connect, createServer } from 'node:net'
import { dirname, join } from 'node:path'
import { idOf } from '../api/mirror.ts'
import { pki } from '../api/pki.ts'
import { each } from '../controllers/loop.ts'
import { listen } from '../network/ports.ts'
import { scratch, tool } from '../run-folder.ts'
import { Container } from './container.ts'
import { Process } from './process.ts'
import { PROGRAMS, SERVICES } from './programs.ts'
import { binFolder } from './releases.ts'

export class Runtime {
  /** By workload: an address that stays while its pods come and go. */
  services = {}
  #cluster
  #proxyUrl
  #logs
  /** By the pod's UID. */
  #containers = new Map()
  #terminating = new Set()
  #frozen = new Set()
  #listeners = []

  constructor(cluster) {
    this.#cluster = cluster
  }

  /** `proxyUrl` is the pods' only way to other hosts. */
  async start(proxyUrl) {
    const cluster = this.#cluster
    const kept = process.env.SANDBOX_LOGS
    if (kept) fs.mkdirSync(kept, { recursive: true })
    this.#logs = kept ? fs.mkdtempSync(join(kept, `${cluster.options.name}-`)) : scratch('logs')
    this.#proxyUrl = proxyUrl
    for (const workload of SERVICES) {
      const listener = await listen(createServer((socket) => this.#forward(socket, workload)))
      this.#listeners.push(listener)
      this.services[workload] = `127.0.0.1:${listener.port}`
    }
    cluster.kubelet.runtime = this
    cluster.control('containers', ['Pod', 'ConfigMap'], () => this.#reconcile())
  }

  async stop() {
    const containers = [...this.#containers.values(), ...this.#terminating]
    await Promise.all(containers.map((container) => container.stop({ gracefully: false })))
    await Promise.all(this.#listeners.map((listener) => listener.stop()))
  }

  /** Makes sure that the pod's program runs, and gives its container's status. Undefined if it has no program. */
  run(pod) {
    const { uid, ownerReferences } = pod.metadata
    const program = PROGRAMS[ownerReferences[0].name]
    if (!program) return undefined
    if (!this.#containers.has(uid)) this.#containers.set(uid, new Container(this.#cluster, this, pod, program))
    return this.#containers.get(uid).status
  }

  /** Ends the pod's program, if it has one. */
  halt({ metadata: { uid } }) {
    const container = this.#containers.get(uid)
    if (!container) return
    this.#containers.delete(uid)
    this.#terminating.add(container)
    void container.stop({ gracefully: true }).then(() => this.#terminating.delete(container))
  }

  /** What the pod's program has written. Undefined if it has none. */
  logOf(id) {
    const container = [...this.#containers.values()].find(({ pod }) => idOf(pod) === id)
    return container?.process && fs.readFileSync(container.logPath, 'utf8')
  }

  logPathOf = (name) => join(this.#logs, `${name}.log`)

  /** The port of the workload's newest ready pod. */
  portOf = (workload) => this.#containersOf(workload).findLast(({ status }) => status.ready)?.port

  /** The workload's program does nothing from now on, or from when it is ready. Its pod stays ready. */
  freeze(workload) {
    this.#frozen.add(workload)
    for (const { status, process } of this.#containersOf(workload)) if (status.ready) process.signal('SIGSTOP')
  }

  thaw(workload) {
    this.#frozen.delete(workload)
    for (const { process } of this.#containersOf(workload)) process?.signal('SIGCONT')
  }

  spawn(command, { folder, token, namespace, env, logPath, hostname }) {
    const { caCert, caCertPath } = pki()
    const surroundings = {
      PATH: `${binFolder()}:${dirname(tool('git'))}:/usr/bin:/bin`,
      KUBERNETES_SERVICE_HOST: '127.0.0.1',
      KUBERNETES_SERVICE_PORT: String(this.#cluster.port),
      HTTPS_PROXY: this.#proxyUrl,
      HTTP_PROXY: this.#proxyUrl,
      NO_PROXY: '127.0.0.1,localhost',
      SSL_CERT_FILE: caCertPath,
      GIT_SSL_CAINFO: caCertPath,
    }
    const account = { token, namespace, 'ca.crt': caCert }
    return new Process(command, { folder, account, logPath, hostname, env: { ...env, ...surroundings } })
  }

  #containersOf = (workload) => [...this.#containers.values()].filter((container) => container.workload === workload)

  #reconcile() {
    const cluster = this.#cluster
    for (const container of this.#containers.values()) {
      const live = cluster.peek('Pod', idOf(container.pod))?.metadata
      if (live?.uid === container.pod.metadata.uid && !live.deletionTimestamp) container.projectVolumes()
      else this.halt(container.pod)
    }
    for (const workload of this.#frozen) this.freeze(workload)
    // It is the kubelet that ends a pod's grace period.
    const leaving = cluster.peekAll('Pod').filter(({ metadata }) => metadata.deletionGracePeriodSeconds > 0)
    return each(leaving, (pod) => cluster.remove('Pod', idOf(pod)))
  }

  #forward(socket, workload) {
    const port = this.portOf(workload)
    if (!port) return socket.resetAndDestroy()
    const onward = connect({ port, host: '127.0.0.1', noDelay: true }).on('error', () => socket.destroy())
    socket.setNoDelay().on('close', () => onward.destroy())
    socket.pipe(onward).pipe(socket)
  }
}
