import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { runProgram, type ProcessOutput } from '../core/subprocess.ts'
import type { Capabilities } from '../kube/capabilities.ts'
import type { Manifest } from '../kube/objects.ts'
import { valueAt } from '../parsing/document.ts'
import { safeHelmMessage } from './helm-message.ts'
import { AS_ARGOCD_READS, parseManifests, parseYamlStream } from './parse.ts'
import { CannotRender, InvalidSource, type RenderJob } from './render-job.ts'

const LACKS_DEPENDENCIES = /missing in charts\/ directory/
/** A chart's own `fail` is not among these, since it may be about an API that an operator has yet to bring. */
const OF_THE_COMMIT = /parse error|nil pointer|specifications of the schema/

/** Helm evaluates a release's name as a template, which can read its environment. So it gets only these variables. */
const HELM_VARIABLES = [
  ...['PATH', 'HOME', 'TMPDIR', 'SSL_CERT_FILE', 'SSL_CERT_DIR'],
  ...['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY'].flatMap((name) => [name, name.toLowerCase()]),
]
const HELM_HOMES = ['HELM_CACHE_HOME', 'HELM_CONFIG_HOME', 'HELM_DATA_HOME']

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
  if (template.release.includes('{{')) throw new CannotRender('its release name is a template')
  const { which } = await import('@actions/io')
  if (!(await which('helm'))) throw new CannotRender('it is a Helm chart, and helm is not on PATH')

  // Helm gets a home of its own, so that it uses none of the runner's plugins, repositories and clusters.
  const home = mkdtempSync(join(job.scratch, 'helm-'))
  const own = { ...Object.fromEntries(HELM_HOMES.map((name) => [name, home])), KUBECONFIG: join(home, 'none') }
  const inherited = Object.fromEntries(HELM_VARIABLES.map((name) => [name, job.env[name]]))
  const helm = (...args: string[]): Promise<ProcessOutput> =>
    runProgram('helm', args, { cwd: home, env: { ...inherited, ...own }, signal: job.signal })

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
    // Like Argo CD, this keeps to the versions in Chart.lock, for which Helm has to know each repository by a name.
    for (const [index, url] of repositoriesOf(chart).entries()) await helm('repo', 'add', `repository-${index}`, url)
    const { code } = await helm('dependency', 'build', chart)
    if (code !== 0) throw new CannotRender("helm cannot fetch the chart's dependencies")
    output = await helm(...args)
  }
  if (output.code === 0) return parseManifests(output.stdout, 'the output of helm', AS_ARGOCD_READS)

  const cause = safeHelmMessage(output.stderr, true) ?? ''
  if (!OF_THE_COMMIT.test(output.stderr)) throw new CannotRender(cause)
  throw new InvalidSource(cause, 'Run helm template on that path, and commit the correction.')
}

function repositoriesOf(chart: string): string[] {
  const [metadata] = parseYamlStream(readFileSync(join(chart, 'Chart.yaml'), 'utf8'), 'Chart.yaml', AS_ARGOCD_READS)
  const urls = [valueAt(metadata, 'dependencies')].flat().map((dependency) => String(valueAt(dependency, 'repository')))
  return [...new Set(urls.filter((url) => /^https?:\/\//.test(url)))]
}

/** Writes a program for kustomize to run as Helm. Kustomize has the repository's credential, which Helm must not see. */
export function helmCommandIn(scratch: string): string {
  const file = join(mkdtempSync(join(scratch, 'helm-')), 'helm-command')
  const kept = [...HELM_VARIABLES, ...HELM_HOMES].map((name) => `${name}="$${name}"`)
  writeFileSync(file, `#!/bin/sh\nexec env -i ${kept.join(' ')} helm "$@"\n`, { mode: 0o700 })
  return file
}
