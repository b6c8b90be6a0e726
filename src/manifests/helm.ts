import { mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { runProgram, type ProcessOutput } from '../core/subprocess.ts'
import type { Capabilities } from '../kube/capabilities.ts'
import type { Manifest } from '../kube/objects.ts'
import { safeHelmMessage } from './flux-message.ts'
import { parseManifests } from './parse.ts'
import { CannotRender, InvalidSource, type RenderJob } from './render-job.ts'

const LACKS_DEPENDENCIES = /missing in charts\/ directory/
/** A chart's own `fail` is not among these, since it may be about an API that an operator has yet to bring. */
const OF_THE_COMMIT = /parse error|nil pointer|specifications of the schema/

export interface HelmTemplate {
  /** An absolute path, like those of `valueFiles`. */
  readonly chart: string
  readonly release: string
  readonly namespace?: string
  readonly capabilities: Capabilities
  readonly valueFiles: readonly string[]
  /** YAML that outranks the files. */
  readonly values?: string
  readonly flags: readonly string[]
}

/** Runs `helm template`, after fetching the chart's dependencies if they are not in git. */
export async function helmTemplate(job: RenderJob, template: HelmTemplate): Promise<Manifest[]> {
  const { which } = await import('@actions/io')
  if (!(await which('helm'))) throw new CannotRender('it is a Helm chart, and helm is not on PATH')

  // Helm gets a home of its own, so that it uses none of the runner's plugins, repositories and clusters.
  const home = mkdtempSync(join(job.scratch, 'helm-'))
  const own = { HELM_CACHE_HOME: home, HELM_CONFIG_HOME: home, HELM_DATA_HOME: home, KUBECONFIG: join(home, 'none') }
  const helm = (...args: string[]): Promise<ProcessOutput> =>
    runProgram('helm', args, { cwd: home, env: { ...job.env, ...own }, signal: job.signal })

  const { chart, release, namespace, capabilities, valueFiles, values = '', flags } = template
  writeFileSync(join(home, 'values.yaml'), values, { mode: 0o600 })
  const args = [
    ...['template', chart, `--name-template=${release}`, `--kube-version=${capabilities.version}`],
    ...(namespace ? [`--namespace=${namespace}`] : []),
    ...capabilities.apiVersions.map((version) => `--api-versions=${version}`),
    ...[...valueFiles, 'values.yaml'].map((file) => `--values=${file}`),
    ...flags,
  ]
  let output = await helm(...args)
  if (output.code !== 0 && LACKS_DEPENDENCIES.test(output.stderr)) {
    const { code } = await helm('dependency', 'update', chart)
    if (code !== 0) throw new CannotRender("helm cannot fetch the chart's dependencies")
    output = await helm(...args)
  }
  if (output.code === 0) return parseManifests(output.stdout, 'the output of helm')

  const cause = safeHelmMessage(output.stderr, true) ?? ''
  if (!OF_THE_COMMIT.test(output.stderr)) throw new CannotRender(cause)
  throw new InvalidSource(cause, 'Run helm template on that path, and commit the correction.')
}
