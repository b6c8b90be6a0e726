import { readFileSync } from 'node:fs'
import { describe, expect, test } from '@jest/globals'
import { parseAllDocuments } from 'yaml'
import { useAzure } from '../sandbox/azure/jest.ts'
import { useCluster } from '../sandbox/jest.ts'
import { runAction } from '../sandbox/runner/action.ts'
import { ADMIN_GROUP } from './baseline.ts'

describe('a workflow that could reach a cluster and Azure', () => {
  const cluster = useCluster()
  const azure = useAzure(cluster)

  test('dry-run prints every manifest and the sign-in settings, without secrets and without any network', async () => {
    cluster.git.own.unreachableFor('runner')
    const inputs = {
      'dry-run': 'true',
      mode: 'verify',
      'pull-secret': cluster.pullSecret,
      'argocd-admin-groups': ADMIN_GROUP,
    }
    const run = await cluster.run(azure.route({ inputs: { ...inputs, kubeconfig: cluster.kubeconfig() } }))
    expect(run).toSucceed()
    expect([...run.requests, ...azure.requests, ...run.warnings]).toEqual([])

    const text = readFileSync(run.outputs['manifests-path'], 'utf8')
    const objects = parseAllDocuments(text).map((document) => document.toJS())
    const names = (kind) => objects.filter((object) => object.kind === kind).map(({ metadata }) => metadata.name)
    expect(names('Subscription')).toEqual([
      'openshift-gitops-operator',
      'web-terminal',
      'compliance-operator',
      'openshift-external-secrets-operator',
    ])
    expect(['Secret', 'Job', 'ConfigMap', 'Application'].flatMap(names)).toEqual([
      'additional-pull-secret',
      'eso-from-metadata',
      'aro-platform-metadata',
      'cluster-config',
    ])
    for (const setting of [
      `clientID: ${cluster.facts.entra_client_id}`,
      `${cluster.facts.tenant_id}/v2.0`,
      `g, ${ADMIN_GROUP}, role:admin`,
    ]) {
      expect(text).toContain(setting)
      expect(run.log).toContain(setting)
    }
  })
})

describe('a workflow with no cluster', () => {
  test('dry-run needs no input at all, and follows the overlay rules', async () => {
    const run = await runAction({ inputs: { 'dry-run': 'true', 'api-visibility': 'PRIVATE' } })
    expect(run).toSucceed()
    expect(run.outputs).toMatchObject({ overlay: 'private', changed: 'false' })
    expect(run.log).toContain('path: gitops/overlays/private')
  })

  test('an unknown overlay is an error that lists the known ones', async () => {
    const run = await runAction({ inputs: { 'dry-run': 'true', 'gitops-overlay': 'staging' } })
    expect(run).toFailWith('OVERLAY_UNKNOWN')
    expect(run.errors[0]).toContain('aro-virt, private, public')
    expect(run.errors[0]).toContain(
      'https://github.com/org/aro-gitops-bootstrap/blob/v1/docs/troubleshooting.md#overlay_unknown',
    )
  })
})

test('a dry run for Azure Government shows the issuer of that cloud', async () => {
  const run = await runAction({
    inputs: { 'dry-run': 'true', 'key-vault-uri': 'https://vault.vault.usgovcloudapi.net/' },
  })
  expect(run.log).toContain('issuer: https://login.microsoftonline.us/')
})
