import { readFileSync } from 'node:fs'
import { describe, expect, test } from '@jest/globals'
import { runAction } from '../sandbox/runner/action.ts'
import { AUTH, FACTS, terraformJson } from '../unit/inputs/samples.ts'

const dryRun = (inputs, options = {}) => runAction({ inputs: { 'dry-run': 'true', ...inputs }, ...options })

describe('a map of clusters in the outputs', () => {
  const clusterIn = (region) => ({
    cluster_name: `prod-${region}`,
    api_url: `https://api.${region}.example.test:443`,
    key_vault_name: `kv-prod-${region}`,
  })
  const outputs = terraformJson({ clusters: { 'prod-eu': clusterIn('eu'), 'prod-us': clusterIn('us') } })

  test('gives the facts of the one that cluster-name picks', async () => {
    const run = await dryRun({ 'cluster-outputs': outputs, 'cluster-name': 'prod-eu' })
    expect(run).toSucceed()
    expect(run.outputs).toMatchObject({ 'cluster-name': 'prod-eu', 'api-url': 'https://api.eu.example.test:443' })
    const manifests = readFileSync(run.outputs['manifests-path'], 'utf8')
    expect(manifests).toContain('kv-prod-eu')
    expect(manifests).not.toContain('prod-us')
  })

  test('is refused without cluster-name, with the names to pick from', async () => {
    const run = await dryRun({ 'cluster-outputs': outputs })
    expect(run).toFailWith('INPUT_INVALID')
    expect(run.errors[0]).toContain('Set cluster-name to one of: prod-eu, prod-us.')
  })
})

test("a public module's names are read, and a near miss gets a warning", async () => {
  const outputs = { resource_id: FACTS.cluster_id, apiServerUrl: FACTS.api_url, key_vault_url: FACTS.key_vault_uri }
  const run = await dryRun({ 'cluster-outputs': terraformJson(outputs) })
  expect(run.outputs).toMatchObject({ status: 'succeeded', 'cluster-name': 'prod-eu', 'api-url': FACTS.api_url })
  expect(run.warnings).toEqual([expect.stringMatching(/key_vault_url is not used.*key_vault_uri/)])
})

test('a missing kubeconfig hints at an empty secret', async () => {
  const run = await runAction({ inputs: { kubeconfig: '' } })
  expect(run).toFailWith('KUBECONFIG_MISSING')
  expect(run.errors[0]).toContain('If the step sets kubeconfig from a secret, that secret is empty')
})

test('a pull secret that lost its quotes is refused, and not shown', async () => {
  const files = { 'pull.txt': `{auths:{registry.redhat.io:{auth:${AUTH},email:ops@example.com}}}\n` }
  const run = await dryRun({ 'pull-secret-path': 'pull.txt' }, { files, secrets: [AUTH] })
  expect(run).toFailWith('PULL_SECRET_INVALID')
  expect(run.errors[0]).toContain('lost its quotes')
})
