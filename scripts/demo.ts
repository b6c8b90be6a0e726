// Runs the bundle twice against the sandbox, as a workflow with no stored secret would. `--keep` leaves the cluster up.
import { once } from 'node:events'
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs, styleText } from 'node:util'
import { startAzure } from '../__tests__/sandbox/azure/azure.ts'
import { startCluster } from '../__tests__/sandbox/cluster.ts'
import { PROJECT, tool } from '../__tests__/sandbox/run-folder.ts'
import { parseLog } from '../__tests__/sandbox/runner/commands.ts'

const FOLDER = join(PROJECT, '.sandbox')
const ADMIN_GROUP = '0f3c9a52-7be1-4d68-a0c4-5e2d81b7f946'
const CLIENT_SECRET_NAME = 'entra-console-client-secret'
const COLOURS = { error: 'red', warning: 'yellow', notice: 'cyan' }

const heading = (text) => console.log(styleText(['bold', 'underline'], `\n${text}\n`))

/** Shows a line as GitHub's log viewer would. */
function show(line) {
  const { annotations, masks } = parseLog(line)
  const [annotation] = annotations
  if (annotation) console.log(styleText(COLOURS[annotation.level], `  ${annotation.level}: ${annotation.message}`))
  else if (line.startsWith('::group::')) console.log(styleText('bold', line.slice('::group::'.length)))
  else if (line && masks.length === 0 && !/^::(endgroup|debug)::/.test(line)) console.log(`  ${line}`)
}

async function bootstrap(title, cluster, azure) {
  heading(title)
  const inputs = { 'cluster-admin-groups': ADMIN_GROUP, 'entra-client-secret-name': CLIENT_SECRET_NAME, timeout: '5m' }
  const run = await cluster.run(azure.route({ inputs, onLine: show }))
  const audit = `${run.requests.length} requests and ${run.writes.length} writes`
  console.log(styleText('dim', `\n${(run.ms / 1000).toFixed(1)} s. The API server's audit log shows ${audit}.`))
  if (run.exitCode !== 0) process.exit(1)
  return run
}

const { values } = parseArgs({ options: { keep: { type: 'boolean' } } })
// The servers end in an exit handler, which a signal would skip.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(values.keep ? 0 : 130))

console.log('Starting a real Kubernetes API server, with stand-ins for OpenShift, GitHub and Azure ...')
const cluster = await startCluster({ name: 'demo', externalAuth: 'dangling' })
// As after `terraform apply`: the console's client secret is in the vault, and not on the cluster.
cluster.vault.set(CLIENT_SECRET_NAME, cluster.consoleSecret)
const azure = await startAzure(cluster)

const first = await bootstrap('First run: a new cluster', cluster, azure)
const second = await bootstrap('Second run: nothing is left to do', cluster, azure)
if (second.writes.length > 0) throw new Error(`The second run wrote:\n${second.writes.join('\n')}`)

heading('A member of the admin group signs in')
const person = { username: 'admin@example.com', groups: [ADMIN_GROUP] }
const asPerson = ['--as', person.username, '--as-group', ADMIN_GROUP]
const checks = {
  'The console runs with its client secret': cluster.console.clientSecret === cluster.consoleSecret,
  'The API server lets them do everything':
    (await cluster.kubectl(['auth', 'can-i', '*', '*', ...asPerson])).trim() === 'yes',
  'Argo CD signs them in as an admin': (await cluster.signIn(person)).admin,
}
for (const [claim, holds] of Object.entries(checks)) console.log(`  ${claim}: ${holds ? 'yes' : 'NO'}`)
if (!Object.values(checks).every(Boolean)) process.exit(1)

heading('Job summary of the first run')
console.log(first.summary)
mkdirSync(FOLDER, { recursive: true })
writeFileSync(join(FOLDER, 'summary.md'), first.summary)
console.log(`The summary is in ${join(FOLDER, 'summary.md')}.`)

if (values.keep) {
  const kubeconfig = join(FOLDER, 'kubeconfig')
  writeFileSync(kubeconfig, cluster.kubeconfig(), { mode: 0o600 })
  process.on('exit', () => rmSync(kubeconfig, { force: true }))
  heading('The cluster stays up until you press Ctrl+C. In another terminal:')
  console.log(`  export KUBECONFIG=${kubeconfig}\n  ${tool('kubectl')} get subscriptions,applications -A`)
  await once(process, 'SIGINT')
}
await azure.stop()
await cluster.stop()
