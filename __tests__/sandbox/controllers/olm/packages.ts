// What the catalogs offer.
import { describeCrd } from '../../api/crds.ts'
import { manifest } from '../../api/objects.ts'

export const MARKETPLACE = 'openshift-marketplace'
export const GITOPS = 'openshift-gitops-operator'
export const EXTERNAL_SECRETS = 'openshift-external-secrets-operator'

const INSTALL_MODES = ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces']

export const PACKAGES = [
  {
    name: GITOPS,
    channels: {
      latest: ['1.20.1'],
      'gitops-1.18': ['1.18.3'],
      'gitops-1.19': ['1.19.1', '1.19.2'],
      'gitops-1.20': ['1.20.1'],
    },
    suggestedNamespace: GITOPS,
    deployment: 'openshift-gitops-operator-controller-manager',
    crds: ['argocds', 'applications', 'appprojects', 'applicationsets'].map((plural) => `${plural}.argoproj.io`),
  },
  { name: 'web-terminal', channels: { fast: ['1.15.0'] }, dependencies: ['devworkspace-operator'] },
  { name: 'devworkspace-operator', channels: { fast: ['0.38.0'] } },
  {
    name: 'compliance-operator',
    channels: { stable: ['1.8.2'] },
    installModes: INSTALL_MODES,
    suggestedNamespace: 'openshift-compliance',
    nodeSelector: { 'node-role.kubernetes.io/master': '' },
  },
  {
    name: EXTERNAL_SECRETS,
    channels: { 'stable-v1': ['1.0.0', '1.1.0'] },
    suggestedNamespace: 'external-secrets-operator',
    deployment: 'external-secrets-operator-controller-manager',
    crds: [
      'externalsecretsconfigs.operator.openshift.io',
      'clustersecretstores.external-secrets.io',
      'externalsecrets.external-secrets.io',
    ],
  },
  {
    name: 'assisted-service-operator',
    catalog: 'community-operators',
    channels: { alpha: ['0.7.35'] },
    installModes: ['OwnNamespace', 'SingleNamespace'],
    suggestedNamespace: 'assisted-installer',
    crds: ['agentserviceconfigs.agent-install.openshift.io'],
  },
]

/** The operator of the examples. It is in no catalog until a test adds it. */
export const CERT_MANAGER = {
  name: 'openshift-cert-manager-operator',
  channels: { 'stable-v1': ['1.18.0'] },
  installModes: ['OwnNamespace', 'SingleNamespace', 'AllNamespaces'],
  suggestedNamespace: 'cert-manager-operator',
  crds: ['clusterissuers.cert-manager.io'],
}

export function withDefaults(given) {
  const defaults = { catalog: 'redhat-operators', channels: { stable: ['1.0.0'] }, installModes: ['AllNamespaces'] }
  const known = { ...defaults, dependencies: [], crds: [], deployment: `${given.name}-controller`, ...given }
  const registry = known.catalog === 'redhat-operators' ? 'registry.redhat.io' : 'quay.io'
  return { defaultChannel: Object.keys(known.channels)[0], image: `${registry}/operators/${known.name}`, ...known }
}

/** One version of a package. */
export const bundleOf = (pkg, version) => ({ pkg, version, csv: `${pkg.name}.v${version}` })
export const bundlesOf = (pkg, channel) => pkg.channels[channel]?.map((version) => bundleOf(pkg, version))
export const isNewer = (version, than) => version.localeCompare(than, 'en', { numeric: true }) > 0

/** The part of a CSV that its PackageManifest shows too. */
export function describeBundle({ pkg, version }) {
  const limit = pkg.maxOpenShiftVersion && [{ type: 'olm.maxOpenShiftVersion', value: pkg.maxOpenShiftVersion }]
  return {
    displayName: pkg.name,
    description: pkg.description,
    version,
    installModes: INSTALL_MODES.map((type) => ({ type, supported: pkg.installModes.includes(type) })),
    customresourcedefinitions: { owned: pkg.crds.map(describeCrd) },
    annotations: {
      'operatorframework.io/suggested-namespace': pkg.suggestedNamespace,
      'olm.properties': limit && JSON.stringify(limit),
    },
  }
}

export function packageManifest(pkg, namespace) {
  const channels = Object.keys(pkg.channels).map((name) => {
    const bundles = bundlesOf(pkg, name).reverse()
    const entries = bundles.map(({ csv, version }) => ({ name: csv, version }))
    return { name, currentCSV: bundles[0].csv, currentCSVDesc: describeBundle(bundles[0]), entries }
  })
  const { name, catalog, defaultChannel } = pkg
  return manifest('PackageManifest', `${namespace}/${name}`, {
    metadata: { labels: { catalog, 'catalog-namespace': namespace } },
    status: { packageName: name, catalogSource: catalog, catalogSourceNamespace: namespace, defaultChannel, channels },
  })
}
