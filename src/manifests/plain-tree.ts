import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import { isMapping } from '../core/json.ts'
import { Failure } from '../core/problem.ts'
import { isInside } from '../git/checkout.ts'
import { describe, keyOf, type Manifest } from '../kube/objects.ts'
import { withoutUrlCredentials } from '../parsing/url-credentials.ts'
import { isFolder, kustomizationIn } from './folders.ts'
import { AS_KUSTOMIZE_READS, parseManifests, parseYamlStream } from './parse.ts'

const PLAIN_FIELDS = ['apiVersion', 'kind', 'metadata', 'resources']
const LOCAL_CONFIG = 'config.kubernetes.io/local-config'
const KEEP_IT_PLAIN =
  'Keep the bundled tree to lists of local files and folders, or set overlays-path, which renders with kustomize.'

/**
 * What `kustomize build` gives for a tree of plain `resources:` lists, in the order listed, without kustomize.
 * No folder outside `top` is read.
 */
export function readPlainTree(folder: string, top = '/'): Manifest[] {
  const objects = readFolder(folder, top, []).filter(
    ({ metadata }) => (metadata.annotations?.[LOCAL_CONFIG] ?? 'false') === 'false',
  )
  for (const [first, second] of Map.groupBy(objects, (object) => keyOf(object)).values()) {
    if (first && second) throw invalid(folder, `it holds ${describe(first)} twice`, 'List each object once.')
  }
  return objects
}

function readFolder(folder: string, top: string, parents: readonly string[]): Manifest[] {
  const file = kustomizationIn(folder)
  if (!file) throw invalid(folder, 'it has no kustomization.yaml', 'Add one that lists the resources.')
  const identity = realpathSync(file)
  if (parents.includes(identity)) throw invalid(file, 'it includes itself', 'Remove the circular entry.')

  return resourcesOf(file).flatMap((entry) => {
    const path = resolve(folder, entry)
    if (isFolder(path) && isInside(top, path)) return readFolder(path, top, [...parents, identity])
    if (existsSync(path) && isInside(folder, path))
      return parseManifests(readFileSync(path, 'utf8'), path, AS_KUSTOMIZE_READS)
    throw invalid(file, `resource ${withoutUrlCredentials(entry)} is not a local file or folder`, KEEP_IT_PLAIN)
  })
}

function resourcesOf(file: string): string[] {
  const kustomization = parseYamlStream(readFileSync(file, 'utf8'), file).find(isMapping) ?? {}
  const others = Object.keys(kustomization).filter((field) => !PLAIN_FIELDS.includes(field))
  if (others.length > 0) throw invalid(file, `it uses ${others.join(', ')}, which needs kustomize`, KEEP_IT_PLAIN)
  const { resources } = kustomization
  if (Array.isArray(resources) && resources.every((entry) => typeof entry === 'string')) return resources
  throw invalid(file, 'resources is not a list of paths', KEEP_IT_PLAIN)
}

function invalid(object: string, cause: string, fix: string): Failure {
  return new Failure({ code: 'OVERLAY_INVALID', object, cause, fix })
}

/** The one object in a bundled file. */
export function readManifest(file: string): Manifest {
  const [object, ...others] = parseManifests(readFileSync(file, 'utf8'), file)
  if (!object || others.length > 0) throw invalid(file, 'it does not hold exactly one object', 'Keep it to one.')
  return object
}
