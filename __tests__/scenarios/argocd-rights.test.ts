// Preflight says whether Argo CD may write a commit. Each test that passes it has Argo CD prove it right.
import { beforeAll, describe, expect, test } from '@jest/globals'
import { parseAllDocuments } from 'yaml'
import { useCluster } from '../sandbox/jest.ts'
import { application, note, object, treeOf } from './argocd-cluster.ts'

const account = (id, metadata = {}) => object('v1', 'ServiceAccount', id, { metadata })
const priority = object('scheduling.k8s.io/v1', 'PriorityClass', 'urgent', { value: 1000 })
const rolesIn = ({ fix }) => parseAllDocuments(fix.slice(fix.indexOf('\n'))).map((document) => document.toJS())

describe('a commit with a kind that Argo CD may not write', () => {
  const cluster = useCluster({ externalAuth: 'none' })
  const { run, commitRoot, commitFolders } = treeOf(cluster)

  beforeAll(async () => expect(await run()).toSucceed())

  test('fails before any write, and syncs once the printed roles are committed', async () => {
    const objects = [account('default/robot'), account('default/android'), priority]
    commitRoot(objects)
    const refused = await run()
    expect(refused).toFailWith('SYNC_FORBIDDEN')
    expect(refused.writes).toEqual([])
    expect(refused.result.problems.map(({ object, cause }) => `${object}: ${cause}`)).toEqual([
      expect.stringMatching(/^ServiceAccount default\/robot: .*create serviceaccounts in default.*default\/android/),
      expect.stringMatching(/^PriorityClass urgent: .*create priorityclasses.scheduling.k8s.io$/),
    ])

    commitRoot([...objects, ...refused.result.problems.flatMap(rolesIn)])
    const done = await run()
    expect(done).toSucceed()
    expect(cluster.peek('ServiceAccount', 'default/android')).toBeDefined()
    expect(cluster.peek('PriorityClass', 'urgent')).toBeDefined()
  })

  test('passes with a label on its namespace, and needs no right once it stays as it is', async () => {
    const namespace = (labels) => object('v1', 'Namespace', 'shop', { metadata: { labels } })
    commitRoot([namespace({ 'argocd.argoproj.io/managed-by': 'openshift-gitops' }), account('shop/robot')])
    expect(await run()).toSucceed()

    commitRoot([namespace({}), account('shop/robot')])
    expect(await run()).toSucceed()
    await cluster.remove('RoleBinding', 'shop/openshift-gitops-argocd-application-controller')
    commitRoot([namespace({}), account('shop/robot'), note('beside')])
    expect(await run()).toSucceed()

    commitRoot([namespace({}), account('shop/robot', { labels: { team: 'red' } })])
    const refused = await run({ mode: 'plan' })
    expect(refused).toFailWith('SYNC_FORBIDDEN')
    expect(refused.result.problems[0].cause).toContain('may not patch serviceaccounts in shop')
  })

  test('names the child that holds it, and only warns if that is ignored or another part may grant the right', async () => {
    commitFolders({ 'apps/team': [account('kube-public/robot')] })
    commitRoot([application('team')])
    const refused = await run({ mode: 'plan' })
    expect(refused).toFailWith('SYNC_FORBIDDEN')
    expect(refused.result.problems[0].cause).toContain('cluster-config > team')

    const ignored = await run({ mode: 'plan', 'ignore-health': 'team' })
    expect(ignored).toSucceed()
    expect(ignored.warnings).toContainEqual(expect.stringMatching(/kube-public\/robot.*its health is ignored/))

    commitRoot([application('team'), application('roles', { source: { repoURL: 'https://github.com/org/roles.git' } })])
    const unknown = await run({ mode: 'plan' })
    expect(unknown).toSucceed()
    expect(unknown.warnings).toContainEqual(expect.stringMatching(/kube-public\/robot.*roles may grant that right/))
  })
})
