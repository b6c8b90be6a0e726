import { beforeAll, describe, expect, test } from '@jest/globals'
import { existsSync, readdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { cloneOfProject, runWorkflow } from '../sandbox/act.ts'
import { runCommandLine, VERSION } from '../sandbox/command-line.ts'
import { output } from '../sandbox/execute.ts'
import { useCluster } from '../sandbox/jest.ts'
import { scratch, tool } from '../sandbox/run-folder.ts'

const WORKFLOW = `
on: workflow_dispatch
jobs:
  bootstrap:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - id: bootstrap
        uses: org/aro-gitops-bootstrap@v1
        with:
          cluster-outputs-path: outputs.json
          kubeconfig: \${{ secrets.KUBECONFIG }}
          pull-secret: \${{ secrets.PULL_SECRET }}
          export-kubeconfig: true
          timeout: 90s
      - env:
          OUTPUTS: \${{ toJSON(steps.bootstrap.outputs) }}
        run: |
          test -s "$KUBECONFIG"
          node -p "'seen=' + JSON.stringify(JSON.parse(process.env.OUTPUTS))" >> "$GITHUB_OUTPUT"
`

describe('a workflow under act uses org/aro-gitops-bootstrap@v1', () => {
  const cluster = useCluster()
  let clone
  beforeAll(async () => (clone = await cloneOfProject()))

  /** Gives the action's outputs as a later step saw them. */
  async function bootstrapFrom(action) {
    expect(existsSync(join(action, 'node_modules'))).toBe(false)
    const run = await runWorkflow({
      cluster,
      action,
      files: { '.github/workflows/main.yml': WORKFLOW, 'outputs.json': cluster.outputs() },
      secrets: { KUBECONFIG: btoa(cluster.kubeconfig()), PULL_SECRET: cluster.pullSecret },
    })
    expect(run.log).toContain('Job succeeded')
    expect(run.log).toContain('Success - Post org/aro-gitops-bootstrap@v1')
    expect(run.summaryOf('bootstrap')).toContain('✅ Bootstrapped')
    return JSON.parse(run.outputsOf('bootstrap').seen)
  }

  test('from a clone, it bootstraps the cluster', async () => {
    const outputs = await bootstrapFrom(clone)
    expect(outputs).toMatchObject({
      status: 'succeeded',
      changed: 'true',
      'synced-revision': cluster.git.own.head('v1'),
    })
    expect(JSON.parse(outputs.operators)).toContainEqual(expect.objectContaining({ package: 'web-terminal' }))
    expect((await cluster.get('Application', 'openshift-gitops/cluster-config')).status.sync.status).toBe('Synced')
  })

  test('from an unpacked npm tarball, it finds nothing left to do', async () => {
    const folder = scratch('pack')
    const pack = ['pack', '--silent', '--offline', '--cache', join(folder, 'cache'), clone]
    const tarball = await output(tool('npm'), pack, { cwd: folder })
    await output('tar', ['-xzf', tarball.trim()], { cwd: folder })
    expect(await bootstrapFrom(join(folder, 'package'))).toMatchObject({ status: 'succeeded', changed: 'false' })
  })
})

describe.each([
  ['a tarball', (clone) => `npm pack --silent ${clone} && npm install --global ./*.tgz`],
  ['a git URL', (clone) => `npm install --global git+file://${clone}#v1`],
])('the command line, installed from %s', (_, install) => {
  const cluster = useCluster()

  test('brings no other package, builds nothing, and bootstraps the cluster', async () => {
    const [clone, prefix] = [await cloneOfProject(), scratch('prefix')]
    const commit =
      'git init -q && git add . && git -c user.name=Test -c user.email=test@example.com commit -qm Test && git tag v1'
    // With an empty cache and no network, npm could fetch nothing.
    const env = { npm_config_prefix: prefix, npm_config_offline: 'true', PATH: `${prefix}/bin:${dirname(tool('npm'))}` }
    const installed = await runCommandLine(
      cluster,
      `(cd ${clone} && ${commit}) && ${install(clone)} && rm -rf ${clone}`,
      { env },
    )
    expect(installed).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('added 1 package') })
    expect(readdirSync(join(prefix, 'lib/node_modules/aro-gitops-bootstrap'))).not.toContain('node_modules')

    cluster.git.own.tag(`v${VERSION}`)
    const done = await runCommandLine(
      cluster,
      'aro-gitops-bootstrap apply --json --cluster-outputs-path outputs.json',
      {
        files: { '.kube/config': cluster.kubeconfig(), 'outputs.json': cluster.outputs() },
        env: { PATH: `${prefix}/bin`, ARO_GITOPS_PULL_SECRET: cluster.pullSecret, ARO_GITOPS_TIMEOUT: '90s' },
      },
    )
    expect(done).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('Bootstrapped.') })
    expect(JSON.parse(done.stdout).sync).toMatchObject({ status: 'Synced', confirmed: true })
  })
})
