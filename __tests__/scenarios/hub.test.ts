// The story of docs/examples/hub, with the steps of its own workflow.
import { beforeAll, describe, expect, test } from '@jest/globals'
import { parse } from 'yaml'
import { ASSISTED_SERVICE_NEEDS } from '../sandbox/api/crds.ts'
import { condition, encodeData, manifest } from '../sandbox/api/objects.ts'
import { timeoutOf } from '../sandbox/back-end.ts'
import { addFlux } from '../sandbox/controllers/flux/flux.ts'
import { CERT_MANAGER } from '../sandbox/controllers/olm/packages.ts'
import { exampleFiles } from '../sandbox/git/example.ts'
import { useCluster } from '../sandbox/jest.ts'
import { startAction } from '../sandbox/runner/action.ts'
import { newAgeKey, sopsFile } from '../sandbox/sops.ts'
import { core } from './flux-cluster.ts'

const GUEST = 'clusters/guest-1'
const HUB_OVERLAY = 'clusters/hub/kustomization.yaml'
const HYPERSHIFT = ['hostedclusters', 'nodepools'].map((plural) => `${plural}.hypershift.openshift.io`)
const PASSWORD = 'the-password-of-the-shop'

describe('a hub that makes its guest from git', () => {
  const hub = useCluster({ name: 'hub', platform: 'classic' })
  const guest = useCluster({ name: 'guest-1', platform: 'KubeVirt' })
  const platformFiles = exampleFiles('hub/platform')
  const [hubStep, guestStep] = parse(platformFiles['workflow.yml']).jobs.bootstrap.steps
  const ageKey = newAgeKey()
  const database = (key) => sopsFile(core('Secret', 'shop/database', { stringData: { password: PASSWORD } }), key)
  let platform, apps

  function start(step, cluster, inputs = {}) {
    const secrets = { HUB_KUBECONFIG: hub.kubeconfig(), SOPS_AGE_KEY: ageKey }
    const given = Object.entries(step.with).map(([name, value]) => [
      name,
      secrets[/secrets\.(\w+)/.exec(value)?.[1]] ?? value,
    ])
    return startAction({
      cluster,
      tools: ['kustomize'],
      secrets: [...hub.secrets, ageKey, PASSWORD],
      inputs: { ...Object.fromEntries(given), timeout: timeoutOf(100), ...inputs },
    })
  }

  /** Plays HyperShift, whose guest is the second API server. */
  async function bringUpGuest() {
    await hub.create(
      manifest('Secret', `${GUEST}-admin-kubeconfig`, { data: encodeData({ kubeconfig: guest.kubeconfig() }) }),
    )
    const available = condition('Available', true, 'AsExpected', 'The hosted control plane is available')
    await hub.patchStatus('HostedCluster', GUEST, {
      kubeconfig: { name: 'guest-1-admin-kubeconfig' },
      conditions: [available],
    })
    await hub.patchStatus('NodePool', GUEST, { replicas: 3 })
  }

  beforeAll(async () => {
    // Each sandbox has a github.com of its own.
    for (const { git } of [hub, guest]) git.own.tag('v1.1.0')
    platform = hub.git.create('org/platform', platformFiles)
    guest.git.create('org/platform', platformFiles)
    apps = guest.git.create('org/apps', { ...exampleFiles('hub/apps'), 'shop/database.sops.yaml': database(ageKey) })
    await Promise.all([
      hub.installCrds(...HYPERSHIFT, 'klusterletaddonconfigs.agent.open-cluster-management.io'),
      guest.olm.addPackage(CERT_MANAGER),
      addFlux(guest),
    ])
  })

  test('a hub that lacks prerequisites is told which, before any write', async () => {
    const refused = await start(hubStep, hub).done
    expect(refused).toFailWith('REQUIREMENTS_NOT_MET')
    expect(refused.result.problems.toSorted((a, b) => b.object.localeCompare(a.object))).toMatchObject([
      {
        object: 'Subscription assisted-installer/assisted-service-operator',
        cause: expect.stringContaining(ASSISTED_SERVICE_NEEDS.join(' and ')),
      },
      { object: `HostedCluster ${GUEST}`, cause: expect.stringContaining('without virtualmachines.kubevirt.io') },
    ])
    expect(refused.writes).toEqual([])
  })

  test('the hub is bootstrapped before git has a guest', async () => {
    await hub.installCrds(...ASSISTED_SERVICE_NEEDS, 'virtualmachines.kubevirt.io')
    platform.commit({ [HUB_OVERLAY]: platformFiles[HUB_OVERLAY].replace(/.*guest-1\n/, '') })
    const done = await start(hubStep, hub).done
    expect(done).toSucceed()
    expect(done.result.operators).toContainEqual(
      expect.objectContaining({ package: 'assisted-service-operator', phase: 'Succeeded' }),
    )
    expect(await hub.list('HostedCluster')).toEqual([])
  })

  describe('once the guest is committed', () => {
    let ofHub, ofGuest
    beforeAll(async () => {
      const waiting = start(guestStep, guest)
      await waiting.waitForLog('the hub has not found it in git yet')
      platform.commit({ [HUB_OVERLAY]: platformFiles[HUB_OVERLAY] })
      ofHub = await start(hubStep, hub).done
      expect(ofHub).toSucceed()
      await bringUpGuest()
      ofGuest = await waiting.done
    })

    test('the hub has its definition', async () => {
      const release = { image: 'quay.io/openshift-release-dev/ocp-release:4.20.8-multi' }
      expect((await hub.get('HostedCluster', GUEST)).spec).toMatchObject({ release, platform: { type: 'KubeVirt' } })
      expect((await hub.get('NodePool', GUEST)).spec).toMatchObject({ release, clusterName: 'guest-1', replicas: 3 })
      expect((await hub.get('ManagedCluster', 'guest-1')).spec.hubAcceptsClient).toBe(true)
      expect(await hub.get('KlusterletAddonConfig', 'guest-1/guest-1')).toBeDefined()
      expect(ofHub.warnings).toEqual([])
    })

    test('Argo CD may create and change that definition, but not delete it', async () => {
      const user = '--as=system:serviceaccount:openshift-gitops:openshift-gitops-argocd-application-controller'
      const may = (...args) =>
        hub.kubectl(['auth', 'can-i', user, ...args]).then(
          () => true,
          () => false,
        )
      for (const [kind, namespace] of [
        ['hostedclusters', 'clusters'],
        ['nodepools', 'clusters'],
        ['managedclusters', ''],
        ['klusterletaddonconfigs', 'guest-1'],
      ]) {
        const questions = [
          ['create', kind],
          ['patch', `${kind}/guest-1`],
          ['patch', `${kind}/other`],
          ['delete', `${kind}/guest-1`],
        ]
        const answers = await Promise.all(questions.map((question) => may(...question, `--namespace=${namespace}`)))
        expect([kind, ...answers]).toEqual([kind, true, true, false, false])
      }
    })

    test.each(['clusters', 'guest-1'])('Argo CD is told never to delete the namespace %s', async (name) => {
      const { metadata } = await hub.get('Namespace', name)
      expect(metadata.annotations['argocd.argoproj.io/sync-options']).toBe('Prune=false,Delete=false')
    })

    test('the run that waited for it has proved every layer', async () => {
      expect(ofGuest).toSucceed()
      expect(ofGuest.outputs).toMatchObject({ 'api-url': guest.url })
      const layers = ofGuest.result.tree.filter(({ object }) => object.startsWith('Kustomization'))
      const commit = guest.git.find('org/platform').head()
      expect(layers.map(({ object, state, revision }) => [object.split('/').at(-1), state, revision]).sort()).toEqual([
        ['apps', 'ready', expect.stringContaining(apps.head())],
        ['cluster-config', 'ready', expect.stringContaining(commit)],
        ['configs', 'ready', expect.stringContaining(commit)],
        ['controllers', 'ready', expect.stringContaining(commit)],
      ])
      expect(ofGuest.result.operators).toContainEqual(
        expect.objectContaining({ package: CERT_MANAGER.name, phase: 'Succeeded' }),
      )
      expect(await guest.get('ClusterIssuer', 'self-signed')).toBeDefined()
      expect(await guest.secretData('shop/database')).toEqual({ password: PASSWORD })
      expect((await guest.get('Deployment', 'shop/shop')).status.availableReplicas).toBe(1)
    })

    test('a second guest beside it gets objects of its own', async () => {
      platform.commit({
        [HUB_OVERLAY]: `${platformFiles[HUB_OVERLAY]}  - ../../guests/guest-2\n`,
        'guests/guest-2/kustomization.yaml': platformFiles['guests/guest-1/kustomization.yaml'],
        'guests/guest-2/guest.yaml': platformFiles['guests/guest-1/guest.yaml'].replace('guest-1', 'guest-2'),
      })
      expect(await start(hubStep, hub).done).toSucceed()
      expect((await hub.list('NodePool')).map(({ spec }) => spec.clusterName)).toEqual(['guest-1', 'guest-2'])
    })

    test('a second run for the guest writes nothing', async () => {
      const again = await start(guestStep, guest).done
      expect(again).toSucceed()
      expect(again.writes).toEqual([])
    })

    test('a push to the second repository that cannot be decrypted fails the guest, before Flux would poll', async () => {
      apps.commit({ 'shop/database.sops.yaml': database(newAgeKey()) })
      const failed = await start(guestStep, guest).done
      expect(failed).toFailWith('SYNC_DECRYPTION_FAILED')
      expect(failed.result.problems[0].object).toContain('flux-system/apps')
    })
  })
})
