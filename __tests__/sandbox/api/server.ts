// A pool of real API servers, shared by all test files of a run.
import { randomBytes, randomInt } from 'node:crypto'
import { once } from 'node:events'
import fs from 'node:fs'
import { createServer } from 'node:net'
import { basename, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { IS_REAL } from '../back-end.ts'
import { memoryFolder, runFolder, startDaemon, stopDaemon } from '../run-folder.ts'
import { BASE_CRDS, crdOf } from './crds.ts'
import { callEtcd, EVERYTHING, restoreEtcd } from './etcd.ts'
import { Http } from './http.ts'
import { isLarge, plantCrd } from './large-crds.ts'
import { pki } from './pki.ts'

const SPARE_USERS = Array.from({ length: 20 }, (_, index) => `user-${index + 1}`)
const CONTROLLER_MANAGER = 'system:kube-controller-manager'
const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    { level: 'None', users: ['sandbox', 'system:apiserver', CONTROLLER_MANAGER] },
    // The action may run as this account. All others are controllers.
    { level: 'Metadata', users: ['system:serviceaccount:nightly-check:verify'] },
    { level: 'None', userGroups: ['system:serviceaccounts'] },
    { level: 'Metadata' },
  ],
}
const POD_SECURITY = {
  apiVersion: 'pod-security.admission.config.k8s.io/v1',
  kind: 'PodSecurityConfiguration',
  defaults: { enforce: 'restricted' },
}
const ADMISSION = {
  apiVersion: 'apiserver.config.k8s.io/v1',
  kind: 'AdmissionConfiguration',
  plugins: [{ name: 'PodSecurity', configuration: POD_SECURITY }],
}

/** Takes a free server, emptied, or starts another. */
export async function leaseServer() {
  for (let slot = 1; ; slot++) {
    const folder = join(runFolder(), `server-${slot}`)
    fs.mkdirSync(folder, { recursive: true })
    try {
      fs.writeFileSync(join(folder, 'lease'), '', { flag: 'wx' })
    } catch (error) {
      if (error.code === 'EEXIST') continue
      throw error
    }
    const server = new ApiServer(folder)
    await (fs.existsSync(join(folder, 'baseline.json')) ? server.reuse() : server.create())
    return server
  }
}

class ApiServer {
  folder
  port
  etcd
  /** By user name. `sandbox` is the stand-ins and the tests; `admin` is for the action. */
  tokens
  http

  constructor(folder) {
    this.folder = folder
  }

  get url() {
    return `https://127.0.0.1:${this.port}`
  }

  async reuse() {
    const { baseline, ...settings } = JSON.parse(fs.readFileSync(join(this.folder, 'baseline.json'), 'utf8'))
    Object.assign(this, settings)
    this.http = new Http(this.url, this.tokens.sandbox)
    await restoreEtcd(this.etcd, baseline)
  }

  async create() {
    this.port = await freePort()
    this.etcd = `http://127.0.0.1:${await freePort()}`
    const users = ['sandbox', 'admin', CONTROLLER_MANAGER, ...SPARE_USERS]
    this.tokens = Object.fromEntries(users.map((user) => [user, `sha256~${randomBytes(24).toString('hex')}`]))
    this.http = new Http(this.url, this.tokens.sandbox)
    const groupOf = (user) => (['sandbox', 'admin'].includes(user) ? 'system:masters' : 'users')
    this.#write('tokens.csv', users.map((user) => `${this.tokens[user]},${user},${user},${groupOf(user)}`).join('\n'))
    this.#write('audit-policy.json', JSON.stringify(AUDIT_POLICY))
    this.#write('admission.json', JSON.stringify(ADMISSION))

    startDaemon(this.folder, 'etcd', [
      `--data-dir=${join(memoryFolder(), `etcd-${basename(this.folder)}`)}`,
      `--listen-client-urls=${this.etcd}`,
      `--advertise-client-urls=${this.etcd}`,
      `--listen-peer-urls=http://127.0.0.1:${await freePort()}`,
      '--heartbeat-interval=50',
      '--election-timeout=250',
    ])
    await this.#start(() => BASE_CRDS.map(crdOf))
    const baseline = await callEtcd(this.etcd, 'kv/range', EVERYTHING)
    this.#write('baseline.json', JSON.stringify({ port: this.port, etcd: this.etcd, tokens: this.tokens, baseline }))
  }

  async restart() {
    stopDaemon(join(this.folder, 'kube-apiserver.pid'))
    while (!(await isFree(this.port))) await sleep(20)
    await this.#start()
  }

  release() {
    this.http.close()
    fs.rmSync(join(this.folder, 'lease'))
  }

  async #start(loadCrds = () => []) {
    const { caCertPath, certPath, keyPath } = pki()
    const flags = {
      'etcd-servers': this.etcd,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': this.port,
      'endpoint-reconciler-type': 'none',
      'tls-cert-file': certPath,
      'tls-private-key-file': keyPath,
      'client-ca-file': caCertPath,
      'token-auth-file': join(this.folder, 'tokens.csv'),
      'authorization-mode': 'RBAC',
      'service-account-issuer': 'https://issuer.sandbox.test',
      'service-account-key-file': certPath,
      'service-account-signing-key-file': keyPath,
      'service-cluster-ip-range': '172.30.0.0/20',
      'admission-control-config-file': join(this.folder, 'admission.json'),
      'audit-policy-file': join(this.folder, 'audit-policy.json'),
      'audit-log-path': join(this.folder, 'audit.log'),
      'audit-log-maxsize': 10_000,
      'kubelet-preferred-address-types': 'InternalIP',
      // A webhook's Service has no endpoints here, so the server never dials its address.
      'enable-aggregator-routing': true,
      // These rely on controllers that do not run here.
      'disable-admission-plugins': 'ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection',
      'enable-garbage-collector': IS_REAL,
      // The mirror and the reset work on etcd directly.
      'storage-media-type': 'application/json',
      'watch-cache': false,
      'enable-priority-and-fairness': false,
      'etcd-count-metric-poll-period': 0,
    }
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`)
    const daemon = startDaemon(this.folder, 'kube-apiserver', args, { GOGC: '400', GOMEMLIMIT: '900MiB' })
    const crds = loadCrds()
    await this.#untilServed('/readyz', daemon)
    const path = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'
    await Promise.all(
      crds.map((body) => (isLarge(body) ? plantCrd(this.etcd, body) : this.http.send('POST', path, { body }))),
    )
    for (const { spec } of crds) {
      await this.#untilServed(`/apis/${spec.group}/${spec.versions[0].name}/${spec.names.plural}`, daemon)
    }
  }

  async #untilServed(path, daemon) {
    while (!(await this.http.send('GET', path).catch(() => false))) {
      if (daemon.exitCode !== null) {
        const log = fs.readFileSync(join(this.folder, 'kube-apiserver.log'), 'utf8')
        throw new Error(`kube-apiserver did not start:\n${log.slice(-2000)}`)
      }
      await sleep(100)
    }
  }

  #write(name, content) {
    fs.writeFileSync(join(this.folder, name), content)
  }
}

async function isFree(port) {
  const server = createServer().listen(port, '127.0.0.1')
  const free = await once(server, 'listening').catch(() => false)
  if (free) await once(server.close(), 'close')
  return Boolean(free)
}

/** Below the range that the kernel hands out, so that no client takes the port while its server restarts. */
export async function freePort() {
  const port = randomInt(12_000, 32_000)
  return (await isFree(port)) ? port : freePort()
}
