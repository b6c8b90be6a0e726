import { dirname, join, posix } from 'node:path'
import { distance } from 'fastest-levenshtein'
import { listOf } from '../../core/problem.ts'
import { isInside, type Checkout } from '../../git/checkout.ts'
import { filesBelow, isFolder, isKustomization } from '../../manifests/folders.ts'
import { CannotRender, InvalidSource } from '../../manifests/render-job.ts'

const MOST_SUGGESTED = 5

/** Throws unless the commit has a folder at `path`. `setting` is where the user gives that path. */
export function checkPath({ folder, files, submodules }: Checkout, path: string, setting: string): void {
  if (!isInside(folder, join(folder, path))) throw new CannotRender('its path is outside the repository')
  const isInSubmodule = (submodule: string): boolean => posix.join(path, '/').startsWith(`${submodule}/`)
  if (submodules.some(isInSubmodule)) throw new CannotRender('its path is in a submodule')
  if (isFolder(join(folder, path)) || filesBelow(files, path).length > 0) return
  throw new InvalidSource('the path is not in the repository', suggestFolders(files, path, setting))
}

/** Names the folders with manifests that are most like `path`. */
export function suggestFolders(files: readonly string[], path: string, setting: string): string {
  const isPackage = (file: string): boolean => isKustomization(file) || posix.basename(file) === 'Chart.yaml'
  const isManifest = (file: string): boolean => /\.ya?ml$/.test(file) && !file.startsWith('.')
  const packages = files.filter(isPackage).map(dirname)
  const isLoose = (folder: string): boolean => !packages.some((one) => folder.startsWith(`${one}/`))
  const folders = new Set([...packages, ...new Set(files.filter(isManifest).map(dirname)).values().filter(isLoose)])
  folders.delete(posix.normalize(path))

  const hasOtherName = (folder: string): number => Number(posix.basename(folder) !== posix.basename(path))
  const closest = [...folders].sort(
    (a, b) => hasOtherName(a) - hasOtherName(b) || distance(a, path) - distance(b, path),
  )
  return closest.length > 0
    ? `Set ${setting} to a folder that has manifests at this revision: ${listOf(closest, MOST_SUGGESTED)}.`
    : 'Commit manifests there. No other folder has any at this revision.'
}
