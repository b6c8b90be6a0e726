import { mkdtempSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { toJson } from '../core/json.ts'
import { Failure } from '../core/problem.ts'
import { runProgram } from '../core/subprocess.ts'
import type { Checkout } from '../git/checkout.ts'
import type { Manifest } from '../kube/objects.ts'
import { refuseFilesOutside, refuseFoldersOutside } from './confinement.ts'
import { filesBelow } from './folders.ts'
import { helmCommandIn } from './helm.ts'
import { BeyondLimits, parseManifests } from './parse.ts'
import { readPlainTree } from './plain-tree.ts'
import { explainRenderError } from './render-error.ts'
import { CannotRender, InvalidSource, OptionMissing, type RenderJob } from './render-job.ts'

const RENDERERS = [
  { program: 'kustomize', verb: 'build' },
  { program: 'kubectl', verb: 'kustomize' },
  { program: 'oc', verb: 'kustomize' },
]
/** The runner's network and its version of kustomize are not the engine's, so these errors prove nothing. */
const OF_THE_RUNNER = /failed to run '|timeout running|no 'git' program|https?:\/\/|unable to run: '/
const OF_THE_COMMIT =
  /no such file or directory|unable to find one of 'kustomization|cycle detected|yaml: line \d|missing (metadata\.name|kind|Resource metadata)|already registered id|no matches for Id|operation does not apply|unable to parse SM or JSON patch/
const OUTSIDE_ITS_FOLDER = /security; file '[^']*' is not in or below/
const MISSING_FILE = /lstat ([^\s']+): no such file/

export interface KustomizeBuild {
  /** Folders with a kustomization, as absolute paths. */
  readonly bases: readonly string[]
  readonly objects?: readonly Manifest[]
  /** Fields of a kustomization that the engine lays over them. `components` are absolute paths. */
  readonly fields?: { readonly components?: readonly string[]; readonly patches?: readonly object[] } & Readonly<
    Record<string, unknown>
  >
  readonly enablesHelm?: boolean
  /** Whether a kustomization may read files outside its own folder. */
  readonly readsAnyFile?: boolean
}

export async function findKustomize(): Promise<(typeof RENDERERS)[number] | undefined> {
  const { which } = await import('@actions/io')
  const paths = await Promise.all(RENDERERS.map(({ program }) => which(program)))
  return RENDERERS.find((_, index) => paths[index])
}

/** Builds as an engine would, with no plugins. Without kustomize, only plain lists of resources can be built. */
export async function kustomize(job: RenderJob, build: KustomizeBuild): Promise<Manifest[]> {
  const { checkout, env, signal } = job
  const renderer = await findKustomize()
  if (!renderer) return buildPlainly(checkout, build)

  refuseFoldersOutside(checkout, [...build.bases, ...(build.fields?.components ?? [])])
  if (build.fields?.patches?.some((patch) => 'path' in patch)) throw new CannotRender('one of its patches names a file')
  const { program, verb } = renderer
  const args = [
    verb,
    folderToBuild(job, build),
    ...(build.enablesHelm ? ['--enable-helm', `--helm-command=${helmCommandIn(job.scratch)}`] : []),
  ]
  const options = { cwd: job.scratch, env: { ...env, TMPDIR: job.scratch }, signal }
  let output = await runProgram(program, args, options)
  if (output.code !== 0 && OUTSIDE_ITS_FOLDER.test(output.stderr)) {
    if (!build.readsAnyFile) throw new OptionMissing('load restrictor')
    refuseFilesOutside(checkout)
    output = await runProgram(program, [...args, '--load-restrictor=LoadRestrictionsNone'], options)
    // The file may be one that was not fetched.
    if (output.code !== 0) throw new CannotRender(causeOf(program, output.stderr, checkout))
  }
  if (output.code === 0) return parseManifests(output.stdout, `the output of ${program}`)

  if (output.stderr.includes('must specify --enable-helm')) throw new OptionMissing('helm')
  const missing = relative(checkout.folder, MISSING_FILE.exec(output.stderr)?.[1] ?? '/')
  const wasNotFetched = checkout.files.includes(missing) || filesBelow(checkout.files, missing).length > 0
  if (wasNotFetched) throw new CannotRender(`it reads ${missing}, which is in no kustomization's folder`)
  const cause = causeOf(program, output.stderr, checkout)
  if (OF_THE_RUNNER.test(output.stderr) || !OF_THE_COMMIT.test(output.stderr)) throw new CannotRender(cause)
  throw new InvalidSource(cause, 'Run kustomize build on that path, and commit the correction.')
}

function causeOf(program: string, stderr: string, { folder }: Checkout): string {
  return `${program} cannot build it: ${explainRenderError(stderr.replaceAll(`${folder}/`, ''))}`
}

function buildPlainly({ folder }: Checkout, { bases, objects = [], fields = {} }: KustomizeBuild): Manifest[] {
  const missing = new CannotRender('it takes kustomize, and none of kustomize, kubectl and oc is on PATH')
  if (Object.keys(fields).length > 0) throw missing
  try {
    return [...objects, ...bases.flatMap((base) => readPlainTree(base, folder))]
  } catch (error) {
    throw error instanceof Failure && !(error instanceof BeyondLimits) ? missing : error
  }
}

/** Several children may build one base with different fields, so the fields go into a kustomization of their own. */
function folderToBuild({ scratch }: RenderJob, { bases, objects = [], fields = {} }: KustomizeBuild): string {
  const [only, ...others] = bases
  if (only && others.length + objects.length + Object.keys(fields).length === 0) return only
  const folder = mkdtempSync(join(scratch, 'kustomization-'))
  const fromHere = (path: string): string => relative(folder, path)
  const resources = ['objects.yaml', ...bases.map(fromHere)]
  const kustomization = { ...fields, resources, components: fields.components?.map(fromHere) }
  writeFileSync(join(folder, 'objects.yaml'), objects.map(toJson).join('\n---\n'))
  writeFileSync(join(folder, 'kustomization.yaml'), toJson(kustomization))
  return folder
}
