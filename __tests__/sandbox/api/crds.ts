import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'yaml'
import { shared } from '../run-folder.ts'

const namespaced = (kind, version, more = {}) => ({ kind, version, scope: 'Namespaced', ...more })
const clusterWide = (kind, version) => ({ kind, version, scope: 'Cluster' })
const NO_STATUS_SUBRESOURCE = { subresources: {} }

const BASE = {
  'authentications.config.openshift.io': clusterWide('Authentication', 'v1'),
  'clusteroperators.config.openshift.io': clusterWide('ClusterOperator', 'v1'),
  'clusterversions.config.openshift.io': clusterWide('ClusterVersion', 'v1'),
  'consoles.config.openshift.io': clusterWide('Console', 'v1'),
  'operatorhubs.config.openshift.io': clusterWide('OperatorHub', 'v1'),
  'infrastructures.config.openshift.io': clusterWide('Infrastructure', 'v1'),
  'routes.route.openshift.io': namespaced('Route', 'v1'),
  'catalogsources.operators.coreos.com': namespaced('CatalogSource', 'v1alpha1'),
  'clusterserviceversions.operators.coreos.com': namespaced('ClusterServiceVersion', 'v1alpha1', {
    shortNames: ['csv'],
  }),
  'installplans.operators.coreos.com': namespaced('InstallPlan', 'v1alpha1'),
  'operatorgroups.operators.coreos.com': namespaced('OperatorGroup', 'v1'),
  'subscriptions.operators.coreos.com': namespaced('Subscription', 'v1alpha1'),
  'packagemanifests.packages.operators.coreos.com': namespaced('PackageManifest', 'v1', NO_STATUS_SUBRESOURCE),
}
const KNOWN = {
  ...BASE,
  'agentserviceconfigs.agent-install.openshift.io': clusterWide('AgentServiceConfig', 'v1beta1'),
  'applications.argoproj.io': namespaced('Application', 'v1alpha1', NO_STATUS_SUBRESOURCE),
  'applicationsets.argoproj.io': namespaced('ApplicationSet', 'v1alpha1'),
  'appprojects.argoproj.io': namespaced('AppProject', 'v1alpha1', NO_STATUS_SUBRESOURCE),
  'argocds.argoproj.io': namespaced('ArgoCD', 'v1beta1'),
  'clusterdeployments.hive.openshift.io': namespaced('ClusterDeployment', 'v1'),
  'clusterissuers.cert-manager.io': clusterWide('ClusterIssuer', 'v1'),
  'clustersecretstores.external-secrets.io': clusterWide('ClusterSecretStore', 'v1'),
  'consolenotifications.console.openshift.io': clusterWide('ConsoleNotification', 'v1'),
  'externalsecrets.external-secrets.io': namespaced('ExternalSecret', 'v1'),
  'externalsecretsconfigs.operator.openshift.io': clusterWide('ExternalSecretsConfig', 'v1alpha1'),
  'hostedclusters.hypershift.openshift.io': namespaced('HostedCluster', 'v1beta1'),
  'klusterletaddonconfigs.agent.open-cluster-management.io': namespaced('KlusterletAddonConfig', 'v1'),
  'virtualmachines.kubevirt.io': namespaced('VirtualMachine', 'v1'),
  'nodepools.hypershift.openshift.io': namespaced('NodePool', 'v1beta1'),
  'managedclusters.cluster.open-cluster-management.io': clusterWide('ManagedCluster', 'v1'),
}

/** What a new cluster has. All others come with an operator. */
export const BASE_CRDS = Object.keys(BASE)

/** What the assisted-service operator needs, and a hub has. */
export const ASSISTED_SERVICE_NEEDS = [
  'clusterdeployments.hive.openshift.io',
  'managedclusters.cluster.open-cluster-management.io',
]

/** Takes a known name, `{name, kind, version, scope}` for an open schema, or a whole CRD. */
export function crdOf(wanted) {
  if (typeof wanted !== 'string') return wanted.apiVersion ? wanted : openCrd(wanted)
  const file = process.env.SANDBOX_CRDS && join(process.env.SANDBOX_CRDS, `${wanted}.yaml`)
  if (file && existsSync(file)) return realCrd(wanted, file)
  if (!KNOWN[wanted]) throw new Error(`The sandbox knows no CRD named ${wanted}.`)
  return openCrd({ name: wanted, ...KNOWN[wanted] })
}

/** The name, kind and version, without the cost of loading a schema. */
export function describeCrd(wanted) {
  if (typeof wanted === 'string') return { name: wanted, kind: KNOWN[wanted].kind, version: KNOWN[wanted].version }
  const { metadata, spec } = crdOf(wanted)
  return { name: metadata.name, kind: spec.names.kind, version: spec.versions.find(({ storage }) => storage).name }
}

function openCrd({ name, kind, version = 'v1', scope = 'Namespaced', subresources = { status: {} }, shortNames }) {
  const [plural, ...group] = name.split('.')
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }
  const versions = [{ name: version, served: true, storage: true, subresources, schema }]
  return definition(name, { group: group.join('.'), scope, names: { plural, kind, shortNames }, versions })
}

/** Without descriptions and old versions, which validate nothing that we send and take most of the time to load. */
export function leanCrd({ metadata, spec }) {
  const versions = spec.versions.filter(({ storage }) => storage)
  const skipProse = (key, value) => (key === 'description' && typeof value === 'string' ? undefined : value)
  return JSON.parse(JSON.stringify(definition(metadata.name, { ...spec, versions }), skipProse))
}

function realCrd(name, file) {
  const folder = shared(`crd-${name}`, (draft) => {
    writeFileSync(join(draft, 'crd.json'), JSON.stringify(leanCrd(parse(readFileSync(file, 'utf8')))))
  })
  return JSON.parse(readFileSync(join(folder, 'crd.json'), 'utf8'))
}

function definition(name, spec) {
  return { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadata: { name }, spec }
}
