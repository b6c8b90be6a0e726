import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from '@jest/globals'
import { useAzure } from '../sandbox/azure/jest.ts'
import { useCluster } from '../sandbox/jest.ts'
import { runCommands } from '../sandbox/printed-commands.ts'
import { scratch } from '../sandbox/run-folder.ts'
import { ARGOCD, PULL_SECRET, pullSecretOn } from './baseline.ts'

describe('a classic ARO cluster that was created without a pull secret', () => {
  const cluster = useCluster({ platform: 'classic', withoutPullSecret: true })
  const azure = useAzure(cluster)
  const run = () => {
    const inputs = {
      'cluster-outputs-path': '',
      'cluster-id': cluster.facts.cluster_id,
      'cluster-admin-groups': 'platform',
    }
    return cluster.run(azure.route({ inputs: { ...inputs, 'pull-secret': cluster.pullSecret } }))
  }

  test('is refused before any write, and is bootstrapped once the printed commands have run', async () => {
    const refused = await run()
    expect(refused.result.problems.map(({ code }) => code)).toEqual(['PULL_SECRET_MISSING', 'CATALOG_UNAVAILABLE'])
    expect(refused.writes).toEqual([])

    const cwd = scratch('shell')
    writeFileSync(join(cwd, 'pull-secret.json'), cluster.pullSecret)
    for (const { fix } of refused.result.problems)
      await runCommands(fix, /^(oc|jq|rm) /, { cwd, env: { KUBECONFIG: cluster.kubeconfigPath } })
    const { auths } = await pullSecretOn(cluster, 'openshift-config/pull-secret')
    expect(Object.keys(auths).sort()).toEqual([
      'arosvc.azurecr.io',
      'quay.io',
      'registry.connect.redhat.com',
      'registry.redhat.io',
    ])
    await cluster.settle()

    const done = await run()
    expect(done).toSucceed()
    expect(done.warnings).toEqual([])
    expect(done.outputs).toMatchObject({
      'health-status': 'Healthy',
      'console-status': 'skipped',
      'sso-status': 'skipped',
    })
    expect(await cluster.get('Secret', PULL_SECRET)).toBeUndefined()
    const { sso, rbac } = (await cluster.get('ArgoCD', ARGOCD)).spec
    expect(sso.provider).toBe('dex')
    expect(rbac.policy).toContain('g, platform, role:admin')
  })
})

describe('a classic ARO cluster in Azure Government', () => {
  const cluster = useCluster({ platform: 'classic', isGovernment: true })
  const azure = useAzure(cluster)

  test('is found by its vault, and nothing is sent to the public cloud', async () => {
    expect(await cluster.run(azure.route({ inputs: { mode: 'plan' } }))).toSucceed()
    const hosts = azure.requests.filter(({ service }) => service !== 'github').map(({ url }) => new URL(url).host)
    expect(new Set(hosts)).toEqual(new Set(['login.microsoftonline.us', 'management.usgovcloudapi.net']))
  })
})
