import { readdirSync, readFileSync } from 'node:fs'
import { join, relative } from 'node:path'

/** The files of an example repository, as a user would copy them. */
export function exampleFiles(name = 'cluster-config'): Record<string, string> {
  const folder = join('docs/examples', name)
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  const paths = entries.map(({ parentPath, name }) => join(parentPath, name))
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, 'utf8')]))
}

/** The smallest cluster-config repository: one overlay, `public`, with OpenShift GitOps alone. */
export function smallestFiles(): Record<string, string> {
  const names = readdirSync('gitops/bootstrap')
  return Object.fromEntries(
    names.map((name) => [`overlays/public/${name}`, readFileSync(`gitops/bootstrap/${name}`, 'utf8')]),
  )
}
