// What the tests of a cluster's source share, so that each runs under both engines.
import { readdirSync, readFileSync } from 'node:fs'
import { beforeAll } from '@jest/globals'
import { withInputs } from '../e2e/operator-story.ts'
import { addFlux } from '../sandbox/controllers/flux/flux.ts'
import { useCluster } from '../sandbox/jest.ts'

export const ENGINES = [
  { engine: 'argocd', namespace: 'openshift-gitops', tree: 'gitops', rootKinds: ['Application'] },
  { engine: 'flux', namespace: 'flux-system', tree: 'gitops/flux', rootKinds: ['GitRepository', 'Kustomization'] },
]

/** A cluster that offers the engine, and a run on it without Terraform's outputs. */
export function useEngine({ engine, namespace, rootKinds }) {
  const cluster = useCluster({ externalAuth: 'none' })
  beforeAll(async () => void (engine === 'flux' && (await addFlux(cluster))))
  const root = `${namespace}/cluster-config`

  async function remove(kinds = rootKinds) {
    for (const kind of kinds) await cluster.remove(kind, root)
    await cluster.until(() => kinds.every((kind) => !cluster.peek(kind, root)))
  }
  return {
    cluster,
    run: (inputs = {}, options = {}) => cluster.run({ ...withInputs({ engine, ...inputs }), ...options }),
    removeRoot: remove,
  }
}

/** A repository's files, with the engine's operator alone in `folder`. */
export function operatorFiles({ tree }, folder) {
  const names = readdirSync(`${tree}/bootstrap`)
  return Object.fromEntries(
    names.map((name) => [`${folder}/${name}`, readFileSync(`${tree}/bootstrap/${name}`, 'utf8')]),
  )
}
