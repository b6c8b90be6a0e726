// Fetches GitRepositories with real git, and words its failures as go-git does. It builds HelmCharts from them.
import { parse } from 'yaml'
import { idOf } from '../../api/mirror.ts'
import { decodeData, hashOf, now } from '../../api/objects.ts'
import { highestInRange } from '../../git/ranges.ts'
import { Leader } from './leader.ts'
import { mark, Reconciler } from './reconciler.ts'

const GO_GIT_WORDS = [
  [/certificate|SSL/, 'tls: failed to verify certificate: x509: certificate signed by unknown authority'],
  [/Authentication failed|could not read Username/, 'authentication required'],
  [/Host key verification failed/, 'ssh: handshake failed: knownhosts: key is unknown'],
  [/Permission denied/, 'ssh: handshake failed: ssh: unable to authenticate'],
  [/does not appear to be a git repository/, 'repository not found'],
]

const failure = (reason, message) => Object.assign(new Error(message), { reason })

export class SourceController {
  /** Gives the installation token for the data of a GitHub App's Secret. Tests replace it. */
  githubAppToken = () => undefined
  #cluster
  #leader
  #reconciler
  /** By path, because a consumer downloads the artifact that it saw in the status, even once there is a newer one. */
  #artifacts = new Map()

  constructor(cluster) {
    this.#cluster = cluster
    const leader = (this.#leader = new Leader(cluster, 'source-controller'))
    const control = (kind, fetch, more = {}) =>
      new Reconciler(cluster, { leader, kind, reconcile: (source) => this.#reconcile(source, fetch), ...more })
    this.#reconciler = control('GitRepository', (repository) => this.#fetch(repository))
    control('HelmChart', (chart) => this.#package(chart), {
      watches: ['GitRepository'],
      inputOf: (chart) => this.#sourceOf(chart)?.status?.artifact?.revision,
    })
    for (const kind of ['HelmRepository', 'OCIRepository', 'Bucket']) control(kind, (source) => this.#refuse(source))
  }

  freeze = () => this.#leader.freeze()
  thaw = () => this.#leader.thaw()

  passInterval = () => this.#reconciler.passInterval()

  /** The objects that kustomize builds from a folder of the repository's artifact. */
  async render(repository, path, patches = []) {
    const { builds, ...source } = this.#artifacts.get(repository.status.artifact.path)
    const key = JSON.stringify([path, patches])
    if (!builds.has(key)) {
      builds.set(key, (await this.#git({ ...source, path, patches, generatesKustomization: true })).objects)
    }
    return structuredClone(builds.get(key))
  }

  #git = (source) => this.#cluster.git.render(source, this.#cluster.loop.signal)

  #sourceOf = ({ metadata, spec: { sourceRef } }) =>
    this.#cluster.peek(sourceRef.kind, `${metadata.namespace}/${sourceRef.name}`)

  async #reconcile(repository, fetch) {
    if (repository.kind === 'HelmRepository' && repository.spec.type === 'oci')
      return { conditions: [], observedGeneration: null }
    const observed = repository.kind === 'HelmChart' && {
      observedSourceArtifactRevision: this.#sourceOf(repository)?.status?.artifact?.revision,
    }
    if (repository.status?.observedGeneration !== repository.metadata.generation) {
      await this.#reconciler.begin(repository, 'FetchFailed')
    }
    try {
      const artifact = await fetch(repository)
      const stored = ['True', 'Succeeded', `stored artifact for revision '${artifact.revision}'`]
      return {
        ...observed,
        artifact,
        conditions: ['Ready', 'ArtifactInStorage'].map((type) => mark(repository, type, ...stored)),
      }
    } catch ({ reason, message }) {
      const conditions = [
        mark(repository, 'Ready', 'False', reason, message),
        mark(repository, 'FetchFailed', 'True', reason, message),
      ]
      return { ...observed, conditions }
    }
  }

  /** The sandbox has no registry, chart repository or bucket. */
  #refuse({ metadata: { namespace }, spec: { secretRef, url, endpoint } }) {
    if (secretRef && !this.#cluster.peek('Secret', `${namespace}/${secretRef.name}`)) {
      throw failure('AuthenticationFailed', `failed to get secret: secrets "${secretRef.name}" not found`)
    }
    throw failure('Failed', `failed to fetch ${url ?? endpoint}: connection refused`)
  }

  /** As with the default `reconcileStrategy`, the revision is the version in Chart.yaml. */
  #package(chart) {
    const source = this.#sourceOf(chart)
    if (!source?.status?.artifact) throw failure('NoSourceArtifact', `no artifact available for its source`)
    const { url, revision } = this.#artifacts.get(source.status.artifact.path)
    try {
      const repository = this.#cluster.git.find(url.replace(/^https:\/\/github\.com\/|\.git$/g, ''))
      const { version } = parse(repository.read(`${chart.spec.chart}/Chart.yaml`, revision))
      return { ...source.status.artifact, revision: version, lastUpdateTime: now() }
    } catch {
      throw failure(
        'InvalidChartReference',
        `invalid chart reference: stat ${chart.spec.chart}: no such file or directory`,
      )
    }
  }

  async #fetch(repository) {
    const { url, ref } = repository.spec
    const credentials = this.#credentials(repository)
    const name = ref.name ?? (ref.tag ? `refs/tags/${ref.tag}` : `refs/heads/${ref.branch}`)
    const isRange = ref.semver && !ref.commit && !ref.name
    const hasThreeParts = (tag) => tag.split('.').length >= 3
    const pickTag = isRange ? (tags) => highestInRange(tags.filter(hasThreeParts), ref.semver) : undefined
    // That folder holds no manifests, so nothing is built.
    const source = { url, credentials, revision: ref.commit ?? name, path: '.git', pickTag }
    const { sha, tag } = await this.#git(source).catch((error) => {
      const words = GO_GIT_WORDS.find(([pattern]) => pattern.test(error.message))?.[1] ?? error.message
      const missing = isRange
        ? `no match found for semver: ${ref.semver}`
        : `couldn't find remote ref "${ref.commit ?? name}"`
      const cause = error.stage === 'revision' ? missing : words
      const message = `failed to checkout and determine revision: unable to clone '${url}': ${cause}`
      throw failure('GitOperationFailed', message)
    })

    const path = `gitrepository/${idOf(repository)}/${sha}.tar.gz`
    const builds = this.#artifacts.get(path)?.builds ?? new Map()
    this.#artifacts.set(path, { url, credentials, revision: sha, builds })
    return {
      revision: ref.commit ? `sha1:${sha}` : `${ref.name ?? tag ?? ref.tag ?? ref.branch}@sha1:${sha}`,
      digest: `sha256:${hashOf(sha, 64)}`,
      lastUpdateTime: now(),
      path,
      url: `http://source-controller.flux-system.svc.cluster.local./${path}`,
    }
  }

  #credentials({ metadata, spec: { url, secretRef, provider } }) {
    const id = secretRef && `${metadata.namespace}/${secretRef.name}`
    const secret = id && this.#cluster.peek('Secret', id)
    if (id && !secret) throw failure('AuthenticationFailed', `failed to get secret '${id}': not found`)
    const data = decodeData(secret)

    const lacking = url.startsWith('ssh:') && ['identity', 'known_hosts'].find((key) => !data[key])
    if (lacking) {
      const message = `failed to configure authentication options: invalid 'ssh' auth option: '${lacking}' is required`
      throw failure('AuthenticationFailed', message)
    }
    if (Boolean(data.githubAppID) !== (provider === 'github')) {
      throw failure('InvalidProviderConfiguration', `secretRef '${id}' and the provider disagree about a GitHub App`)
    }
    const password = data.githubAppID ? this.githubAppToken(data) : data.password
    return {
      username: data.username,
      password,
      ca: data['ca.crt'],
      sshKey: data.identity,
      knownHosts: data.known_hosts,
    }
  }
}
