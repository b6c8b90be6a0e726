// `verify` of a large tree. The Argo CD stand-in is too slow to sync one, so the statuses are written here.
import { ROOT } from '../../__tests__/e2e/baseline.ts'
import { manifest, now } from '../../__tests__/sandbox/api/objects.ts'
import { referenceTo } from '../../__tests__/sandbox/controllers/argocd/resources.ts'
import { application, operator } from '../../__tests__/scenarios/argocd-cluster.ts'
import { onCluster, repeat, row, spread, succeeding, table, USAGE_ENV, usageOf } from './measure.ts'

const TEAMS = 10
const APPLICATIONS = 500
const OPERATORS = 50
const RESOURCES_EACH = 15
const HISTORY = 10

const synced = (object) => ({ ...referenceTo(object), status: 'Synced', health: { status: 'Healthy' } })

/** An Application as Argo CD leaves it after its tenth sync. */
function syncedApplication(name, objects, revision) {
  const wanted = application(name)
  const { source, destination } = wanted.spec
  const results = objects.map((object) => ({
    ...referenceTo(object),
    group: referenceTo(object).group ?? '',
    namespace: object.metadata.namespace ?? '',
    status: 'Synced',
    hookPhase: 'Running',
    syncPhase: 'Sync',
    message: `${object.kind.toLowerCase()}/${object.metadata.name} configured`,
  }))
  const at = now()
  const status = {
    sync: { status: 'Synced', revision, comparedTo: { source, destination } },
    health: { status: 'Healthy' },
    reconciledAt: at,
    resources: objects.map(synced),
    history: Array.from({ length: HISTORY }, (_, id) => ({
      id,
      revision,
      source,
      deployedAt: at,
      deployStartedAt: at,
    })),
    operationState: {
      operation: { sync: { revision } },
      phase: 'Succeeded',
      startedAt: at,
      finishedAt: at,
      syncResult: { revision, source, resources: results },
    },
  }
  return { ...wanted, status }
}

async function growTree(cluster) {
  const revision = cluster.git.own.head()
  const operators = Array.from({ length: OPERATORS }, (_, index) => `operator-${index}`)
  for (const name of operators) await cluster.olm.addPackage({ name })
  for (const object of operators.flatMap((name) => operator(name))) await cluster.create(object)
  const isInstalled = (name) =>
    cluster.peek('Subscription', `${name}/${name}`).status?.state === 'AtLatestKnown' &&
    cluster.olm.runningVersion(name)
  await cluster.until(() => operators.every(isInstalled), 600_000)

  const leaves = Array.from({ length: APPLICATIONS - TEAMS }, (_, index) => {
    const workloads = Array.from({ length: RESOURCES_EACH }, (_, part) =>
      manifest('Deployment', `app-${index}/part-${part}`, { apiVersion: 'apps/v1' }),
    )
    return syncedApplication(
      `app-${index}`,
      [...workloads, ...(index < OPERATORS ? operator(operators[index]) : [])],
      revision,
    )
  })
  const teams = Array.from({ length: TEAMS }, (_, team) =>
    syncedApplication(
      `team-${team}`,
      leaves.filter((_, index) => index % TEAMS === team),
      revision,
    ),
  )
  await Promise.all([...teams, ...leaves].map((object) => cluster.create(object)))
  const { resources } = cluster.peek('Application', ROOT).status
  await cluster.patchStatus('Application', ROOT, {
    resources: [...resources, ...teams.map(synced)],
    reconciledAt: now(),
  })
}

export const tree = (times) =>
  onCluster({}, async (cluster) => {
    const inputs = { 'gitops-revision': 'main' }
    await succeeding(cluster.run({ inputs }))
    await succeeding(cluster.run({ inputs: { ...inputs, 'pull-secret': '' } }))
    await cluster.settle()
    cluster.argo.pause()
    await growTree(cluster)
    await cluster.settle()

    const options = { inputs: { ...inputs, 'pull-secret': '', mode: 'verify' }, env: USAGE_ENV }
    const runs = await repeat(times, () => succeeding(cluster.run(options)))
    const most = (figure) => Math.round(Math.max(...runs.map(figure)))
    table('`verify` of', 'Median (range)', 'Requests', 'Peak memory')
    row(
      `${most(({ result }) => result.tree.length)} Applications and ${most(({ result }) => result.operators.length)} operators`,
      spread(runs.map(({ ms }) => ms)),
      most(({ requests }) => requests.length),
      `${most((run) => usageOf(run).mebibytes)} MiB`,
    )
  })
