// Builds, decrypts, substitutes, applies and checks a Kustomization, in that order.
import { setTimeout as sleep } from 'node:timers/promises'
import { idOf } from '../../api/mirror.ts'
import { canonical, conditionOf, decodeData, encodeData, isTrue } from '../../api/objects.ts'
import { each } from '../loop.ts'
import { statusOf } from './kstatus.ts'
import { Leader } from './leader.ts'
import { mark, Reconciler } from './reconciler.ts'
import { decrypt } from './sops.ts'

const GROUP = 'kustomize.toolkit.fluxcd.io'
const MANAGER = 'kustomize-controller'

const failure = (reason, message) => Object.assign(new Error(message), { reason })
const isSkipped = (object) => {
  const marks = { ...object?.metadata.labels, ...object?.metadata.annotations }
  return /^ignore$/i.test(marks[`${GROUP}/ssa`]) || /^disabled$/i.test(marks[`${GROUP}/reconcile`])
}
const nameOf = (object) => `${object.kind}/${idOf(object)}`

export class KustomizeController {
  #cluster
  #source
  #leader
  #reconciler
  #lastSeen = new Map()

  constructor(cluster, source) {
    this.#cluster = cluster
    this.#source = source
    this.#leader = new Leader(cluster, MANAGER)
    this.#reconciler = new Reconciler(cluster, {
      leader: this.#leader,
      kind: 'Kustomization',
      watches: ['GitRepository', 'HelmRelease', 'Job'],
      inputOf: (kustomization) => this.#repositoryOf(kustomization)?.status?.artifact?.revision,
      reconcile: (kustomization) => this.#reconcile(kustomization),
    })
    cluster.control('kustomization finalizer', ['Kustomization'], () => this.#finalize())
  }

  passInterval = () => this.#reconciler.passInterval()
  freeze = () => this.#leader.freeze()
  thaw = () => this.#leader.thaw()

  #repositoryOf({ metadata, spec: { sourceRef } }) {
    return this.#cluster.peek(sourceRef.kind, `${sourceRef.namespace ?? metadata.namespace}/${sourceRef.name}`)
  }

  #unmetDependency(kustomization, repository) {
    for (const { name, namespace = kustomization.metadata.namespace } of kustomization.spec.dependsOn ?? []) {
      const id = `${namespace}/${name}`
      const dependency = this.#cluster.peek('Kustomization', id)
      if (!dependency) return `dependency '${id}' not found: kustomizations.${GROUP} "${name}" not found`
      const { observedGeneration, lastAppliedRevision } = dependency.status ?? {}
      if (observedGeneration !== dependency.metadata.generation || !isTrue(dependency, 'Ready')) {
        return `dependency '${id}' is not ready`
      }
      const isBehind = lastAppliedRevision !== repository.status.artifact.revision
      if (isBehind && this.#repositoryOf(dependency)?.metadata.uid === repository.metadata.uid) {
        return `dependency '${id}' revision is not up to date`
      }
    }
    return undefined
  }

  async #reconcile(kustomization) {
    const report = (...state) => [mark(kustomization, 'Ready', ...state)]
    const repository = this.#repositoryOf(kustomization)
    const revision = repository?.status?.artifact?.revision
    const { kind, name } = kustomization.spec.sourceRef
    if (!repository) {
      return { conditions: report('False', 'ArtifactFailed', `${kind}.source.toolkit.fluxcd.io "${name}" not found`) }
    }
    if (!revision)
      return { conditions: report('False', 'ArtifactFailed', 'Source artifact not found, retrying in 30s') }
    const unmet = this.#unmetDependency(kustomization, repository)
    if (unmet) return { conditions: report('False', 'DependencyNotReady', unmet) }

    await this.#reconciler.begin(kustomization, 'Healthy')
    try {
      const objects = await this.#build(kustomization, repository, revision)
      // The other cluster is taken to accept everything.
      if (!kustomization.spec.kubeConfig) await this.#apply(kustomization, objects.map(normalize))
      const entries = objects.map(entryOf)
      const isStale = ({ id }) => !entries.some((entry) => entry.id === id)
      if (kustomization.spec.prune) await this.#remove(kustomization.status?.inventory?.entries.filter(isStale))
      const { wait, healthChecks, timeout = '5m' } = kustomization.spec
      const succeeded = report('True', 'ReconciliationSucceeded', `Applied revision: ${revision}`)
      if (!wait && !healthChecks)
        return { conditions: succeeded, inventory: { entries }, lastAppliedRevision: revision }

      const checking = `Running health checks for revision ${revision} with a timeout of ${timeout}`
      const healthy = mark(kustomization, 'Healthy', 'Unknown', 'Progressing', checking)
      const conditions = [...report('Unknown', 'Progressing', 'Reconciliation in progress'), healthy]
      await this.#reconciler.report(kustomization, { conditions })
      await sleep(this.#cluster.delays.statusGap)
      await this.#reconciler.report(kustomization, { inventory: { entries } })
      const checked = wait
        ? objects.filter((object) => !isSkipped(object))
        : healthChecks.map(({ kind, ...metadata }) => ({ kind, metadata }))
      const endsAt = Date.now() + parseInt(timeout) * (timeout.includes('m') ? 60_000 : 1000)
      return (isCancelled) => {
        if (!isCancelled) return this.#checkHealth(kustomization, checked, revision, Date.now() > endsAt)
        return { conditions: [...report('False', 'HealthCheckCanceled', 'New reconciliation triggered'), healthy] }
      }
    } catch (error) {
      if (!error.reason || error.status) throw error
      const earlier = conditionOf(kustomization, 'Healthy') ?? []
      return { conditions: report('False', error.reason, error.message).concat(earlier) }
    }
  }

  async #build(kustomization, repository, revision) {
    const {
      metadata: { namespace },
      spec,
    } = kustomization
    const rendering = this.#source.render(repository, spec.path, spec.patches)
    // A revision counts as attempted only once its path has been found.
    if (
      await rendering.then(
        () => true,
        ({ stage }) => stage !== 'path',
      )
    ) {
      await this.#reconciler.report(kustomization, { lastAttemptedRevision: revision })
    }
    const built = await rendering.catch(({ stage, message }) => {
      throw stage === 'path'
        ? failure('ArtifactFailed', `kustomization path not found: stat /tmp/${spec.path}: no such file or directory`)
        : failure(
            'BuildFailed',
            `kustomize build failed: ${message.replaceAll('<path to cached source>', '/tmp/kustomization-1')}`,
          )
    })
    const keys = decodeData(this.#cluster.peek('Secret', `${namespace}/${spec.decryption?.secretRef?.name}`))
    const decrypted = built.map((object) => {
      try {
        return object.sops && spec.decryption ? decrypt(object, keys) : object
      } catch ({ message }) {
        const what = `'${object.kind}.v1.[noGrp]/${object.metadata.name}': failed to decrypt and format '${idOf(object)}'`
        throw failure('BuildFailed', `decryption failed for ${what} ${object.kind} data: ${message}`)
      }
    })
    if (!spec.postBuild) return decrypted

    const sources = spec.postBuild.substituteFrom.map(({ name }) =>
      this.#cluster.peek('ConfigMap', `${namespace}/${name}`),
    )
    const variables = Object.assign({}, ...sources.map(({ data }) => data))
    return JSON.parse(JSON.stringify(decrypted).replace(/\$\{(\w+)\}/g, (_, name) => variables[name] ?? ''))
  }

  /** Namespaces and CRDs first. Of the rest, nothing is applied unless all of it passes a dry run. */
  async #apply({ metadata: { name, namespace } }, objects) {
    const cluster = this.#cluster
    const encrypted = objects.find(({ kind, sops }) => kind === 'Secret' && sops)
    if (encrypted) {
      const message = `${nameOf(encrypted)} is SOPS encrypted, configuring decryption is required for this secret to be reconciled`
      throw failure('ReconciliationFailed', message)
    }
    const liveOf = (object) => cluster.peek(object.kind, idOf(object))
    const isThereForGood = (object) =>
      object.metadata.annotations?.[`${GROUP}/ssa`] === 'IfNotPresent' && liveOf(object)
    const wanted = objects.filter(
      (object) => !isSkipped(object) && !isSkipped(liveOf(object)) && !isThereForGood(object),
    )
    for (const { metadata } of wanted) {
      metadata.labels = { ...metadata.labels, [`${GROUP}/name`]: name, [`${GROUP}/namespace`]: namespace }
    }
    const isDefinition = ({ kind }) => ['Namespace', 'CustomResourceDefinition'].includes(kind)
    for (const stage of [wanted.filter(isDefinition), wanted.filter((object) => !isDefinition(object))]) {
      const results = new Map()
      await each(stage, async (object) => results.set(object, await this.#dryRun(object)))
      await each(stage, async (object) => {
        const live = liveOf(object)
        // An object that would not change is not applied, so Flux stays an owner of a field that git has dropped.
        const isDue = !live || (await this.#takeOver(live)) || contentOf(live) !== contentOf(results.get(object))
        if (isDue) await cluster.apply(object, MANAGER)
      })
    }
  }

  async #dryRun(object) {
    const refuse = (text) => failure('ReconciliationFailed', `${nameOf(object)} ${text}\n`)
    if (!this.#cluster.resourceOf(object.kind)) {
      throw refuse(`dry-run failed: no matches for kind "${object.kind}" in version "${object.apiVersion}"`)
    }
    return this.#cluster.apply(object, MANAGER, { query: '&force=true&dryRun=All' }).catch(({ apiReason, message }) => {
      if (apiReason === 'NotFound') throw refuse(`not found: ${message}`)
      throw refuse(`dry-run failed${apiReason ? ` (${apiReason})` : ''}: ${message}`)
    })
  }

  /** Flux makes itself the owner of what kubectl, nobody or an overridden manager has set. Its next apply removes that. */
  async #takeOver(live) {
    const overridden = this.#leader.args.flatMap((arg) => /^--override-manager=(.+)/.exec(arg)?.[1] ?? [])
    const prefixes = ['kubectl', 'before-first-apply', ...overridden]
    const { labels, annotations, managedFields: entries = [] } = live.metadata
    const theirs = entries.filter(
      (entry) => !entry.subresource && prefixes.some((one) => entry.manager.startsWith(one)),
    )
    if (theirs.length === 0 || { ...labels, ...annotations }[`${GROUP}/ssa`] === 'Merge') return false
    const own = entries.filter(({ manager, operation }) => manager === MANAGER && operation === 'Apply')
    const taken = [...own, ...theirs]
    const fieldsV1 = taken.map((entry) => entry.fieldsV1).reduce(union)
    const others = entries.filter((entry) => !taken.includes(entry))
    const managedFields = [...others, { ...taken[0], manager: MANAGER, operation: 'Apply', fieldsV1 }]
    return this.#cluster.replace(live, { '/metadata/managedFields': managedFields })
  }

  /** Gives no status while an object is in progress, until the check times out. It fails early on one that has failed. */
  #checkHealth(kustomization, objects, revision, isOverdue) {
    const checked = kustomization.spec.kubeConfig ? [] : objects.filter((one) => nameOf(one) !== nameOf(kustomization))
    const pending = checked
      .map((object) => ({ name: nameOf(object), status: statusOf(this.#cluster.peek(object.kind, idOf(object))) }))
      .filter(({ status }) => status !== 'Current')
    const named = pending.filter(({ status }) => isOverdue || status === 'Failed')
    if (named.length > 0) {
      const list = named.map(({ name, status }) => `${name} status: '${status}'`).join(', ')
      const message = `health check failed after 1s: ${isOverdue ? 'timeout waiting for' : 'failed early due to stalled resources'}: [${list}]`
      return {
        conditions: ['Ready', 'Healthy'].map((type) =>
          mark(kustomization, type, 'False', 'HealthCheckFailed', message),
        ),
      }
    }
    if (pending.length > 0) return undefined
    const conditions = [
      mark(kustomization, 'Ready', 'True', 'ReconciliationSucceeded', `Applied revision: ${revision}`),
      mark(kustomization, 'Healthy', 'True', 'Succeeded', 'Health check passed in 1s'),
    ]
    return { conditions, lastAppliedRevision: revision }
  }

  async #finalize() {
    const current = new Map(this.#cluster.peekAll('Kustomization').map((one) => [one.metadata.uid, one]))
    const gone = [...this.#lastSeen].filter(([uid]) => !current.has(uid))
    this.#lastSeen = current
    for (const [, { spec, status }] of gone) {
      const { deletionPolicy = 'MirrorPrune', prune } = spec
      const deletes = deletionPolicy === 'MirrorPrune' ? prune : deletionPolicy !== 'Orphan'
      if (deletes) await this.#remove(status?.inventory?.entries)
    }
  }

  #remove(entries = []) {
    return each(entries, ({ id }) => {
      const [namespace, name, , kind] = id.split('_')
      return this.#cluster.remove(kind, namespace ? `${namespace}/${name}` : name)
    })
  }
}

/** Flux passes a built-in object through its Go type if it fits, which drops a `sops` field before anything sees it. */
function normalize(object) {
  if (!['Secret', 'ConfigMap'].includes(object.kind)) return object
  const { data = {}, stringData = {} } = object
  const isText = [data, stringData].flatMap(Object.values).every((value) => typeof value === 'string')
  const isBase64 = Object.values(data).every((value) => /^[\w+/=]*$/.test(value))
  if (!isText || (object.kind === 'Secret' && !isBase64)) return object
  return { ...object, sops: undefined, stringData: undefined, data: { ...data, ...encodeData(stringData) } }
}

function contentOf({ metadata: { labels, annotations }, ...rest }) {
  return canonical({ ...rest, labels, annotations, status: undefined })
}

function union(a, b) {
  return Object.fromEntries(Object.keys({ ...a, ...b }).map((key) => [key, union(a[key] ?? {}, b[key] ?? {})]))
}

export function entryOf({ apiVersion, kind, metadata: { namespace = '', name } }) {
  const [v, group = ''] = apiVersion.split('/').reverse()
  return { id: [namespace, name.replaceAll(':', '__'), group, kind].join('_'), v }
}
