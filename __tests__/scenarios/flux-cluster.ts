// A cluster that Flux syncs from a branch, and ways to change that branch.
import { beforeAll, expect } from '@jest/globals'
import { stringify } from 'yaml'
import { manifest } from '../sandbox/api/objects.ts'
import { addFlux } from '../sandbox/controllers/flux/flux.ts'
import { podTemplate } from '../sandbox/controllers/kubelet.ts'
import { output } from '../sandbox/execute.ts'
import { useCluster } from '../sandbox/jest.ts'
import { tool } from '../sandbox/run-folder.ts'

export const ROOT = 'flux-system/cluster-config'

const OVERLAY = 'gitops/flux/overlays/public'

/** An object of the core API group. */
export const core = (kind, id, rest = {}) => ({ apiVersion: 'v1', ...manifest(kind, id, rest) })

export const note = (name, text) => core('ConfigMap', `default/${name}`, { data: { text } })

/** A Kustomization for the folder of `commitTree` that has its name. It neither retries nor polls within a test. */
export function layer(id, spec = {}, metadata = {}) {
  const sourceRef = { kind: 'GitRepository', name: 'cluster-config', namespace: 'flux-system' }
  const usual = { sourceRef, path: `layers/${id.split('/').at(-1)}`, interval: '1h', prune: false, wait: true }
  const object = core('Kustomization', id.includes('/') ? id : `flux-system/${id}`, {
    metadata,
    spec: { ...usual, ...spec },
  })
  return { ...object, apiVersion: 'kustomize.toolkit.fluxcd.io/v1' }
}

export function source(kind, id, spec) {
  return { ...core(kind, id, { spec: { interval: '1h', ...spec } }), apiVersion: 'source.toolkit.fluxcd.io/v1' }
}

export function workload(name, image, more = {}) {
  const labels = { app: name }
  const spec = {
    replicas: 1,
    selector: { matchLabels: labels },
    template: podTemplate(name, image, { labels }),
    ...more,
  }
  return { ...core('Deployment', `default/${name}`, { spec }), apiVersion: 'apps/v1' }
}

export const after = (...names) => ({ dependsOn: names.map((name) => ({ name })) })
export const blamed = ({ result }) => result.problems.map(({ code, object }) => `${code} ${object}`)

/** A cluster that is bootstrapped before the tests of the enclosing `describe`. `options.kustomization` goes into the root's. */
export function useFluxCluster(options = {}) {
  const cluster = useCluster()
  const optionsOf = (inputs) => ({ inputs: { engine: 'flux', 'gitops-revision': 'main', ...inputs } })
  const run = (inputs = {}) => cluster.run(optionsOf(inputs))
  const start = (inputs = {}) => cluster.start(optionsOf(inputs))
  const flux = {}

  /** Commits the overlay as the base and these objects or texts, with any other `files`, and returns the commit. */
  function commit(objects = [], patches = undefined, files = {}) {
    const names = objects.map((_, index) => `${index}.yaml`)
    const texts = objects.map((object) => (typeof object === 'string' ? object : stringify(object)))
    return cluster.git.own.commit({
      ...files,
      ...Object.fromEntries(names.map((name, index) => [`${OVERLAY}/${name}`, texts[index]])),
      [`${OVERLAY}/kustomization.yaml`]: stringify({
        ...options.kustomization,
        resources: ['../../base', ...names],
        patches,
      }),
    })
  }

  async function expectSynced(revision, inputs = {}) {
    const done = await run(inputs)
    expect(done).toSucceed()
    expect(done.outputs['synced-revision']).toBe(revision)
    return done
  }

  /** Commits the root's objects, and a folder of objects for each of the `layers`. */
  function commitTree(objects, layers = {}, files = {}) {
    const folders = Object.entries(layers).map(([name, held]) => [
      `layers/${name}/objects.yaml`,
      held.map((object) => stringify(object)).join('---\n'),
    ])
    return commit(objects, undefined, { ...Object.fromEntries(folders), ...files })
  }

  /** Runs the command that a failure prints after `lead`. */
  function runPrinted({ errors }, lead) {
    const [program, ...args] = new RegExp(`${lead}: (.*)`).exec(errors.join('\n'))[1].split(' ')
    if (program === 'oc') return cluster.kubectl(args)
    return output(tool(program), args, { env: { KUBECONFIG: cluster.kubeconfigPath, HOME: cluster.folder } })
  }

  beforeAll(async () => {
    Object.assign(flux, await addFlux(cluster, options))
    await expectSynced(cluster.git.own.head())
  })
  return { cluster, flux, run, start, commit, commitTree, expectSynced, runPrinted }
}
