import { existsSync, readdirSync, statSync } from 'node:fs'
import { join, posix } from 'node:path'

const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization']

export function kustomizationIn(folder: string): string | undefined {
  return KUSTOMIZATION_FILES.map((name) => join(folder, name)).find((file) => existsSync(file))
}

export function isKustomization(file: string): boolean {
  return KUSTOMIZATION_FILES.includes(posix.basename(file))
}

/** Those of a repository's files that are in or below the folder `path`, relative to it. */
export function filesBelow(files: readonly string[], path: string): string[] {
  const prefix = posix.join(path, '/').replace(/^\.\/$/, '')
  return files.filter((file) => file.startsWith(prefix)).map((file) => file.slice(prefix.length))
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory()
}

/** The names of the subfolders that hold a kustomization, sorted. */
export function listOverlays(folder: string): string[] {
  const names = isFolder(folder) ? readdirSync(folder) : []
  return names.filter((name) => kustomizationIn(join(folder, name))).sort()
}
