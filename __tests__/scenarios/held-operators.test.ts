import { describe, expect, test } from '@jest/globals'
import { parse, stringify } from 'yaml'
import { commitOverlay, GITOPS } from '../e2e/baseline.ts'
import { follow, operatorOf, withInputs } from '../e2e/operator-story.ts'
import { useCluster } from '../sandbox/jest.ts'
import { operator } from './argocd-cluster.ts'
import { useFluxCluster } from './flux-cluster.ts'

const PINNED = operator('pinned', { installPlanApproval: 'Manual', startingCSV: 'pinned.v1.0.0' })

function useArgoCdCluster() {
  const cluster = useCluster({ externalAuth: 'none' })
  return {
    cluster,
    run: (inputs = {}) => cluster.run(withInputs({ 'gitops-revision': 'main', ...inputs })),
    commit(objects, patches = undefined) {
      commitOverlay(cluster.git.own, objects)
      const path = 'gitops/overlays/public/kustomization.yaml'
      return cluster.git.own.commit({ [path]: stringify({ ...parse(cluster.git.own.read(path)), patches }) })
    },
  }
}

describe.each([
  ['Argo CD', useArgoCdCluster, GITOPS.split('/')[1]],
  ['Flux', useFluxCluster, 'flux-operator'],
])('an upgrade that waits for approval under %s', (_, use, enginePackage) => {
  const { cluster, run, commit } = use()
  const heldNotice = (done, name) => done.notices.find((text) => text.startsWith(name) && text.includes('for approval'))

  test('is a notice, from the first install on, with both versions', async () => {
    await cluster.olm.addPackage({ name: 'pinned', channels: { stable: ['1.0.0', '1.1.0'] } })
    commit(PINNED)
    const runs = [await run({ 'approve-install-plans': 'true' }), await run({ mode: 'verify' }), await run()]
    for (const done of runs) {
      expect(done).toSucceed()
      expect(done.warnings).toEqual([])
      expect(heldNotice(done, 'pinned')).toContain('pinned.v1.0.0 runs, and its upgrade to pinned.v1.1.0')
      expect(operatorOf(done, 'pinned')).toMatchObject({
        ...{ csv: 'pinned.v1.0.0', version: '1.0.0', phase: 'Succeeded' },
        ...{ waitingCsv: 'pinned.v1.1.0', waitingVersion: '1.1.0' },
      })
    }
    expect(runs.slice(1).flatMap(({ writes }) => writes)).toEqual([])
    expect(runs[1].log).not.toContain('Waiting for')
  })

  test("of the engine's own operator stops no sync, and the printed command approves it", async () => {
    const pkg = cluster.olm.packages.get(enginePackage)
    const live = () => cluster.peekAll('Subscription').find(({ spec }) => spec.name === enginePackage)
    const { metadata, spec } = live()
    const patch = JSON.stringify([{ op: 'add', path: '/spec/installPlanApproval', value: 'Manual' }])
    const patches = [{ target: { kind: 'Subscription', name: metadata.name }, patch }]
    commit(PINNED, patches)
    expect(await run()).toSucceed()
    await cluster.olm.addPackage({
      ...pkg,
      channels: { ...pkg.channels, [spec.channel]: [...pkg.channels[spec.channel], '9.0.0'] },
    })
    await cluster.until(() => live().status.currentCSV.endsWith('9.0.0'))

    const revision = commit([...PINNED, { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'later' } }], patches)
    const done = await run()
    expect(done).toSucceed()
    expect(done.outputs['synced-revision']).toBe(revision)
    expect(operatorOf(done, enginePackage)).toMatchObject({ phase: 'Succeeded', waitingVersion: '9.0.0' })

    await follow(cluster, { fix: heldNotice(done, enginePackage) })
    await cluster.until(() => cluster.olm.runningVersion(enginePackage) === '9.0.0')
  })
})
