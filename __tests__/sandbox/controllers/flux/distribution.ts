// Flux's own manifests, which the `flux` program holds.
import { execFileSync } from 'node:child_process'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseAllDocuments } from 'yaml'
import { output } from '../../execute.ts'
import { scratch, shared, tool } from '../../run-folder.ts'

const objectsIn = (text) => parseAllDocuments(text).flatMap((document) => document.toJS() ?? [])

let loaded

/** The version, and the CRDs, rights and Deployments of the source, kustomize and helm controllers. */
export function distribution() {
  const folder = shared('flux-distribution', (draft) => {
    const args = ['install', '--export', '--components=source-controller,kustomize-controller,helm-controller']
    const objects = objectsIn(execFileSync(tool('flux'), args, { encoding: 'utf8', env: { HOME: draft } }))
    const ofKind = (...kinds) => objects.filter(({ kind }) => kinds.includes(kind))
    const crds = ofKind('CustomResourceDefinition')
    const version = crds[0].metadata.labels['app.kubernetes.io/version'].slice(1)
    const rights = ofKind('ServiceAccount', 'ClusterRole', 'ClusterRoleBinding')
    writeFileSync(
      join(draft, 'flux.json'),
      JSON.stringify({ version, crds, rights, deployments: ofKind('Deployment') }),
    )
  })
  return (loaded ??= JSON.parse(readFileSync(join(folder, 'flux.json'), 'utf8')))
}

let watcherCrds

/** The CRDs that only source-watcher brings. No stand-in acts on their objects. */
export function sourceWatcherCrds() {
  const args = ['install', '--export', '--components=source-controller', '--components-extra=source-watcher']
  const exported = () => execFileSync(tool('flux'), args, { encoding: 'utf8', env: { HOME: scratch('flux') } })
  return (watcherCrds ??= objectsIn(exported()).filter(({ spec }) => spec?.group === 'source.extensions.fluxcd.io'))
}

/** The objects after a FluxInstance's `spec.kustomize.patches`. */
export async function patched(objects, patches = []) {
  if (patches.length === 0) return objects
  const folder = scratch('flux-patches')
  try {
    writeFileSync(join(folder, 'objects.json'), JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }))
    writeFileSync(join(folder, 'kustomization.yaml'), JSON.stringify({ resources: ['objects.json'], patches }))
    return objectsIn(await output(tool('kustomize'), ['build', folder]))
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
