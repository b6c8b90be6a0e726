import { beforeAll, describe, expect, test } from '@jest/globals'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { cloneOfProject, runWorkflow } from '../sandbox/act.ts'
import { decodeJobOutput } from '../sandbox/github/masks.ts'
import { useCluster } from '../sandbox/jest.ts'

const ROOT_APPLICATION = ['Application', 'openshift-gitops/cluster-config']

const FLEET = `
version: 1
waves: [canary, prod]
defaults:
  with: { cluster-outputs-path: 'outputs/{name}.json', timeout: 90s }
  secrets: { kubeconfig: 'KUBECONFIG_{name}', pull-secret: PULL_SECRET }
clusters:
  - { name: dev-broken, wave: canary }
  - { name: dev-1, wave: canary }
  - { name: prod-eu, wave: prod, labels: { region: eu }, with: { wait: false } }
`

const caller = (maxFailures) => `
on: workflow_dispatch
jobs:
  terraform:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/upload-artifact@v7
        with: { name: terraform-outputs, path: terraform, overwrite: true }
  fleet:
    needs: terraform
    uses: org/aro-gitops-bootstrap/.github/workflows/fleet.yml@v1
    with: { outputs-artifact: terraform-outputs, max-failures: ${maxFailures} }
    secrets: inherit
  after:
    needs: fleet
    runs-on: ubuntu-latest
    steps:
      - env:
          SEEN: \${{ needs.fleet.outputs.status }} \${{ needs.fleet.outputs.changed }} \${{ needs.fleet.outputs.failed-clusters || 'none' }}
        run: echo "seen=$SEEN" >> "$GITHUB_OUTPUT"
`

describe('another repository calls the fleet workflow under act', () => {
  const dev = useCluster({ name: 'dev-1' })
  const prod = useCluster({ name: 'prod-eu' })
  let action
  beforeAll(async () => (action = await cloneOfProject()))

  function run(workflow, { files = {}, secrets = {}, ...options } = {}) {
    const kubeconfigs = { DEV_1: dev, DEV_BROKEN: dev, PROD_EU: prod }
    return runWorkflow({
      cluster: dev,
      action,
      files: {
        '.github/workflows/main.yml': workflow,
        'fleet.yaml': FLEET,
        'terraform/dev-broken.json': dev.outputs(),
        'terraform/dev-1.json': dev.outputs(),
        'terraform/prod-eu.json': prod.outputs(),
        ...files,
      },
      secrets: {
        ...Object.fromEntries(
          Object.entries(kubeconfigs).map(([name, one]) => [`KUBECONFIG_${name}`, btoa(one.kubeconfig())]),
        ),
        PULL_SECRET: dev.pullSecret,
        ...secrets,
      },
      ...options,
    })
  }

  test('bootstrap.yml, copied as it says, plans the chosen cluster and writes nothing', async () => {
    const original = readFileSync(join(action, '.github/workflows/bootstrap.yml'), 'utf8')
    const [, remote] = /# In your repository: (\S+)/.exec(original)
    const readAudit = prod.followAudit()
    const plan = await run(original.replace('./.github/workflows/fleet.yml', remote), {
      files: { 'outputs/prod-eu.json': prod.outputs() },
      inputs: { clusters: 'region=eu', 'gitops-overlay': 'private' },
    })
    expect(plan.log).toContain('Fleet plan succeeded: 1 succeeded')
    expect(plan.exitCode).toBe(0)
    expect(plan.outputsOf('wave-1')).toMatchObject({ 'cluster-name': 'prod-eu', overlay: 'private' })
    expect(plan.summaryOf('report')).toContain('| `prod-eu` | prod | 📋 would change')
    expect((await readAudit()).writes).toEqual([])
  })

  let first
  test('a failing canary stops the next wave, but not its neighbour', async () => {
    const readAudit = prod.followAudit()
    first = await run(caller(0), {
      files: { 'terraform/dev-broken.json': dev.outputs({ api_url: 'https://127.0.0.1:1' }) },
    })
    expect(first.log).toContain('Fleet apply failed: 1 succeeded, 1 failed, 1 not run')
    expect(first.exitCode).toBe(1)
    // act runs nothing after a called workflow that failed, so these are read from the report's step.
    expect(decodeJobOutput(first.outputsOf('report').all)).toMatchObject({
      status: 'failed',
      'failed-clusters': 'dev-broken',
    })
    expect(first.summaryOf('report')).toMatch(
      /WRONG_CLUSTER[^]*`dev-broken`.*failed.*\n.*`prod-eu`.*not run.*\n.*`dev-1`.*4\.20\.8/,
    )
    expect((await readAudit()).requests).toEqual([])
  })

  test("Argo CD syncs the action's repository at the workflow's commit, not the caller's", async () => {
    const { source } = (await dev.get(...ROOT_APPLICATION)).spec
    expect(source).toMatchObject({ repoURL: dev.git.own.url, targetRevision: dev.git.own.head('v1') })
  })

  test('within the budget the next wave runs, and an empty secret is named as the cause', async () => {
    const second = await run(caller(1), { secrets: { KUBECONFIG_DEV_BROKEN: '' } })
    expect(second.log).toContain('Fleet apply failed: 2 succeeded, 1 failed')
    expect(second.summaryOf('report')).toMatch(
      /KUBECONFIG\\_DEV\\_BROKEN, which the fleet file names for kubeconfig, is empty/,
    )
    expect(await prod.get(...ROOT_APPLICATION)).toBeDefined()
  })

  test('a later attempt replaces the records of the failed one', async () => {
    const records = () => readdirSync(first.artifacts).filter((name) => name.startsWith('fleet-'))
    expect(records()).toHaveLength(2)
    const mended = await run(caller(0), { artifacts: first.artifacts })
    expect(mended.log).toContain('Fleet apply succeeded: 3 succeeded')
    expect(mended.outputsOf('after').seen).toMatch(/^succeeded (true|false) none$/)
    expect(records()).toHaveLength(3)
  })
})
