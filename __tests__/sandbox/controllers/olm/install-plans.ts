import { condition, manifest } from '../../api/objects.ts'
import { deployment } from '../deployments.ts'
import { each } from '../loop.ts'
import { describeBundle, MARKETPLACE } from './packages.ts'
import { isCopy } from './resolver.ts'

const MISSING_API =
  'api-server resource not found installing ServiceMonitor metrics: GroupVersionKind monitoring.coreos.com/v1, Kind=ServiceMonitor not found on the cluster. This API may have been deprecated and removed, see https://kubernetes.io/docs/reference/using-api/deprecation-guide/ for more information.'

/** Creates each approved plan's CSVs and CRDs. A plan runs once, whether it fails or not. */
export function runInstallPlans(cluster) {
  const started = new Set()
  cluster.control('install plans', ['InstallPlan'], () => {
    const isOpen = ({ metadata, status }) =>
      !['Complete', 'Failed'].includes(status?.phase) && !started.has(metadata.uid)
    for (const plan of cluster.peekAll('InstallPlan').filter(isOpen)) {
      started.add(plan.metadata.uid)
      // Large CRDs take a while, and must not hold up other plans.
      cluster.loop.background('install plan', () =>
        execute(cluster, plan).finally(() => started.delete(plan.metadata.uid)),
      )
    }
  })
}

async function execute(cluster, plan) {
  const { namespace } = plan.metadata
  const bundles = plan.spec.clusterServiceVersionNames.flatMap((name) => cluster.olm.bundleNamed(name) ?? [])
  const report = async (phase, more = {}) => {
    const steps = bundles.flatMap((bundle) =>
      resourcesOf(cluster, plan, bundle).map((resource) => ({
        resolving: bundle.csv,
        resource: {
          group: 'operators.coreos.com',
          version: 'v1alpha1',
          sourceName: bundle.pkg.catalog,
          sourceNamespace: MARKETPLACE,
          ...resource,
        },
        status: phase === 'Complete' ? 'Present' : 'Unknown',
      })),
    )
    const catalogSources = [...new Set(bundles.map(({ pkg }) => pkg.catalog))]
    plan = await cluster.setStatus(plan, { phase, catalogSources, plan: steps, ...more })
  }
  if (!plan.spec.approved) return report('RequiresApproval')

  await report('Installing')
  await each(bundles, (bundle) => cluster.ensure(csvOf(cluster, namespace, bundle)))
  if (bundles.some(({ pkg }) => cluster.olm.faults.get(pkg.name) === 'failed-plan')) {
    const conditions = [condition('Installed', false, 'InstallComponentFailed', MISSING_API)]
    return report('Failed', { message: MISSING_API, conditions })
  }
  await cluster.installCrds(...bundles.flatMap(({ pkg }) => pkg.crds))
  await report('Complete', { conditions: [condition('Installed', true)] })
}

/** A dependency that nobody subscribed to brings its own Subscription. */
function resourcesOf(cluster, plan, { pkg, csv }) {
  const isAsked = ({ metadata, spec }) => spec.name === pkg.name && !metadata.labels?.['olm.managed']
  const subscription = { kind: 'Subscription', name: `${pkg.name}-${pkg.defaultChannel}-${pkg.catalog}-${MARKETPLACE}` }
  const asked = cluster.peekAll('Subscription', plan.metadata.namespace).some(isAsked)
  return [{ kind: 'ClusterServiceVersion', name: csv }, ...(asked ? [] : [subscription])]
}

function csvOf(cluster, namespace, { pkg, version, csv }) {
  const fault = cluster.olm.faults.get(pkg.name)
  const limit =
    fault === 'max-openshift-version' ? /^\d+\.\d+/.exec(cluster.options.version)[0] : pkg.maxOpenShiftVersion
  const { annotations, ...described } = describeBundle({ pkg: { ...pkg, maxOpenShiftVersion: limit }, version })
  const identity = { type: 'olm.package', value: { packageName: pkg.name, version } }
  const required = pkg.dependencies.map((packageName) => ({
    type: 'olm.package.required',
    value: { packageName, versionRange: '>=0.0.0' },
  }))
  const properties = [identity, ...required, ...JSON.parse(annotations['olm.properties'] ?? '[]')]
  annotations['operatorframework.io/properties'] = JSON.stringify({ properties })
  const isOlder = (other) =>
    !isCopy(other) && other.metadata.name !== csv && other.metadata.name.startsWith(`${pkg.name}.v`)
  const pod = { annotations: { 'olm.package': pkg.name }, nodeSelector: pkg.nodeSelector }
  const { spec } = deployment({ metadata: { namespace } }, pkg.deployment, `${pkg.image}:v${version}`, pod)
  return manifest('ClusterServiceVersion', `${namespace}/${csv}`, {
    metadata: {
      annotations,
      labels: { [`operators.coreos.com/${pkg.name}.${namespace}`.slice(0, 84).replace(/\W+$/, '')]: '' },
    },
    spec: {
      ...described,
      replaces: cluster.peekAll('ClusterServiceVersion', namespace).find(isOlder)?.metadata.name,
      minKubeVersion: fault === 'unmet-requirement' ? '1.99.0' : undefined,
      install: { strategy: 'deployment', spec: { deployments: [{ name: pkg.deployment, spec }] } },
    },
  })
}
