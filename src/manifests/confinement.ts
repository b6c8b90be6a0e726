// Kustomize reads wherever a commit tells it to. These checks keep the files of the runner out of a plan.
import { readFileSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { isMapping } from '../core/json.ts'
import { Failure } from '../core/problem.ts'
import { isInside, type Checkout } from '../git/checkout.ts'
import { isFolder, isKustomization, kustomizationIn } from './folders.ts'
import { parseYamlStream } from './parse.ts'
import { CannotRender } from './render-job.ts'

/** The configuration of these may name files too, in ways that are not searched here. */
const PLUGIN_FIELDS = ['generators', 'transformers', 'validators']
const FOLDER_FIELDS = ['resources', 'bases', 'components', ...PLUGIN_FIELDS]

/** The load restrictor confines files to their kustomization's folder, but that folder may be anywhere. */
export function refuseFoldersOutside({ folder: top }: Checkout, start: readonly string[]): void {
  const folders = new Set(start)
  for (const folder of folders) {
    const file = kustomizationIn(folder)
    if (!file) continue
    const kustomization = readKustomization(file)
    const entries = FOLDER_FIELDS.flatMap((field) => stringsOf(kustomization[field]))
    const paths = entries.filter((entry) => !entry.includes('\n')).map((entry) => resolve(folder, entry))
    if (!paths.every((path) => isInside(top, path))) throw mayLeave(top, file)
    for (const path of paths.filter(isFolder)) folders.add(path)
  }
}

/** Without its load restrictor, kustomize reads any file that a kustomization names. */
export function refuseFilesOutside({ folder: top, files }: Checkout): void {
  for (const file of files.filter(isKustomization).map((path) => join(top, path))) {
    const kustomization = readKustomization(file)
    // A generator names a file as `path` or as `key=path`.
    const paths = stringsOf(kustomization).flatMap((text) => [text, text.slice(text.indexOf('=') + 1)])
    const leaves = (path: string): boolean => !isInside(top, resolve(dirname(file), path))
    if (paths.some(leaves) || PLUGIN_FIELDS.some((field) => field in kustomization)) throw mayLeave(top, file)
  }
}

function readKustomization(file: string): Record<string, unknown> {
  try {
    return parseYamlStream(readFileSync(file, 'utf8'), file, { allowsDuplicateKeys: true }).find(isMapping) ?? {}
  } catch (error) {
    if (!(error instanceof Failure)) throw error
    throw new CannotRender(`one of its kustomizations cannot be checked: ${error.problems[0]?.cause}`)
  }
}

function mayLeave(top: string, file: string): CannotRender {
  return new CannotRender(`${relative(top, file)} may read files outside the repository`)
}

function stringsOf(value: unknown): string[] {
  if (typeof value === 'string') return [value]
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsOf) : []
}
