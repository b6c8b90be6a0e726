// The names of what the action installs, and ways to change it in git.
import { stringify } from 'yaml'

export const ROOT = 'openshift-gitops/cluster-config'
export const ARGOCD = 'openshift-gitops/openshift-gitops'
export const METADATA = 'openshift-gitops/aro-platform-metadata'
export const PULL_SECRET = 'kube-system/additional-pull-secret'
export const GITOPS = 'openshift-gitops-operator/openshift-gitops-operator'
export const ADMIN_GROUP = '99999999-9999-4999-8999-999999999999'

/** The objects that a run wrote or would write. */
export const changesOf = (run) =>
  run.result.changes
    .filter(({ action }) => action === 'created' || action === 'configured')
    .map(({ object }) => object)
    .sort()

export const matching = (lines, pattern) => lines.filter((line) => pattern.test(line))

export const pullSecretOn = async (cluster, id = PULL_SECRET) =>
  JSON.parse((await cluster.secretData(id))['.dockerconfigjson'])

/** Changes nothing in a kustomization, but a runner with git alone cannot render it. The engine then has to tell. */
export const TAKES_KUSTOMIZE = { buildMetadata: [] }

/** Commits the overlay `public` as the base and these objects, and returns the commit. */
export function commitOverlay(repository, objects, resources = ['../../base'], fields = {}) {
  const folder = 'gitops/overlays/public'
  const files = objects.map((object, index) => [`${folder}/${index}.yaml`, stringify(object)])
  const kustomization = { ...fields, resources: [...resources, ...objects.map((_, index) => `${index}.yaml`)] }
  return repository.commit({ ...Object.fromEntries(files), [`${folder}/kustomization.yaml`]: stringify(kustomization) })
}
