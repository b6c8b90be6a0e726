import type * as k8s from '@kubernetes/client-node'
import type { BuiltIn, Kind } from './objects.ts'

export type ConfigMap = BuiltIn<k8s.V1ConfigMap>
export type DaemonSet = BuiltIn<k8s.V1DaemonSet>
export type Deployment = BuiltIn<k8s.V1Deployment>
export type Job = BuiltIn<k8s.V1Job>
export type KubeEvent = BuiltIn<k8s.CoreV1Event>
export type Lease = BuiltIn<k8s.V1Lease>
export type Node = BuiltIn<k8s.V1Node>
export type Pod = BuiltIn<k8s.V1Pod>
export type Secret = BuiltIn<k8s.V1Secret>
export type StatefulSet = BuiltIn<k8s.V1StatefulSet>

/** A kind with its place in the API. */
export interface Resource extends Kind {
  readonly plural: string
  readonly namespaced: boolean
}

function namespaced(apiVersion: string, kind: string, plural = `${kind.toLowerCase()}s`): Resource {
  return { apiVersion, kind, plural, namespaced: true }
}

function clusterWide(apiVersion: string, kind: string, plural?: string): Resource {
  return { ...namespaced(apiVersion, kind, plural), namespaced: false }
}

/** The kinds that we use by name. Knowing their paths saves discovery requests; any other kind is discovered. */
export const KINDS = {
  configMap: namespaced('v1', 'ConfigMap'),
  event: namespaced('v1', 'Event'),
  namespace: clusterWide('v1', 'Namespace'),
  node: clusterWide('v1', 'Node'),
  pod: namespaced('v1', 'Pod'),
  secret: namespaced('v1', 'Secret'),
  serviceAccount: namespaced('v1', 'ServiceAccount'),
  crd: clusterWide('apiextensions.k8s.io/v1', 'CustomResourceDefinition'),
  daemonSet: namespaced('apps/v1', 'DaemonSet'),
  deployment: namespaced('apps/v1', 'Deployment'),
  statefulSet: namespaced('apps/v1', 'StatefulSet'),
  lease: namespaced('coordination.k8s.io/v1', 'Lease'),
  job: namespaced('batch/v1', 'Job'),
  cronJob: namespaced('batch/v1', 'CronJob'),
  accessReview: clusterWide('authorization.k8s.io/v1', 'SelfSubjectAccessReview'),
  rulesReview: clusterWide('authorization.k8s.io/v1', 'SelfSubjectRulesReview'),
  clusterRole: clusterWide('rbac.authorization.k8s.io/v1', 'ClusterRole'),
  clusterRoleBinding: clusterWide('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding'),
  role: namespaced('rbac.authorization.k8s.io/v1', 'Role'),
  roleBinding: namespaced('rbac.authorization.k8s.io/v1', 'RoleBinding'),

  authentication: clusterWide('config.openshift.io/v1', 'Authentication'),
  clusterVersion: clusterWide('config.openshift.io/v1', 'ClusterVersion'),
  console: clusterWide('config.openshift.io/v1', 'Console'),
  infrastructure: clusterWide('config.openshift.io/v1', 'Infrastructure'),
  operatorHub: clusterWide('config.openshift.io/v1', 'OperatorHub'),
  route: namespaced('route.openshift.io/v1', 'Route'),
  hostedCluster: namespaced('hypershift.openshift.io/v1beta1', 'HostedCluster'),
  nodePool: namespaced('hypershift.openshift.io/v1beta1', 'NodePool'),

  catalogSource: namespaced('operators.coreos.com/v1alpha1', 'CatalogSource'),
  csv: namespaced('operators.coreos.com/v1alpha1', 'ClusterServiceVersion'),
  installPlan: namespaced('operators.coreos.com/v1alpha1', 'InstallPlan'),
  subscription: namespaced('operators.coreos.com/v1alpha1', 'Subscription'),
  operatorGroup: namespaced('operators.coreos.com/v1', 'OperatorGroup'),
  packageManifest: namespaced('packages.operators.coreos.com/v1', 'PackageManifest'),

  application: namespaced('argoproj.io/v1alpha1', 'Application'),
  applicationSet: namespaced('argoproj.io/v1alpha1', 'ApplicationSet'),
  appProject: namespaced('argoproj.io/v1alpha1', 'AppProject'),
  argoCd: namespaced('argoproj.io/v1beta1', 'ArgoCD'),

  fluxInstance: namespaced('fluxcd.controlplane.io/v1', 'FluxInstance'),
  resourceSet: namespaced('fluxcd.controlplane.io/v1', 'ResourceSet'),
  gitRepository: namespaced('source.toolkit.fluxcd.io/v1', 'GitRepository', 'gitrepositories'),
  ociRepository: namespaced('source.toolkit.fluxcd.io/v1', 'OCIRepository', 'ocirepositories'),
  bucket: namespaced('source.toolkit.fluxcd.io/v1', 'Bucket'),
  helmRepository: namespaced('source.toolkit.fluxcd.io/v1', 'HelmRepository', 'helmrepositories'),
  helmChart: namespaced('source.toolkit.fluxcd.io/v1', 'HelmChart'),
  externalArtifact: namespaced('source.toolkit.fluxcd.io/v1', 'ExternalArtifact'),
  kustomization: namespaced('kustomize.toolkit.fluxcd.io/v1', 'Kustomization'),
  helmRelease: namespaced('helm.toolkit.fluxcd.io/v2', 'HelmRelease'),

  clusterSecretStore: clusterWide('external-secrets.io/v1', 'ClusterSecretStore'),
  externalSecret: namespaced('external-secrets.io/v1', 'ExternalSecret'),
  externalSecretsConfig: clusterWide('operator.openshift.io/v1alpha1', 'ExternalSecretsConfig'),
} as const
