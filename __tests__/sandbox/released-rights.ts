// An identity with exactly the rights that the manual of release 1.0 gave for `verify`, under "Cluster rights".
import { readFileSync } from 'node:fs'
import { parseAllDocuments } from 'yaml'
import { manifest } from './api/objects.ts'

const EVERYWHERE = ''
const OLM = ['subscriptions', 'clusterserviceversions', 'installplans', 'catalogsources']

/** Each row has a namespace, what may be read by name there, and what may be listed. */
const COMMON = [
  [EVERYWHERE, ['clusterversions', 'infrastructures', 'authentications'], ['nodes', 'pods', 'jobs']],
  [
    EVERYWHERE,
    ['clustersecretstores', 'externalsecretsconfigs', 'deployments'],
    ['operatorgroups', 'packagemanifests'],
  ],
  [EVERYWHERE, OLM, OLM],
  ['kube-system', ['secrets', 'daemonsets', 'externalsecrets'], ['externalsecrets']],
  ['external-secrets-operator', ['jobs']],
]
const BY_ENGINE = {
  argocd: [
    ['openshift-config', ['secrets', 'configmaps']],
    ['openshift-gitops', ['secrets', 'configmaps', 'applications', 'appprojects', 'argocds', 'routes'], ['secrets']],
  ],
  flux: [
    [EVERYWHERE, [], ['fluxinstances']],
    // The manual left out the list of Deployments, without which that release failed too.
    ['flux-system', ['secrets', 'configmaps', 'fluxinstances', 'gitrepositories', 'kustomizations'], ['deployments']],
  ],
}

function overlayRows(engine) {
  const overlay = readFileSync(`__tests__/fixtures/released/v1.0.0/${engine}/overlay.yaml`, 'utf8')
  return parseAllDocuments(overlay)
    .map((document) => document.toJS())
    .map(({ kind, metadata }) => [metadata.namespace ?? EVERYWHERE, [`${kind.toLowerCase()}s`]])
}

function rulesOf([, get, list = []]) {
  return Object.entries({ get, list })
    .filter(([, resources]) => resources.length > 0)
    .map(([verb, resources]) => ({ apiGroups: ['*'], resources, verbs: [verb] }))
}

/** Returns the inputs of a `verify` as such an identity. */
export async function releasedRightsInputs(cluster, engine) {
  const rows = Map.groupBy([...COMMON, ...BY_ENGINE[engine], ...overlayRows(engine)], ([namespace]) => namespace)
  const token = await cluster.tokenFor(rows.get(EVERYWHERE).flatMap(rulesOf))
  const name = Object.keys(cluster.server.tokens).find((user) => cluster.server.tokens[user] === token)
  rows.delete(EVERYWHERE)
  for (const [namespace, local] of rows) {
    await cluster.create(manifest('Role', `${namespace}/${name}`, { rules: local.flatMap(rulesOf) }))
    const binding = { roleRef: { kind: 'Role', name }, subjects: [{ kind: 'User', name }] }
    await cluster.create(manifest('RoleBinding', `${namespace}/${name}`, binding))
  }
  return { mode: 'verify', kubeconfig: cluster.kubeconfig({ token }) }
}
