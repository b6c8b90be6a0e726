// Which Kustomizations the runner follows, and how it renders them as the kustomize-controller does.
import { existsSync, readFileSync } from 'node:fs'
import { dirname, join, posix } from 'node:path'
import { toJson } from '../../core/json.ts'
import { together } from '../../core/problem.ts'
import type { GitSource } from '../../core/result.ts'
import { foreignPatches } from '../../features/operator-choices/patches.ts'
import { ignoredFiles, isInside } from '../../git/checkout.ts'
import type { KubeClient } from '../../kube/client.ts'
import { merged } from '../../kube/comparison.ts'
import { KINDS } from '../../kube/kinds.ts'
import { groupOf, isKind, type KubeObject, type Manifest } from '../../kube/objects.ts'
import { filesBelow, isKustomization, kustomizationIn } from '../../manifests/folders.ts'
import { kustomize, type KustomizeBuild } from '../../manifests/kustomize.ts'
import { AS_KUSTOMIZE_READS, parseManifests } from '../../manifests/parse.ts'
import {
  CannotRender,
  InvalidSource,
  OptionMissing,
  type Rendered,
  type RenderJob,
} from '../../manifests/render-job.ts'
import type { RootPatch } from '../../run/state.ts'
import type { Sync, UnknownSync } from '../../run/sync.ts'
import { applyPolicyOf } from './apply-policy.ts'
import { ROOT_KUSTOMIZATION } from './kustomization.ts'
import { FLUX_NAMESPACE, isFluxKind, type Reference } from './objects.ts'
import { SOURCE_ALIAS } from './source-alias.ts'
import { isEncrypted } from './sops.ts'
import { revisionOf, ROOT_SOURCE, type GitRepository } from './source.ts'

/** The YAML files that the source-controller leaves out of an artifact by default. */
const LEFT_OUT = [
  ...['.github/', '.circleci/', '.travis.yml', '.gitlab-ci.yml', 'appveyor.yml', '.drone.yml', 'cloudbuild.yaml'],
  ...['codeship-services.yml', 'codeship-steps.yml', '.goreleaser.yml', '.sops.yaml', '.flux.yaml'],
]
/** With one of these, the artifact of a GitRepository is not simply the files of its commit. */
const RESHAPING_FIELDS = ['ignore', 'include', 'sparseCheckout']

interface KustomizationInGit extends KubeObject {
  spec?: {
    path?: string
    sourceRef?: Reference
    suspend?: boolean
    kubeConfig?: object
    prune?: boolean
    targetNamespace?: string
    patches?: RootPatch[]
    images?: object[]
    components?: string[]
    commonMetadata?: object
    postBuild?: object
    namePrefix?: string
    nameSuffix?: string
  }
}

/** The GitRepositories that the tree has shown so far, by `namespace/name`. */
type Sources = ReadonlyMap<string, GitRepository>

/** The root as it will be once it points at `source`. The settings that others have put on it stay, but not our patches. */
export async function rootSync(kube: KubeClient, source: GitSource): Promise<Sync> {
  const [live, repository] = await together([
    kube.get<KustomizationInGit>(ROOT_KUSTOMIZATION),
    kube.get<GitRepository>(ROOT_SOURCE),
  ])
  const { name, namespace, ...kind } = ROOT_KUSTOMIZATION
  const root = live
    ? merged(live, { spec: { patches: foreignPatches(live.spec?.patches) } })
    : { ...kind, metadata: { name, namespace } }
  const fromRoot = (owner: KustomizationInGit, path: string, sources: Sources): Sync =>
    syncOf(owner, { ...source, path }, repository, (objects) => childrenIn(objects, sources))

  const childrenIn = (objects: readonly Manifest[], inherited: Sources): (Sync | UnknownSync)[] => {
    const repositories: GitRepository[] = objects.filter((object) => isKind(object, KINDS.gitRepository))
    const sources = new Map([...inherited, ...repositories.map((one) => [idOf(one.metadata), one] as const)])
    return objects.flatMap((owner: KustomizationInGit): Sync | UnknownSync | [] => {
      if (owner.spec?.suspend) return []
      if (isKind(owner, KINDS.helmRelease) || isKind(owner, KINDS.resourceSet))
        return { owner, reason: 'only its controller can render it' }
      if (!isKind(owner, KINDS.kustomization)) return []
      const { sourceRef, path = '.', kubeConfig } = owner.spec ?? {}
      if (kubeConfig) return { owner, reason: 'it is for another cluster' }
      const isGit = sourceRef?.kind === KINDS.gitRepository.kind
      const id = isGit ? idOf({ ...sourceRef, namespace: sourceRef.namespace ?? owner.metadata.namespace }) : ''
      if (id === idOf(ROOT_SOURCE) || (id === idOf(SOURCE_ALIAS) && !sources.has(id)))
        return fromRoot(owner, path, sources)
      const other = sources.get(id)
      if (!other?.spec?.url) return { owner, reason: 'its source is not a GitRepository that its parents hold' }
      const from = { repo: other.spec.url, revision: revisionOf(other.spec.ref), path }
      return syncOf(owner, from, other, (below) => childrenIn(below, sources))
    })
  }
  return { ...fromRoot(root, source.path, new Map()), prunes: false }
}

function idOf({ namespace = FLUX_NAMESPACE, name }: { namespace?: string; name: string }): string {
  return `${namespace}/${name}`
}

function syncOf(
  owner: KustomizationInGit,
  given: GitSource,
  repository: GitRepository | undefined,
  childrenIn: Sync['childrenIn'],
): Sync {
  // Flux keeps a path inside its source, however it starts.
  const source = { ...given, path: posix.join('.', posix.resolve('/', given.path)) }
  const render = async (job: RenderJob): Promise<Rendered> => {
    const reshaping = RESHAPING_FIELDS.find((field) => field in (repository?.spec ?? {}))
    if (reshaping) throw new CannotRender(`its GitRepository sets ${reshaping}`)
    try {
      return await renderKustomization(job, source.path, owner)
    } catch (error) {
      if (!(error instanceof OptionMissing)) throw error
      const fix = 'Replace helmCharts with a HelmRelease and a source for its chart.'
      throw new InvalidSource(`${error.message}, which Flux never builds`, fix)
    }
  }
  return { owner, source, prunes: owner.spec?.prune === true, render, childrenIn }
}

async function renderKustomization(job: RenderJob, path: string, { spec = {} }: KustomizationInGit): Promise<Rendered> {
  const { targetNamespace: namespace, patches, images, commonMetadata } = spec
  if (spec.namePrefix || spec.nameSuffix) throw new CannotRender('it sets namePrefix or nameSuffix')
  const folder = join(job.checkout.folder, path)
  const components = spec.components?.map((component) => join(folder, component))
  if (components?.some((component) => !isInside(job.checkout.folder, component) || !existsSync(component)))
    throw new CannotRender('one of its components is not in the repository')

  const format = kustomizationIn(folder) ? 'kustomize' : 'plain'
  const resources = format === 'kustomize' ? { bases: [folder] } : await findResources(job, path)
  const given = Object.entries({ namespace, patches, images, components }).filter(([, value]) => value?.length)
  const built = await kustomize(job, { ...resources, fields: Object.fromEntries(given), readsAnyFile: true })
  if (spec.postBuild && toJson(built).includes('${')) throw new CannotRender('Flux fills in its variables')
  // Flux decrypts a generator's files before kustomize names the Secret after their hash.
  const isNamedByCiphertext = (one: Manifest): boolean =>
    isEncrypted(one) && !('sops' in one) && /-[a-z\d]{10}$/.test(one.metadata.name)
  if (built.some(isNamedByCiphertext)) throw new CannotRender('it generates a Secret from a SOPS file')
  return { format, objects: built.map((object) => merged(object, { metadata: commonMetadata })) }
}

/** Without a kustomization, Flux takes every YAML file below the path, and a folder that has one as a whole. */
async function findResources(job: RenderJob, path: string): Promise<Pick<KustomizeBuild, 'bases' | 'objects'>> {
  const { checkout } = job
  const ignored = await ignoredFiles(checkout, '.sourceignore', LEFT_OUT, job)
  const files = filesBelow(checkout.files, path)
    .map((name) => posix.join(path, name))
    .filter((file) => !ignored.has(file) && existsSync(join(checkout.folder, file)))
  const folders = files.filter(isKustomization).map(dirname)
  const isLoose = (entry: string): boolean => !folders.some((folder) => entry.startsWith(`${folder}/`))
  return {
    bases: folders.filter(isLoose).map((folder) => join(checkout.folder, folder)),
    objects: files
      .filter((file) => /\.ya?ml$/.test(file) && isLoose(file))
      .flatMap((file) => parseManifests(readFileSync(join(checkout.folder, file), 'utf8'), file, AS_KUSTOMIZE_READS)),
  }
}

/** The objects that must wait for the sync: Flux's own, which would start to act, and those with a policy for applying. */
export function needingSync(objects: readonly Manifest[]): Manifest[] {
  const hasPolicy = (object: Manifest): boolean =>
    (['ssa', 'force', 'reconcile'] as const).some((policy) => applyPolicyOf(object, policy))
  return objects.filter((object) => isFluxKind(object) || groupOf(object).endsWith('.fluxcd.io') || hasPolicy(object))
}
