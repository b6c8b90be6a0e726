// What the scenarios of Argo CD's tree share: a cluster that follows `main`, and the objects that tests commit to it.
import { stringify } from 'yaml'
import { commitOverlay } from '../e2e/baseline.ts'
import { subscription, withInputs } from '../e2e/operator-story.ts'
import { manifest } from '../sandbox/api/objects.ts'
import { podTemplate } from '../sandbox/controllers/kubelet.ts'

export const NAMESPACE = 'openshift-gitops'
export const REPOSITORY = 'https://github.com/org/aro-gitops-bootstrap.git'

export const object = (apiVersion, kind, id, fields = {}) => ({ apiVersion, ...manifest(kind, id, fields) })
export const note = (name, text = 'one') => object('v1', 'ConfigMap', `default/${name}`, { data: { text } })

export const operator = (name, spec = {}) => [
  object('v1', 'Namespace', name),
  object('operators.coreos.com/v1', 'OperatorGroup', `${name}/${name}`),
  { apiVersion: 'operators.coreos.com/v1alpha1', ...subscription(`${name}/${name}`, { channel: 'stable', ...spec }) },
]

export function deployment(name, image, spec = {}) {
  const labels = { app: name }
  const template = podTemplate(name, image, { labels })
  return object('apps/v1', 'Deployment', `${NAMESPACE}/${name}`, {
    spec: { replicas: 1, selector: { matchLabels: labels }, template, ...spec },
  })
}

const specOf = (path, source = {}) => ({
  project: 'default',
  source: { repoURL: REPOSITORY, targetRevision: 'main', path, ...source },
  destination: { server: 'https://kubernetes.default.svc' },
  syncPolicy: { automated: { prune: true, selfHeal: true } },
})

/** An Application that syncs the folder `apps/<name>`. */
export function application(name, { source = {}, metadata = {}, ...spec } = {}) {
  const fields = { metadata, spec: { ...specOf(`apps/${name}`, source), ...spec } }
  return object('argoproj.io/v1alpha1', 'Application', `${NAMESPACE}/${name}`, fields)
}

/** An ApplicationSet with an Application for each folder under `<name>/`. */
export function applicationSet(name, git = {}) {
  const generators = [{ git: { repoURL: REPOSITORY, revision: 'main', directories: [{ path: `${name}/*` }], ...git } }]
  const template = { metadata: { name: '{{path.basename}}' }, spec: specOf('{{path}}') }
  return object('argoproj.io/v1alpha1', 'ApplicationSet', `${NAMESPACE}/${name}`, { spec: { generators, template } })
}

/** `fields` go into the root's kustomization. */
export function treeOf(cluster, fields = {}) {
  const options = (inputs) => withInputs({ 'gitops-revision': 'main', ...inputs })
  return {
    start: (inputs = {}) => cluster.start(options(inputs)),
    run: (inputs = {}) => cluster.run(options(inputs)),
    /** Makes these the objects of the root's overlay, beside the base. */
    commitRoot: (objects) => commitOverlay(cluster.git.own, objects, undefined, fields),
    /** Maps each folder to its objects. */
    commitFolders(folders) {
      const files = Object.entries(folders).map(([folder, objects]) => [
        `${folder}/all.yaml`,
        objects && objects.map((one) => stringify(one)).join('---\n'),
      ])
      return cluster.git.own.commit(Object.fromEntries(files))
    },
    textOf: (name) => cluster.peek('ConfigMap', `default/${name}`)?.data.text,
  }
}

/** The tree of a run's result, as `name: state`. */
export const statesOf = (run) =>
  Object.fromEntries(run.result.tree.map(({ object, state }) => [object.split('/').at(-1), state]))
