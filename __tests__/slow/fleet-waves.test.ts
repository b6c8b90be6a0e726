import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { globSync } from 'node:fs'
import { cloneOfProject, runWorkflow } from '../sandbox/act.ts'
import { PULL_REQUEST, startGitHubApi } from '../sandbox/github/api.ts'
import { useCluster } from '../sandbox/jest.ts'
import { scratch } from '../sandbox/run-folder.ts'

const METADATA = ['ConfigMap', 'openshift-gitops/aro-platform-metadata']
const CLIENT_ID = '66666666-6666-4666-8666-666666666666'

const fleetFile = (canary) => `
version: 1
waves:
  - { name: canary, ${canary} }
  - name: prod
    with: { gitops-bridge-labels: { ring: '{wave}' } }
defaults:
  with:
    cluster-outputs-path: outputs/{name}.json
    azure-client-id: ${CLIENT_ID}
    timeout: 90s
    gitops-bridge: true
    gitops-bridge-labels: team=platform
  secrets: { kubeconfig: 'KUBECONFIG_{wave}', pull-secret: PULL_SECRET, script: TUNNEL_KEY }
clusters:
  - { name: dev-1, wave: canary }
  - { name: prod-nz, wave: prod }
`

const caller = (inputs) => `
on: workflow_dispatch
jobs:
  fleet:
    uses: org/aro-gitops-bootstrap/.github/workflows/fleet.yml@v1
    with: ${JSON.stringify(inputs)}
    secrets: inherit
  after:
    needs: fleet
    runs-on: ubuntu-latest
    steps:
      - env: { STATUS: '\${{ needs.fleet.outputs.status }}' }
        run: echo "status=$STATUS" >> "$GITHUB_OUTPUT"
`

const SCRIPTS = {
  'ci/tunnel.sh': `#!/bin/sh\necho "Tunnel to $FLEET_CLUSTER of $FLEET_WAVE for $FLEET_MODE, with a key of \${#FLEET_SECRET}"\n`,
  'ci/smoke.sh': `#!/bin/sh\ngrep -q 'server: https://127.0.0.1' "$KUBECONFIG" && echo "Smoke test in $FLEET_MODE passed"\n`,
  'ci/failing.sh': '#!/bin/sh\nexit 3\n',
}

describe('waves under act', () => {
  const dev = useCluster({ name: 'dev-1' })
  const prod = useCluster({ name: 'prod-nz' })
  let action, github
  beforeAll(async () => {
    action = await cloneOfProject()
    github = await startGitHubApi('token-of-the-workflow')
  })
  afterAll(() => github.stop())

  const run = (canary, { inputs = {}, secrets = {}, ...options } = {}) =>
    runWorkflow({
      cluster: dev,
      action,
      files: {
        '.github/workflows/main.yml': caller(inputs),
        'fleet.yaml': fleetFile(canary),
        'outputs/dev-1.json': dev.outputs(),
        'outputs/prod-nz.json': prod.outputs(),
        ...SCRIPTS,
      },
      secrets: {
        KUBECONFIG_CANARY: btoa(dev.kubeconfig()),
        KUBECONFIG_PROD: btoa(prod.kubeconfig()),
        PULL_SECRET: dev.pullSecret,
        TUNNEL_KEY: 'key-of-the-tunnel',
        ...secrets,
      },
      ...options,
    })

  test('a plan from a private copy of the action ends in one comment, which shows a shared change once', async () => {
    const plan = await run('soak: 1h, after: ci/failing.sh', {
      inputs: { mode: 'plan', 'pr-comment': true },
      event: { pull_request: { number: PULL_REQUEST } },
      secrets: { ACTION_REPO_TOKEN: 'token-for-the-action' },
      variables: { SANDBOX_ACTION_TOKEN: 'token-for-the-action', GITHUB_API_URL: github.url },
    })
    expect(plan.log).toContain('Fleet plan succeeded: 2 succeeded')
    expect(github.comments).toHaveLength(1)
    const [{ body }] = github.comments
    expect(body).toMatch(
      /On 2 clusters: `dev-1`, `prod-nz`[^#]*\| Subscription openshift-operators\/web-terminal \| created/,
    )
    expect(body.match(/\| Subscription openshift-operators\/web-terminal/g)).toHaveLength(1)
    expect(body).toMatch(/On 1 cluster: `prod-nz`[^#]*\+ +ring: prod/)
  })

  test('a failing smoke test counts against its wave', async () => {
    const readAudit = prod.followAudit()
    const failed = await run('soak: 1h, after: ci/failing.sh')
    expect(failed.log).toContain('Fleet apply failed: 1 failed, 1 not run')
    expect(failed.summaryOf('wave-1')).toContain('✅ Bootstrapped')
    expect(failed.summaryOf('report')).toMatch(/`dev-1`.*FLEET_SCRIPT_FAILED.*ci\/failing\.sh[^]*were held back/)
    expect((await readAudit()).requests).toEqual([])
  })

  test('a soak catches a cluster that breaks after its apply', async () => {
    const [artifacts, readAudit] = [scratch('store'), prod.followAudit()]
    const running = run('soak: 5s', { artifacts })
    await dev.until(() => globSync(`${artifacts}/fleet-*-dev-1/*.json`).length > 0, 300_000)
    await dev.remove(...METADATA)

    const failed = await running
    expect(failed.log).toContain('Fleet apply failed: 1 failed, 1 not run')
    expect(failed.summaryOf('wave-1')).toContain('✅ Bootstrapped')
    expect(failed.summaryOf('report')).toMatch(
      /DRIFT.*aro-platform-metadata[^]*`dev-1` \| canary \| ❌ failed after the soak/,
    )
    expect((await readAudit()).requests).toEqual([])
  })

  test('a wave whose output the runner drops is named, and max-failures is not blamed', async () => {
    // In the encoded output, these two characters occur only for the z of prod-nz.
    const failed = await run('', { secrets: { VERY_SHORT: '7a' } })
    expect(failed.log).toContain('Fleet apply failed: 1 succeeded, 1 not run')
    expect(failed.summaryOf('report')).toMatch(
      /FLEET_WAVE_LOST.*wave prod: no job started for prod-nz.*contains a secret/,
    )
    expect(failed.summaryOf('report')).not.toContain('max-failures')
  })

  test('a healthy wave soaks and opens the next, whatever the secrets of the repository look like', async () => {
    const done = await run('soak: 2s, before: ci/tunnel.sh, after: ci/smoke.sh', {
      secrets: {
        AZURE_CLIENT_ID: CLIENT_ID,
        AZURE_CREDENTIALS: JSON.stringify({ clientId: CLIENT_ID, scopes: [['all']] }, null, 2),
        RUNNER: 'ubuntu-latest',
      },
    })
    expect(done.log).toContain('Fleet apply succeeded: 2 succeeded')
    expect(done.outputsOf('after').status).toBe('succeeded')
    expect(done.summaryOf('report')).toMatch(/`dev-1` \| canary \| ✅ \w+, verified after the soak/)
    expect(done.log.match(/(?<=\] )(Tunnel to|Smoke test in|The wave canary soaks) .*/g)).toEqual([
      'Tunnel to dev-1 of canary for apply, with a key of 17',
      'Smoke test in apply passed',
      'The wave canary soaks for 2.0 s, and is then verified again.',
      'Tunnel to dev-1 of canary for verify, with a key of 17',
      'Smoke test in verify passed',
    ])
    const { labels } = (await prod.get('Secret', 'openshift-gitops/prod-nz')).metadata
    expect(labels).toMatchObject({ team: 'platform', ring: 'prod' })
  })
})
