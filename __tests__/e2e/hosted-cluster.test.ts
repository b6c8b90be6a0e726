import { beforeAll, describe, expect, test } from '@jest/globals'
import { condition, encodeData, manifest } from '../sandbox/api/objects.ts'
import { useCluster } from '../sandbox/jest.ts'

const ARGOCD = 'openshift-gitops/openshift-gitops'
const release = { image: 'quay.io/openshift-release-dev/ocp-release:4.20.8-multi' }
const services = ['APIServer', 'OAuthServer', 'Konnectivity', 'Ignition'].map((service) => ({
  service,
  servicePublishingStrategy: { type: service === 'APIServer' ? 'LoadBalancer' : 'Route' },
}))

const management = useCluster({ name: 'management', platform: 'classic' })

beforeAll(async () => {
  await management.installCrds('hostedclusters.hypershift.openshift.io', 'nodepools.hypershift.openshift.io')
  await management.create(manifest('Namespace', 'clusters'))
})

/** Plays HyperShift for one guest. */
function hosting(guest) {
  const { name, platform: type } = guest.options
  const id = `clusters/${name}`
  const spec = { release, services, platform: { type }, pullSecret: { name: 'pull-secret' } }
  const poolSpec = {
    clusterName: name,
    replicas: 2,
    release,
    platform: { type },
    management: { upgradeType: 'InPlace' },
  }
  const report = (status) => management.patchStatus('HostedCluster', id, status)
  return {
    id,
    create: (more = {}) => management.create(manifest('HostedCluster', id, { spec: { ...spec, ...more } })),
    addPool: () => management.create(manifest('NodePool', id, { spec: poolSpec })),
    addNodes: () => management.patchStatus('NodePool', id, { replicas: 2 }),
    report: (...conditions) => report({ conditions }),
    async becomeAvailable(...conditions) {
      const data = encodeData({ kubeconfig: guest.kubeconfig() })
      await management.apply(manifest('Secret', `${id}-admin-kubeconfig`, { data }))
      const available = condition('Available', true, 'AsExpected', 'The hosted control plane is available')
      await report({ kubeconfig: { name: `${name}-admin-kubeconfig` }, conditions: [available, ...conditions] })
    },
    start(inputs = {}) {
      const defaults = { kubeconfig: management.kubeconfig(), 'hosted-cluster': id, 'pull-secret': '' }
      return guest.start({ inputs: { ...defaults, ...inputs }, secrets: management.secrets })
    },
  }
}

async function expectBootstrapped(guest, run) {
  expect(run).toSucceed()
  expect(run.outputs).toMatchObject({ 'api-url': guest.url, 'sync-status': 'Synced', 'health-status': 'Healthy' })
  expect(run.result.cluster).toMatchObject({ name: guest.options.name, hosted: true })
  expect(run.outputs['sso-status']).toBe('skipped')
  expect((await guest.get('ArgoCD', ARGOCD)).spec.sso.provider).toBe('dex')
  expect(await guest.get('Secret', 'kube-system/additional-pull-secret')).toBeUndefined()
}

describe('a KubeVirt guest', () => {
  const guest = useCluster({ name: 'virtual', platform: 'KubeVirt' })
  const hypershift = hosting(guest)

  test('that does not exist is named', async () => {
    const run = await hypershift.start().done
    expect(run).toFailWith('HOSTED_CLUSTER_NOT_READY')
    expect(run.log).toContain('HostedCluster clusters/virtual: it does not exist')
  })

  test('that is paused gets the command that resumes it', async () => {
    await hypershift.create({ pausedUntil: 'true' })
    const run = await hypershift.start().done
    expect(run).toFailWith('HOSTED_CLUSTER_NOT_READY')
    expect(run.log).toContain('oc patch hostedcluster virtual -n clusters')
    await management.patch('HostedCluster', hypershift.id, { spec: { pausedUntil: null } })
  })

  test('whose configuration is invalid is named at once', async () => {
    const invalid = condition('ValidConfiguration', false, 'InvalidConfiguration', 'the networks overlap')
    await hypershift.report({ ...invalid, lastTransitionTime: '2020-01-01T00:00:00Z' })
    const run = await hypershift.start().done
    expect(run).toFailWith('HOSTED_CLUSTER_NOT_READY')
    expect(run.errors[0]).toContain('its configuration is invalid (the networks overlap)')
    expect(run.log).not.toContain('Waiting')
  })

  test('is awaited, control plane and then workers, and bootstrapped with no write to the management cluster', async () => {
    await hypershift.addPool()
    await hypershift.report(condition('Available', false, 'WaitingForAvailable', 'Waiting for etcd'))
    const readAudit = management.followAudit()
    const running = hypershift.start()
    await running.waitForLog('it is not Available (Waiting for etcd)')
    await hypershift.becomeAvailable()
    await running.waitForLog('NodePool clusters/virtual has no ready node')
    await hypershift.addNodes()

    await expectBootstrapped(guest, await running.done)
    const { requests, writes } = await readAudit()
    expect(new Set(requests.flatMap(({ resource }) => resource || []))).toEqual(
      new Set(['hostedclusters', 'nodepools', 'secrets']),
    )
    expect(writes).toEqual([])
  })

  test('is refused when api-url is not its own', async () => {
    const run = await hypershift.start({ 'api-url': management.url }).done
    expect(run).toFailWith('WRONG_CLUSTER')
    expect(run.requests).toEqual([])
  })
})

describe('an Agent guest', () => {
  const guest = useCluster({ name: 'metal', platform: 'Agent' })
  const hypershift = hosting(guest)
  const degraded = condition('Degraded', true, 'UnavailableReplicas', 'router has 1 unavailable replica')

  test('without workers is named', async () => {
    await hypershift.create()
    const run = await hypershift.start({ timeout: '3s' }).done
    expect(run).toFailWith('NO_WORKERS')
    expect(run.log).toContain('it has no NodePool')
  })

  test('that stays Degraded and not Available is explained', async () => {
    await hypershift.addPool()
    await hypershift.report(degraded)
    const run = await hypershift.start({ timeout: '3s' }).done
    expect(run).toFailWith('HOSTED_CLUSTER_NOT_READY')
    expect(run.errors.join()).toContain('it is Degraded (router has 1 unavailable replica)')
  })

  test('that is Degraded but works is bootstrapped with a warning', async () => {
    await hypershift.becomeAvailable(degraded)
    await hypershift.addNodes()
    const run = await hypershift.start().done
    await expectBootstrapped(guest, run)
    expect(run.warnings).toContainEqual(expect.stringContaining('HostedCluster clusters/metal: it is Degraded'))
  })
})
