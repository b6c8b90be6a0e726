import { execFile, type ExecFileException } from 'node:child_process'
import { basename } from 'node:path'
import type { Cluster } from '@kubernetes/client-node'
import { parseJson } from '../core/json.ts'
import { Failure } from '../core/problem.ts'
import type { RunContext } from '../core/run-context.ts'

const TIMEOUT_MS = 60_000
const RENEW_EARLY_MS = 10_000
const NOT_INTERACTIVE = 'Make it work without a person, for example: kubelogin convert-kubeconfig --login azurecli'

export interface ExecConfig {
  readonly command: string
  readonly apiVersion?: string
  readonly args?: readonly unknown[] | null
  readonly env?: readonly { name: string; value: string }[] | null
  readonly installHint?: string
  readonly interactiveMode?: string
  readonly provideClusterInfo?: boolean
}

export interface ExecCredential {
  readonly token?: string
  /** The client certificate and its key are in PEM format. */
  readonly clientCertificateData?: string
  readonly clientKeyData?: string
  readonly expirationTimestamp?: string
}

/** Runs a kubeconfig's credential plugin as kubectl does, but never waits for a person. */
export class ExecPlugin {
  readonly #config: ExecConfig
  readonly #cluster: Cluster
  readonly #context: RunContext
  readonly #object: string
  #latest: Promise<ExecCredential> | undefined
  #current: ExecCredential | undefined
  #renewAt = 0

  constructor(config: ExecConfig, cluster: Cluster, context: RunContext) {
    this.#config = config
    this.#cluster = cluster
    this.#context = context
    this.#object = `exec plugin ${basename(config.command)}`
  }

  /** Callers share one run of the plugin, until its credential is about to expire. */
  credential(): Promise<ExecCredential> {
    if (this.#latest && Date.now() < this.#renewAt) return this.#latest
    this.#renewAt = Infinity
    this.#current = undefined
    this.#latest = this.#run().then((output) => {
      const credential = this.#parse(output)
      this.#renewAt = (Date.parse(credential.expirationTimestamp ?? '') || Infinity) - RENEW_EARLY_MS
      return (this.#current = credential)
    })
    // A failed run is not cached, so that the next request runs the plugin again.
    this.#latest.catch(() => (this.#renewAt = 0))
    return this.#latest
  }

  /** Forgets a credential that the API has rejected. Parallel requests that carried it cause one new run in all. */
  discard(rejected: ExecCredential): void {
    if (rejected === this.#current) this.#renewAt = 0
  }

  async #run(): Promise<string> {
    const { command, args, env, interactiveMode } = this.#config
    if (interactiveMode === 'Always') throw this.#failure('it needs a terminal (interactiveMode)', NOT_INTERACTIVE)
    const variables = Object.fromEntries((env ?? []).map(({ name, value }) => [name, value]))
    const options = {
      env: { ...process.env, ...variables, KUBERNETES_EXEC_INFO: JSON.stringify(this.#request()) },
      timeout: Math.ceil(this.#context.deadline.patience(TIMEOUT_MS)),
      killSignal: 'SIGKILL',
      signal: this.#context.deadline.signal,
    } as const
    this.#context.log.info(`Asking the ${this.#object} for a credential`)
    return new Promise((resolve, reject) => {
      execFile(command, (args ?? []).map(String), options, (error, stdout, stderr) => {
        if (error) reject(this.#explain(error, stderr, options.timeout))
        else resolve(stdout)
      }).stdin?.end()
    })
  }

  #request(): object {
    const { apiVersion = 'client.authentication.k8s.io/v1', provideClusterInfo } = this.#config
    const { server, caData, tlsServerName, skipTLSVerify, proxyUrl } = this.#cluster
    const cluster = {
      server,
      'certificate-authority-data': caData,
      'tls-server-name': tlsServerName,
      'insecure-skip-tls-verify': skipTLSVerify,
      'proxy-url': proxyUrl,
    }
    const spec = { interactive: false, cluster: provideClusterInfo ? cluster : undefined }
    return { apiVersion, kind: 'ExecCredential', spec }
  }

  /** Explains why the plugin failed. The error's own message is left out, because it quotes the plugin's arguments. */
  #explain(error: ExecFileException, stderr: string, timeoutMs: number): Failure {
    if (this.#context.deadline.signal.aborted)
      return this.#context.deadline.interruption(this.#object, 'it was still running')
    if (error.code === 'ENOENT') {
      const hint = this.#config.installHint?.trim() ?? 'For kubelogin, there is azure/use-kubelogin.'
      return this.#failure('it is not installed, or not on PATH', `Install it in an earlier step. ${hint}`)
    }
    const lastLines = stderr.trim().split('\n').slice(-5).join(' ')
    const said = lastLines && `; it said: ${lastLines}`
    if (error.killed)
      return this.#failure(`it did not finish in ${Math.round(timeoutMs / 1000)} s${said}`, NOT_INTERACTIVE)
    const ending = typeof error.code === 'number' ? `exit code ${error.code}` : (error.code ?? error.signal)
    return this.#failure(
      `it failed with ${ending ?? 'no exit code'}${said}`,
      'Make `kubectl get --raw /api` work in this job.',
    )
  }

  #parse(output: string): ExecCredential {
    const { status } = (parseJson(output) ?? {}) as { status?: Record<string, unknown> | null }
    const field = (name: string): string | undefined => (typeof status?.[name] === 'string' ? status[name] : undefined)
    const [token, clientKeyData] = [field('token')?.trim(), field('clientKeyData')]
    for (const secret of [token, clientKeyData]) if (secret) this.#context.log.mask(secret)
    if (token ? /[^!-~]/.test(token) : !clientKeyData) {
      const fix = 'It must print an ExecCredential as JSON, and nothing else, to its standard output.'
      throw this.#failure('it printed no usable token or client key', fix)
    }
    return {
      token,
      clientKeyData,
      clientCertificateData: field('clientCertificateData'),
      expirationTimestamp: field('expirationTimestamp'),
    }
  }

  #failure(cause: string, fix: string): Failure {
    return new Failure({ code: 'EXEC_PLUGIN_FAILED', object: this.#object, cause, fix })
  }
}
