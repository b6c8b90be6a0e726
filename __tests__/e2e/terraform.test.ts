// The module runs in real Terraform, with the real provider's schema and made-up answers. The sandbox gets exactly the
// identities and roles that result.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from '@jest/globals'
import { parse } from 'yaml'
import { useAzure } from '../sandbox/azure/jest.ts'
import { execute, output } from '../sandbox/execute.ts'
import { useCluster } from '../sandbox/jest.ts'
import { runCommands } from '../sandbox/printed-commands.ts'
import { PROJECT, scratch, tool } from '../sandbox/run-folder.ts'
import { ADMIN_GROUP } from './baseline.ts'

const README = readFileSync(join(PROJECT, 'README.md'), 'utf8')
const blockOf = (language) => new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's').exec(README)[1]
const stepOf = (workflow) => parse(workflow).jobs.bootstrap.steps[0]

const root = scratch('terraform')
const env = { HOME: root, CHECKPOINT_DISABLE: '1' }
const terraform = (folder, ...args) => execute(tool('terraform'), args, { cwd: join(root, folder), env })
const init = (folder) => terraform(folder, 'init', '-plugin-dir', join(PROJECT, '.tools/env/plugins'))

/** The state after each run of `terraform test`, by its name. */
const states = {}
let summary

beforeAll(async () => {
  cpSync(join(PROJECT, 'terraform'), join(root, 'module'), { recursive: true })
  await init('module')
  const { stdout } = await terraform('module', 'test', '-json', '-verbose')
  for (const message of stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))) {
    if (message.test_state) states[message['@testrun']] = { ...message.test_state, provider_schemas: undefined }
    summary = message.test_summary ?? summary
  }
})

/** Gives the identities what the module has created, and nothing else. */
function grant(azure, { root_module: { resources } }) {
  const all = (type) => resources.filter((one) => one.type === `azurerm_${type}`).map(({ values }) => values)
  const identities = all('user_assigned_identity')
  for (const role of all('role_definition'))
    azure.roles.definitions.set(role.role_definition_resource_id, role.permissions[0].actions)
  azure.roles.assignments = all('role_assignment').map((one) => ({
    clientId: identities.find((identity) => identity.principal_id === one.principal_id).client_id,
    role: azure.roles.definitions.has(one.role_definition_id) ? one.role_definition_id : one.role_definition_name,
    scope: one.scope,
  }))
  azure.entra.trusted = all('federated_identity_credential').map(({ subject }) => subject)
  azure.entra.subject = 'repo:org@1001/infrastructure@2002:environment:production'
}

const runStep = (cluster, azure, { with: inputs, env }) =>
  cluster.run(azure.route({ inputs: { 'cluster-outputs-path': '', 'azure-client-id': '', ...inputs }, env }))

describe('the module', () => {
  test('is formatted and valid, and passes its own tests', async () => {
    expect(await terraform('module', 'fmt', '-check', '-recursive')).toMatchObject({ exitCode: 0, stdout: '' })
    expect(JSON.parse((await terraform('module', 'validate', '-json')).stdout).diagnostics).toEqual([])
    expect(summary).toMatchObject({ status: 'pass', passed: 4 })
  })

  test('is called by the README as it can be, from a git source', async () => {
    const repository = join(root, 'repository')
    cpSync(join(PROJECT, 'terraform'), join(repository, 'terraform'), { recursive: true })
    const commit =
      'git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a && git tag v1'
    await runCommands(commit, /git/, { cwd: repository })
    mkdirSync(join(root, 'caller'))
    writeFileSync(
      join(root, 'caller/main.tf'),
      blockOf('hcl').replace('github.com/org/aro-gitops-bootstrap', `git::file://${repository}`),
    )
    const PATH = `${join(tool('git'), '..')}:/usr/bin:/bin`
    await output(tool('terraform'), ['get'], { cwd: join(root, 'caller'), env: { ...env, PATH } })
    expect(await init('caller')).toMatchObject({ exitCode: 0 })
    expect(JSON.parse((await terraform('caller', 'validate', '-json')).stdout).diagnostics).toEqual([])
  })

  test('has only outputs that are inputs of the action, and a workflow that actionlint accepts', async () => {
    const { workflow, ...others } = states.hosted.outputs
    const { inputs } = parse(readFileSync(join(PROJECT, 'action.yml'), 'utf8'))
    expect(Object.keys(inputs)).toEqual(
      expect.arrayContaining(Object.keys(others).map((name) => name.replaceAll('_', '-'))),
    )
    expect(await execute(tool('actionlint'), ['-'], { input: workflow.value })).toMatchObject({
      exitCode: 0,
      stdout: '',
    })
  })
})

describe('a new private cluster, with what the module grants', () => {
  const cluster = useCluster({ externalAuth: 'dangling' })
  const azure = useAzure(cluster)
  const shortest = (inputs) =>
    runStep(cluster, azure, {
      with: { 'cluster-id': cluster.facts.cluster_id, 'azure-client-id': azure.entra.clientId, ...inputs },
    })

  beforeAll(() => {
    cluster.vault.set('entra-console-client-secret', cluster.consoleSecret)
    azure.arm.api = { visibility: 'Private' }
    grant(azure, states.hosted)
  })

  test('is refused without the role for operations, and the printed commands grant just that', async () => {
    const { assignments } = azure.roles
    azure.roles.assignments = assignments.filter(({ scope }) => scope.split('/').length > 3)
    const refused = await shortest({ mode: 'plan', timeout: '16s' }).finally(
      () => (azure.roles.assignments = assignments),
    )
    expect(refused).toFailWith('AZURE_CREDENTIAL_FAILED')

    const printed = await runCommands(`az() { printf '%s\\n' "$@"; }\n${refused.result.problems[0].fix}`, /^az/)
    const after = (flag) => printed.split('\n').at(printed.split('\n').indexOf(flag) + 1)
    const lacking = assignments.find(({ scope }) => scope.split('/').length === 3)
    expect(JSON.parse(after('--role-definition'))).toMatchObject({
      Name: after('--role'),
      Actions: azure.roles.definitions.get(lacking.role),
    })
    expect([after('--assignee'), after('--scope')]).toEqual([lacking.clientId, lacking.scope])
  })

  test("is planned from the README's workflow, for which Azure tells the tenant, the vault and the visibility", async () => {
    const { with: given } = stepOf(blockOf('yaml'))
    expect(Object.keys(given)).toEqual(['cluster-id', 'azure-client-id'])
    const planned = await shortest({ mode: 'plan' })
    expect(planned).toSucceed()
    expect(planned.outputs).toMatchObject({ 'cluster-name': 'sandbox', 'api-url': cluster.url, overlay: 'private' })
    expect(planned.log).toContain('Read the pull secret from Key Vault')
  })

  test("is bootstrapped by the module's workflow, so that an admin can sign in", async () => {
    const done = await runStep(cluster, azure, stepOf(states.hosted.outputs.workflow.value))
    expect(done).toSucceed()
    expect(done.warnings).toEqual([])
    expect(done.outputs).toMatchObject({
      overlay: 'private',
      'console-status': 'available',
      'sso-status': 'configured',
    })
    expect(await cluster.signIn({ username: 'a@example.com', groups: [ADMIN_GROUP] })).toEqual({
      signedIn: true,
      admin: true,
    })
  })

  test("is found as it is with the module's outputs as cluster outputs, from the older subject form", async () => {
    const { outputs } = states.hosted
    azure.entra.subject = 'repo:org/infrastructure:environment:production'
    const inputs = { 'cluster-outputs': JSON.stringify(outputs), 'azure-client-id': outputs.azure_client_id.value }
    const verified = await runStep(cluster, azure, { with: { ...inputs, mode: 'verify', sso: 'required' } })
    expect(verified).toSucceed()
    expect(verified.warnings).toEqual([])
  })
})

describe('a classic cluster in Azure Government, with what the module grants', () => {
  const cluster = useCluster({ platform: 'classic', isGovernment: true })
  const azure = useAzure(cluster)

  test("is bootstrapped by the module's workflow", async () => {
    grant(azure, states.classic_in_government)
    const done = await runStep(cluster, azure, stepOf(states.classic_in_government.outputs.workflow.value))
    expect(done.outputs).toMatchObject({ status: 'succeeded', 'health-status': 'Healthy' })
  })
})
