import { describe, expect, test } from '@jest/globals'
import { manifest } from '../sandbox/api/objects.ts'
import { GITOPS } from '../sandbox/controllers/olm/packages.ts'
import { useCluster } from '../sandbox/jest.ts'
import { codesOf, follow, problemOf, SHARED, subscription, withInputs } from './operator-story.ts'

describe('a cluster where operators were installed by hand', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const LEFTOVER = `${SHARED}/web-terminal.v1.14.0`
  let gitops, refused

  test('hears of every obstacle together, before the first write', async () => {
    gitops = cluster.olm.packages.get(GITOPS)
    await cluster.olm.addPackage({ ...gitops, channels: { latest: ['1.20.1'], 'gitops-1.20': ['1.20.1'] } })
    await cluster.create(manifest('Namespace', 'openshift-compliance'))
    await cluster.create(manifest('OperatorGroup', 'openshift-compliance/from-console', { spec: {} }))
    await cluster.create(subscription('default/by-hand', { name: 'openshift-external-secrets-operator' }))
    const spec = { displayName: 'Web Terminal', install: { strategy: 'deployment' } }
    await cluster.create(manifest('ClusterServiceVersion', LEFTOVER, { spec }))

    // Without `none`, a new cluster would get a channel that the catalog has.
    refused = await cluster.run(withInputs({ 'operator-channels': 'none' }))
    expect(codesOf(refused)).toEqual([
      'CHANNEL_MISSING',
      'CSV_ORPHANED',
      'OPERATOR_DUPLICATE',
      'OPERATOR_GROUP_CONFLICT',
    ])
    expect(problemOf(refused, 'CHANNEL_MISSING').cause).toMatch(/no channel gitops-1.19; it has latest, gitops-1.20$/)
    expect([refused.exitCode, refused.writes]).toEqual([1, []])
  })

  test('has a catalog that is starting checked when it serves, once the printed commands have been run', async () => {
    for (const problem of refused.result.problems.filter(({ code }) => code !== 'CHANNEL_MISSING')) {
      await follow(cluster, problem)
    }
    await cluster.olm.setCatalog('redhat-operators', 'starting')

    const running = cluster.start(withInputs())
    await running.waitForLog(/Waiting for Subscription openshift-gitops-operator.*does not serve/)
    await cluster.olm.setCatalog('redhat-operators', 'ready')
    const run = await running.done
    expect(run.notices).toContainEqual(expect.stringContaining('redhat-operators does not serve its packages now'))
    expect(codesOf(run)).toEqual(['CHANNEL_MISSING'])
  })

  test('installs once the catalog has the channel, and is told of a later one and of held-back upgrades', async () => {
    await cluster.olm.addPackage(gitops)
    cluster.olm.fail(GITOPS, 'max-openshift-version')

    const run = await cluster.run(withInputs())
    expect(run).toSucceed()
    expect(run.notices).toContainEqual(expect.stringMatching(/on channel gitops-1.19, and the catalog has gitops-1.20/))
    expect(run.warnings).toContainEqual(expect.stringMatching(/maxOpenShiftVersion 4.20.*holds back.* to gitops-1.20/))
  })

  test('stays healthy, with no write, while the catalog is down', async () => {
    await cluster.olm.setCatalog('redhat-operators', 'down')
    await cluster.settle()
    const run = await cluster.run(withInputs({ mode: 'plan' }))
    expect(run).toSucceed()
    expect(run.outputs.changed).toBe('false')
    expect(run.warnings).toContainEqual(expect.stringMatching(/web-terminal.v1.15.0 runs, but/))
  })
})
