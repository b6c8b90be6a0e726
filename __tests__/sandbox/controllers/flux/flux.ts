// The Flux Operator, and the controllers in this folder.
import { idOf } from '../../api/mirror.ts'
import { canonical, hashOf, isTrue } from '../../api/objects.ts'
import { realFluxController } from '../../real/flux.ts'
import { deployment, isRolledOut } from '../deployments.ts'
import { each } from '../loop.ts'
import { distribution, patched, sourceWatcherCrds } from './distribution.ts'
import { HelmController } from './helm-controller.ts'
import { KustomizeController } from './kustomize-controller.ts'
import { mark } from './reconciler.ts'
import { controlResourceSets, RESOURCE_SET_CRD } from './resource-sets.ts'
import { SourceController } from './source-controller.ts'

const KINDS_IN_USE = ['GitRepository', 'Kustomization']
/** On a Deployment: the hash of the spec that the operator last gave it. */
const SPEC_HASH = 'sandbox.test/spec-hash'
const PACKAGE = {
  name: 'flux-operator',
  catalog: 'community-operators',
  channels: { stable: ['0.58.1'] },
  installModes: ['OwnNamespace', 'AllNamespaces'],
  suggestedNamespace: 'flux-system',
  deployment: 'flux-operator',
  crds: [{ name: 'fluxinstances.fluxcd.controlplane.io', kind: 'FluxInstance' }],
}

/** Offers the Flux Operator in the cluster's catalog. HelmReleases, ResourceSets and the other sources need `allKinds`, which is slower. */
export async function addFlux(cluster, { allKinds = false } = {}) {
  const source = cluster.real
    ? realFluxController(cluster, 'source-controller', 'GitRepository')
    : new SourceController(cluster)
  const kustomize = cluster.real
    ? realFluxController(cluster, 'kustomize-controller', 'Kustomization')
    : new KustomizeController(cluster, source)
  const helm = allKinds ? new HelmController(cluster) : undefined
  const builds = new Map()
  cluster.control('flux operator', ['FluxInstance', 'Deployment', 'ClusterServiceVersion'], async () => {
    if (!isRolledOut(cluster.peek('Deployment', 'flux-system/flux-operator'))) return
    await each(cluster.peekAll('FluxInstance'), (instance) => install(cluster, instance, builds, allKinds))
  })
  if (allKinds) controlResourceSets(cluster)
  await cluster.olm.addPackage({ ...PACKAGE, crds: [...PACKAGE.crds, ...(allKinds ? [RESOURCE_SET_CRD] : [])] })
  return { source, kustomize, helm }
}

/** `builds` keeps the Deployments of each spec, so that kustomize runs once for it. */
async function install(cluster, instance, builds, allKinds) {
  const { spec, metadata } = instance
  const report = (...conditions) => cluster.setStatus(instance, { conditions })
  const fail = (cause) => {
    const failure = ['BuildFailed', `build failed: ${cause}`]
    return report(mark(instance, 'Ready', 'False', ...failure), mark(instance, 'Stalled', 'True', ...failure))
  }
  const { version, crds, rights } = distribution()
  // The operator knows every earlier version. Patch releases share their CRDs.
  if (!spec.distribution.version.startsWith(version.replace(/\d+$/, ''))) {
    return fail(`no match found for semver: ${spec.distribution.version}`)
  }
  const key = hashOf([metadata.uid, spec])
  if (!builds.has(key)) {
    const plain = spec.components.map((name) => deploymentOf(instance, name))
    builds.set(key, await patched(plain, spec.kustomize?.patches).catch((error) => error))
  }
  const controllers = builds.get(key)
  if (controllers instanceof Error) return fail(controllers.message)

  // The real controllers watch more kinds than the stand-ins, and need their rights.
  const needed = crds.filter((crd) => cluster.real || allKinds || KINDS_IN_USE.includes(crd.spec.names.kind))
  if (!isTrue(instance, 'Ready')) await cluster.installCrds(...needed)
  if (spec.components.includes('source-watcher')) await cluster.installCrds(...sourceWatcherCrds())
  if (cluster.real) await each(rights, (object) => cluster.ensure(object))
  await adoptNamespace(cluster, metadata.namespace)
  await each(controllers, (wanted) => deploy(cluster, wanted))
  return controllers.every((wanted) => isRolledOut(cluster.peek('Deployment', idOf(wanted))))
    ? report(mark(instance, 'Ready', 'True', 'ReconciliationSucceeded', 'Reconciliation finished in 1s'))
    : report(mark(instance, 'Ready', 'Unknown', 'Progressing', 'Reconciliation in progress'))
}

function deploymentOf(instance, name) {
  const {
    distribution: { registry },
    cluster,
  } = instance.spec
  const released = distribution().deployments.find(({ metadata }) => metadata.name === name)?.spec
  const { args = [], env } = released?.template.spec.containers[0] ?? {}
  const labels = { app: name, 'app.kubernetes.io/component': name, 'app.kubernetes.io/part-of': 'flux' }
  const wanted = deployment(instance, name, `${registry}/${name}`, { labels, env, serviceAccountName: name })
  wanted.spec.template.spec.containers[0].args = args
  wanted.spec.strategy = released?.strategy
  // The security context constraints refuse the fixed group of Flux's own manifests.
  if (cluster?.type !== 'openshift') wanted.spec.replicas = 0
  return { apiVersion: 'apps/v1', ...wanted }
}

/** A change by hand stays until the FluxInstance changes. The real operator undoes it at its next interval. */
async function deploy(cluster, wanted) {
  const annotations = { ...wanted.metadata.annotations, [SPEC_HASH]: hashOf(canonical(wanted.spec)) }
  const live = await cluster.ensure({ ...wanted, metadata: { ...wanted.metadata, annotations } })
  if (live.metadata.annotations?.[SPEC_HASH] === annotations[SPEC_HASH]) return
  await cluster.replace(live, { '/spec': wanted.spec, '/metadata/annotations': annotations })
}

/** From then on a Kustomization lists the namespace, but neither applies nor labels it. */
function adoptNamespace(cluster, name) {
  const annotations = { 'kustomize.toolkit.fluxcd.io/ssa': 'Ignore', 'kustomize.toolkit.fluxcd.io/prune': 'Disabled' }
  return cluster.enforce({ kind: 'Namespace', metadata: { name, annotations } })
}
