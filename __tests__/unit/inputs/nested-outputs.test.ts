import { describe, expect, test } from '@jest/globals'
import { stringify } from 'yaml'
import { FACTS, terraformJson } from './samples.ts'
import { read, refusalsOf, settingsOf } from './step.ts'

const EU = { cluster_name: 'prod-eu', api_url: 'https://eu.test', key_vault_name: 'kv-prod-eu' }
const US = { cluster_name: 'prod-us', api_url: 'https://us.test', key_vault_name: 'kv-prod-us' }
const CLUSTERS = { 'prod-us': US, 'prod-eu': EU }
const PLAIN_TEXT = `clusters = tomap({
  "prod-us" = {
    "api_url" = "https://us.test"
  }
  "prod-eu" = {
    "api_url" = "https://eu.test"
    "key_vault_name" = "kv-prod-eu"
    "zones" = tolist([
      "1",
    ])
  }
})
`

const inputsOf = (outputs, name) => ({
  'cluster-outputs': typeof outputs === 'string' ? outputs : terraformJson(outputs),
  ...(name && { 'cluster-name': name }),
})
const factsOf = (outputs, name) => settingsOf(inputsOf(outputs, name)).cluster

describe('nested facts', () => {
  test.each([
    ['one output', { cluster: EU, tags: { team: 'a' } }, undefined],
    ['one output, with its name given', { cluster: EU }, 'prod-eu'],
    ['one output that has a type', stringify({ aro: { type: 'hosted', ...EU } }), undefined],
    ['one output that has no name', { cluster: { ...EU, cluster_name: null } }, 'prod-eu'],
    ['one output beside the name', { cluster_name: 'prod-eu', cluster: { ...EU, cluster_name: null } }, undefined],
    ['a map of one', { clusters: { eu: EU } }, undefined],
    ['a map, by key', { clusters: { 'prod-us': US, 'prod-eu': { ...EU, cluster_name: null } } }, 'prod-eu'],
    ['a map, by name', { clusters: { us: US, eu: EU } }, 'prod-eu'],
    ['a list', { clusters: [US, EU] }, 'prod-eu'],
    ['an output for each', CLUSTERS, 'prod-eu'],
    ['a map, in plain text', PLAIN_TEXT, 'prod-eu'],
    ['a variable that holds JSON', `CLUSTERS=${JSON.stringify(CLUSTERS)}`, 'prod-eu'],
    ['whole outputs for each', `{"us": ${terraformJson(US)}, "eu": ${terraformJson(EU)}}`, 'prod-eu'],
  ])('%s', (_form, outputs, name) => {
    expect(factsOf(outputs, name)).toMatchObject({ name: 'prod-eu', apiUrl: EU.api_url, keyVaultName: 'kv-prod-eu' })
  })

  test('the clusters share the outputs beside them, and their own win', () => {
    const outputs = { tenant_id: FACTS.tenant_id, key_vault_name: 'kv-shared', clusters: CLUSTERS }
    expect(factsOf(outputs, 'prod-eu')).toMatchObject({ tenantId: FACTS.tenant_id, keyVaultName: 'kv-prod-eu' })
  })

  test('are not mixed into outputs that name a cluster themselves', () => {
    expect(factsOf({ cluster_name: 'hub', spoke: EU })).toEqual({ name: 'hub', publishable: { cluster_name: 'hub' } })
    expect(factsOf({ cluster_name: 'hub', cluster: EU }).apiUrl).toBeUndefined()
  })

  test('of a cluster under another name are not taken for the target of outputs that can serve alone', () => {
    const { settings, warnings } = read(inputsOf({ tenant_id: FACTS.tenant_id, hub: EU }))
    expect(settings.cluster).toMatchObject({ name: undefined, apiUrl: undefined })
    expect(warnings).toEqual([expect.stringContaining('Set cluster-name to one of: prod-eu.')])
  })

  test('of another kind of cluster are passed over', () => {
    const aks = { cluster_name: 'aks', cluster_id: '/subscriptions/a/managedClusters/aks' }
    expect(factsOf({ key_vault_name: 'kv-shared', aks })).toMatchObject({ name: undefined, keyVaultName: 'kv-shared' })
  })

  test.each([
    [{ clusters: CLUSTERS }, undefined, 'it holds several clusters'],
    [{ clusters: CLUSTERS }, 'prod-ap', 'none of its clusters has the name'],
    [{ clusters: { 'prod-us': { api_url: US.api_url } } }, 'prod-eu', 'none of its clusters has the name'],
    [{ 'prod-us': { api_url: US.api_url } }, 'prod-eu', 'none of its clusters has the name'],
    [{ cluster: US }, 'prod-eu', 'none of its clusters has the name'],
    [{ blue: EU, green: EU }, 'prod-eu', 'several of its clusters have the name'],
  ])('no cluster is guessed from %j and %s', (outputs, name, cause) => {
    expect(refusalsOf(inputsOf(outputs, name))).toEqual([expect.stringContaining(cause)])
  })

  test('shared facts serve alone, with a warning, if no cluster is picked', () => {
    const { settings, warnings } = read(inputsOf({ tenant_id: FACTS.tenant_id, clusters: CLUSTERS }))
    expect(settings.cluster).toMatchObject({ tenantId: FACTS.tenant_id, apiUrl: undefined })
    expect(warnings).toEqual([expect.stringContaining('Set cluster-name to one of: prod-us, prod-eu.')])
  })

  test('those of a sensitive output are masked, and not listed', () => {
    const outputs = terraformJson({ clusters: CLUSTERS }, ['clusters'])
    const { settings, masks } = read(inputsOf(outputs, 'prod-eu'))
    expect(masks).toEqual(expect.arrayContaining([EU.api_url, 'kv-prod-eu']))
    expect(masks).not.toContain('prod-eu')
    expect(settings.cluster.publishable).toEqual({ cluster_name: 'prod-eu' })
    expect(JSON.stringify(read(inputsOf(outputs)).problems)).not.toContain('prod-')
  })
})

describe('other names of a fact', () => {
  test.each([
    ['resource_id', FACTS.cluster_id, 'id'],
    ['aro_cluster_id', FACTS.cluster_id, 'id'],
    ['aro_cluster_name', 'prod-eu', 'name'],
    ['api_server_url', FACTS.api_url, 'apiUrl'],
    ['apiServerUrl', FACTS.api_url, 'apiUrl'],
  ])('%s', (name, value, fact) => {
    expect(factsOf({ [name]: value })[fact]).toBe(value)
    expect(factsOf({ cluster: { [name]: value } })[fact]).toBe(value)
  })

  test("give way to the fact's own name, and to a value that is something else", () => {
    const outputs = { api_url: EU.api_url, api_server_url: US.api_url, resource_id: '/subscriptions/a/vaults/b' }
    const { settings, warnings } = read(inputsOf(outputs))
    expect(settings.cluster).toMatchObject({ apiUrl: EU.api_url, id: undefined })
    expect(warnings).toEqual([])
  })

  test.each([
    ['clustr_name', 'prod-eu', 'cluster_name'],
    ['tenatn_id', FACTS.tenant_id, 'tenant_id'],
    ['azure_tenant_id', FACTS.tenant_id, 'tenant_id'],
    ['keyVaultUrl', FACTS.key_vault_uri, 'key_vault_uri'],
    ['entra_web_redirect_urls', FACTS.entra_web_redirect_uris, 'entra_web_redirect_uris'],
  ])('the near miss %s gets a warning', (name, value, meant) => {
    const { warnings } = read(inputsOf({ api_visibility: 'public', [name]: value }))
    expect(warnings).toEqual([`The cluster output ${name} is not used. If it means ${meant}, rename it to that.`])
  })

  test.each([
    { cluster_ip: '10.0.0.1' },
    { aro_client_id: FACTS.eso_client_id },
    { app_url: US.api_url, api_url: EU.api_url },
    { key_vault_url: FACTS.key_vault_uri, key_vault_name: FACTS.key_vault_name },
  ])('%j gets none', (outputs) => {
    expect(read(inputsOf({ cluster_name: 'a', ...outputs }))).toMatchObject({ problems: [], warnings: [] })
  })
})
