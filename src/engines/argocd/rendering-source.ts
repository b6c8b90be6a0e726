// Renders one source of an Application as Argo CD's repo server does.
import { existsSync, readFileSync, statSync } from 'node:fs'
import { join, posix } from 'node:path'
import { toJson } from '../../core/json.ts'
import { Failure } from '../../core/problem.ts'
import { isInside } from '../../git/checkout.ts'
import type { KubeClient } from '../../kube/client.ts'
import type { Manifest } from '../../kube/objects.ts'
import { filesBelow, kustomizationIn } from '../../manifests/folders.ts'
import { helmTemplate } from '../../manifests/helm.ts'
import { kustomize } from '../../manifests/kustomize.ts'
import { AS_ARGOCD_READS, parseManifests } from '../../manifests/parse.ts'
import { CannotRender, InvalidSource, type Rendered, type RenderJob } from '../../manifests/render-job.ts'
import type { RootPatch } from '../../run/state.ts'
import type { Source } from './application.ts'
import { matchesGlob } from './glob.ts'

export interface SourceSettings extends Source {
  plugin?: object
  directory?: { recurse?: boolean; include?: string; exclude?: string; jsonnet?: object }
  kustomize?: { patches?: RootPatch[]; components?: string[]; images?: string[]; namespace?: string }
  helm?: {
    releaseName?: string
    valueFiles?: string[]
    ignoreMissingValueFiles?: boolean
    values?: string
    valuesObject?: object
    parameters?: { name?: string; value?: string; forceString?: boolean }[]
    skipCrds?: boolean
    skipTests?: boolean
    skipSchemaValidation?: boolean
  }
}

interface SourceToRender {
  readonly kube: KubeClient
  readonly buildOptions: string
  /** The Application's name. */
  readonly name: string
  readonly namespace?: string
  readonly path: string
  readonly settings: SourceSettings
}

const KUSTOMIZE_FIELDS = ['patches', 'components', 'images', 'namespace']
const HELM_FIELDS = [
  ...['releaseName', 'valueFiles', 'ignoreMissingValueFiles', 'values', 'valuesObject', 'parameters'],
  ...['skipCrds', 'skipTests', 'skipSchemaValidation'],
]
const IMAGE = /^(?:(?<name>[^=]+)=)?(?<newName>.+?)(?::(?<newTag>[^:/@]+))?(?:@(?<digest>.+))?$/

export async function renderSource(job: RenderJob, source: SourceToRender): Promise<Rendered> {
  const { settings, name } = source
  const folder = join(job.checkout.folder, source.path)
  if (settings.plugin) throw new CannotRender('a plugin renders it')
  const overrides = ['.argocd-source.yaml', `.argocd-source-${name}.yaml`].find((file) =>
    existsSync(join(folder, file)),
  )
  if (overrides) throw new CannotRender(`${overrides} changes its settings`)
  if (/\$\{?ARGOCD_/.test(toJson(settings))) throw new CannotRender("its settings use Argo CD's variables")

  // Argo CD drops a setting that is empty before it chooses the tool.
  const isSet = (tool?: object): boolean => Object.values(tool ?? {}).some((value) => !isEmpty(value))
  const chosen = (['kustomize', 'helm', 'directory'] as const).find((tool) => isSet(settings[tool]))
  const found = kustomizationIn(folder) ? 'kustomize' : existsSync(join(folder, 'Chart.yaml')) ? 'helm' : 'directory'
  const tool = chosen ?? found
  const format = tool === 'directory' ? 'plain' : tool
  try {
    if (format === 'kustomize') return { format, objects: await renderKustomization(job, folder, source) }
    if (format === 'helm') return { format, objects: await renderChart(job, folder, source) }
    return { format, objects: readDirectory(job, source) }
  } catch (error) {
    if (error instanceof CannotRender) error.format = format
    throw error
  }
}

function renderKustomization(job: RenderJob, folder: string, source: SourceToRender): Promise<Manifest[]> {
  if (!kustomizationIn(folder)) {
    const cause = 'its source has Kustomize settings, but the path has no kustomization'
    throw new InvalidSource(cause, 'Commit a kustomization.yaml there, or remove spec.source.kustomize.')
  }
  const { patches, components, images, namespace } = known(source.settings, 'kustomize', KUSTOMIZE_FIELDS)
  const fields = {
    patches,
    namespace,
    components: components?.map((path) => pathInRepository(job, folder, path)),
    images: images
      ?.map((image) => IMAGE.exec(image)?.groups)
      .map((one) => ({ ...one, name: one?.name ?? one?.newName })),
  }
  return kustomize(job, {
    bases: [folder],
    fields: Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value))),
    enablesHelm: source.buildOptions.includes('--enable-helm'),
    readsAnyFile: source.buildOptions.includes('LoadRestrictionsNone'),
  })
}

async function renderChart(job: RenderJob, chart: string, source: SourceToRender): Promise<Manifest[]> {
  const helm = known(source.settings, 'helm', HELM_FIELDS)
  const valueFiles = (helm.valueFiles ?? []).flatMap((name) => {
    if (/^\w+:|[$*?[]/.test(name)) throw new CannotRender('one of its value files is not a plain path')
    const file = pathInRepository(job, chart, name)
    if (existsSync(file)) return [file]
    if (helm.ignoreMissingValueFiles) return []
    if (!/\.(ya?ml|json)$/.test(name)) throw new CannotRender(`its value file ${name} was not fetched`)
    throw new InvalidSource(`its value file ${name} does not exist`, 'Commit that file, or take it out of valueFiles.')
  })
  const parameters = (helm.parameters ?? []).map(({ name, value = '', forceString }) => {
    const isList = value.startsWith('{') && value.endsWith('}')
    return `${forceString ? '--set-string' : '--set'}=${name}=${isList ? value : value.replace(/(?<!\\),/g, '\\,')}`
  })
  const switches = {
    '--include-crds': !helm.skipCrds,
    '--skip-tests': helm.skipTests,
    '--skip-schema-validation': helm.skipSchemaValidation,
  }
  return helmTemplate(job, {
    chart,
    release: helm.releaseName || source.name,
    namespace: source.namespace,
    capabilities: await source.kube.capabilities(),
    valueFiles,
    values: helm.valuesObject ? toJson(helm.valuesObject) : helm.values,
    flags: [...parameters, ...Object.entries(switches).flatMap(([flag, isOn]) => (isOn ? flag : []))],
  })
}

function readDirectory({ checkout }: RenderJob, { path, settings }: SourceToRender): Manifest[] {
  const { recurse, include, exclude } = settings.directory ?? {}
  const names = filesBelow(checkout.files, path)
    .filter((name) => /\.(ya?ml|json|jsonnet)$/.test(name) && (recurse || !name.includes('/')))
    .filter((name) => (!include || matchesGlob(name, include)) && !(exclude && matchesGlob(name, exclude)))
  if (names.some((name) => name.endsWith('.jsonnet'))) throw new CannotRender('it has Jsonnet files')

  return names.flatMap((name) => {
    const file = join(checkout.folder, path, name)
    const text = statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, 'utf8') : ''
    if (text.includes('+argocd:skip-file-rendering')) return []
    try {
      return parseManifests(text, posix.join(path, name), AS_ARGOCD_READS)
    } catch (error) {
      // Argo CD passes over a file that does not look like a manifest.
      const isManifest = ['apiVersion:', 'kind:', 'metadata:'].every((field) => text.includes(field))
      if (isManifest || !(error instanceof Failure)) throw error
      return []
    }
  })
}

/** Returns a tool's settings, unless they have a field that the runner does not act on. */
function known<Tool extends 'kustomize' | 'helm'>(
  settings: SourceSettings,
  tool: Tool,
  fields: readonly string[],
): NonNullable<SourceSettings[Tool]> {
  const given = settings[tool] ?? {}
  const other = Object.entries(given).find(([field, value]) => !fields.includes(field) && !isEmpty(value))
  if (other) throw new CannotRender(`it sets ${tool}.${other[0]}`)
  return given
}

/** A path that starts with a slash starts at the top of the repository. */
function pathInRepository({ checkout }: RenderJob, folder: string, path: string): string {
  const resolved = join(path.startsWith('/') ? checkout.folder : folder, path)
  if (!isInside(checkout.folder, resolved)) throw new CannotRender(`${path} is outside the repository`)
  return resolved
}

function isEmpty(value: unknown): boolean {
  return !value || (typeof value === 'object' && Object.keys(value).length === 0)
}
