// Which Applications the runner follows, and with which of Argo CD's settings it renders them.
import { together } from '../../core/problem.ts'
import type { GitSource } from '../../core/result.ts'
import { foreignPatches } from '../../features/operator-choices/patches.ts'
import type { KubeClient } from '../../kube/client.ts'
import { merged } from '../../kube/comparison.ts'
import { KINDS, type ConfigMap } from '../../kube/kinds.ts'
import { isKind, type KubeObject, type Manifest } from '../../kube/objects.ts'
import {
  CannotRender,
  InvalidSource,
  OptionMissing,
  type Rendered,
  type RenderJob,
} from '../../manifests/render-job.ts'
import type { Sync, UnknownSync } from '../../run/sync.ts'
import { ARGOCD_NAMESPACE, ROOT_APPLICATION, sourceOf, type Application } from './application.ts'
import { isForThisCluster } from './branches.ts'
import { argoCdPatchCommand, INSTANCE } from './instance.ts'
import { renderSource, type SourceSettings } from './rendering-source.ts'
import { isAutomated } from './status.ts'

const FLAGS = { helm: '--enable-helm', 'load restrictor': '--load-restrictor LoadRestrictionsNone' }
const WAVE = 'argocd.argoproj.io/sync-wave'

interface RepoServer {
  readonly kube: KubeClient
  readonly buildOptions: string
  /** A plugin may claim any folder, and only the plugin knows which. */
  readonly hasPlugins: boolean
}

type ArgoCdWithPlugins = KubeObject & { spec?: { repo?: { sidecarContainers?: unknown[] } } }

/** The root as it will be once it points at `source`. The settings that others have put on it stay, but not our patches. */
export async function rootSync(kube: KubeClient, source: GitSource): Promise<Sync> {
  const [live, settings, argoCd] = await together([
    kube.get<Application>(ROOT_APPLICATION),
    kube.get<ConfigMap>(INSTANCE.settings),
    kube.get<ArgoCdWithPlugins>(INSTANCE.argoCd),
  ])
  const buildOptions = settings?.data?.['kustomize.buildOptions'] ?? ''
  const server = { kube, buildOptions, hasPlugins: Boolean(argoCd?.spec?.repo?.sidecarContainers?.length) }
  const { name, namespace, ...kind } = ROOT_APPLICATION
  const root = live ?? { ...kind, metadata: { name, namespace } }
  const patches = foreignPatches(live?.spec?.source?.kustomize?.patches)
  const theirs = merged(live?.spec?.source ?? {}, { kustomize: { patches } })
  return { ...syncOf(root, source, theirs, server, refuseOption), prunes: false }
}

function syncOf(
  application: Application,
  source: GitSource,
  settings: SourceSettings,
  server: RepoServer,
  onOptionMissing: (missing: OptionMissing) => Error,
): Sync {
  const { metadata, spec } = application
  const namespace = spec?.destination?.namespace || undefined
  const render = async (job: RenderJob): Promise<Rendered> => {
    if (server.hasPlugins) throw new CannotRender("Argo CD's repo server has a plugin, which may claim it")
    try {
      return await renderSource(job, { ...server, name: metadata.name, path: source.path, namespace, settings })
    } catch (error) {
      throw error instanceof OptionMissing ? onOptionMissing(error) : error
    }
  }
  const childrenIn = (objects: readonly Manifest[]): (Sync | UnknownSync)[] =>
    objects.flatMap((object) => {
      const metadata = { ...object.metadata, namespace: object.metadata.namespace ?? namespace ?? ARGOCD_NAMESPACE }
      return childOf({ ...object, metadata }, server) ?? []
    })
  return {
    owner: application,
    source,
    namespace,
    prunes: spec?.syncPolicy?.automated?.prune === true,
    render,
    childrenIn,
  }
}

function childOf(owner: Application, server: RepoServer): Sync | UnknownSync | undefined {
  if (isKind(owner, KINDS.applicationSet)) return { owner, reason: 'only Argo CD can run its generators' }
  if (!isKind(owner, KINDS.application) || !isAutomated(owner)) return undefined
  if (!isForThisCluster(owner)) return { owner, reason: 'it is for another cluster' }
  const { source: single, sources } = owner.spec ?? {}
  const [settings = {}, ...others] = sources?.length ? sources : [single]
  if (others.length > 0) return { owner, reason: 'it has several sources' }
  const source = sourceOf(settings)
  if (!source || 'chart' in settings) return { owner, reason: 'its source is not a folder in git' }
  return syncOf(owner, source, settings, server, awaitOption)
}

function refuseOption({ message, option }: OptionMissing): Error {
  const command = argoCdPatchCommand({ kustomizeBuildOptions: FLAGS[option] })
  return new InvalidSource(
    `${message}, which Argo CD allows only with ${FLAGS[option]} among its build options`,
    [
      'Move that part into a child Application, and commit the ArgoCD resource with that spec.kustomizeBuildOptions beside it.',
      `Where Argo CD already runs, you can set the option instead: ${command}`,
    ].join('\n'),
  )
}

/** Another part of the same commit may set the option before Argo CD renders a child. */
function awaitOption({ message, option }: OptionMissing): Error {
  return new CannotRender(`${message}, and the ArgoCD resource has no ${FLAGS[option]} in kustomizeBuildOptions yet`)
}

/** The objects that must wait for the sync: children, what follows a hook or an earlier wave, and what has sync options. */
export function needingSync(objects: readonly Manifest[]): Manifest[] {
  const annotationsOf = (object: Manifest): Record<string, string> => object.metadata.annotations ?? {}
  const waveOf = (object: Manifest): number => {
    const { 'argocd.argoproj.io/hook': hook = '', 'helm.sh/hook': helmHook = '', [WAVE]: wave } = annotationsOf(object)
    return hook.includes('PreSync') || /pre-(install|upgrade)/.test(helmHook) ? -Infinity : Number(wave) || 0
  }
  const firstWave = objects.reduce((first, object) => Math.min(first, waveOf(object)), 0)
  return objects.filter(
    (object) =>
      isKind(object, KINDS.application) ||
      isKind(object, KINDS.applicationSet) ||
      waveOf(object) > firstWave ||
      /(ServerSideApply|Replace|Force)=true|Validate=false/.test(
        annotationsOf(object)['argocd.argoproj.io/sync-options'] ?? '',
      ),
  )
}
