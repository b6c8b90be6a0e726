// Argo CD's ApplicationSet controller, with the cluster generator and the git generator for the folders under one path.
import { idOf } from '../../api/mirror.ts'
import { canonical, condition, decodeData, hasLabels, isOwnedBy, manifest, ownedBy } from '../../api/objects.ts'
import { ARGOCD } from '../gitops-defaults.ts'
import { each } from '../loop.ts'
import { annotationOf } from './resources.ts'
import { loadSource } from './source.ts'

const REFRESH = 'application-set-refresh'

/** The generators run again only for a new spec, a changed cluster, the refresh annotation or a poll. */
export function runApplicationSets(cluster, pollCount) {
  const generated = new Map()
  cluster.control('application sets', ['ApplicationSet', 'Deployment', 'Secret'], () => {
    if (!cluster.gitops.runs('applicationSet')) return undefined
    return each(cluster.peekAll('ApplicationSet', ARGOCD), async (set) => {
      const key = canonical([
        set.spec,
        pollCount(),
        clusterSecretsOf(cluster).map(({ metadata }) => metadata.resourceVersion),
      ])
      const request = annotationOf(set, REFRESH)
      const isAsked = request !== undefined
      const last = generated.get(set.metadata.uid)
      // After an error the annotation stays, and the controller tries again only for a new value or at its next poll.
      if (last?.key === key && (!isAsked || last.failedRequest === request)) return
      const hasSucceeded = await generate(cluster, set)
      generated.set(set.metadata.uid, { key, failedRequest: hasSucceeded ? undefined : request })
      const done = { metadata: { annotations: { [`argocd.argoproj.io/${REFRESH}`]: null } } }
      if (isAsked && hasSucceeded)
        await cluster.patch('ApplicationSet', idOf(set), done, 'argocd-applicationset-controller')
    })
  })
}

async function generate(cluster, set) {
  const report = (isGood, reason, message) =>
    cluster.setStatus(cluster.peek('ApplicationSet', idOf(set)), {
      conditions: [
        condition('ErrorOccurred', !isGood, reason, message),
        condition('ParametersGenerated', isGood, reason, message),
        condition('ResourcesUpToDate', isGood, reason, message),
      ],
    })
  const results = await Promise.all(set.spec.generators.map((generator) => parametersOf(cluster, generator)))
  const failure = results.find(({ error }) => error)
  if (failure) {
    await report(false, 'ApplicationGenerationFromParamsError', `error generating params from git: ${failure.error}`)
    return false
  }

  const wanted = results.flatMap(({ parameters }) => parameters).map((values) => render(set, values))
  await each(wanted, (application) => cluster.enforce(application))
  const isLeftOver = (live) => isOwnedBy(live, set) && !wanted.some((application) => idOf(application) === idOf(live))
  await each(cluster.peekAll('Application', ARGOCD).filter(isLeftOver), (live) =>
    cluster.remove('Application', idOf(live)),
  )
  await report(true, 'ApplicationSetUpToDate', 'All applications have been generated successfully')
  return true
}

async function parametersOf(cluster, { clusters, git }) {
  if (clusters) {
    const secrets = clusterSecretsOf(cluster).filter((secret) => hasLabels(secret, clusters.selector.matchLabels))
    return { parameters: secrets.map(parametersOfCluster) }
  }
  const path = git.directories[0].path.replace(/\/\*$/, '')
  const { error, folders = [] } = await loadSource(cluster, {
    repoURL: git.repoURL,
    targetRevision: git.revision,
    path,
  })
  return { error, parameters: folders.map((name) => ({ path: `${path}/${name}`, 'path.basename': name })) }
}

const clusterSecretsOf = (cluster) =>
  cluster
    .peekAll('Secret', ARGOCD)
    .filter((secret) => hasLabels(secret, { 'argocd.argoproj.io/secret-type': 'cluster' }))

function parametersOfCluster(secret) {
  const { name, server } = decodeData(secret)
  const annotations = Object.entries(secret.metadata.annotations ?? {}).map(([key, value]) => [
    `metadata.annotations.${key}`,
    value,
  ])
  return { name, nameNormalized: name, server, ...Object.fromEntries(annotations) }
}

/** Fills in plain references, in either template syntax. */
function render(set, values) {
  const { metadata, spec } = JSON.parse(
    JSON.stringify(set.spec.template).replace(/{{ ?\.?([\w.]+) ?}}/g, (_, key) => values[key]),
  )
  return manifest('Application', `${ARGOCD}/${metadata.name}`, { metadata: { ...metadata, ...ownedBy(set) }, spec })
}
