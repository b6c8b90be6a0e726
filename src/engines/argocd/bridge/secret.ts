import { posix } from 'node:path'
import { listOf } from '../../../core/problem.ts'
import type { GitSource } from '../../../core/result.ts'
import type { Settings } from '../../../core/settings.ts'
import { splitCredential } from '../../../git/url.ts'
import { merged } from '../../../kube/comparison.ts'
import type { Secret } from '../../../kube/kinds.ts'
import { secretValue, type Manifest } from '../../../kube/objects.ts'
import { isOfType, SECRET_TYPE, secretOfType } from '../secrets.ts'

type Entries = Readonly<Record<string, string>>
type BridgeSettings = Pick<Settings, 'cluster' | 'argocd'>

interface BridgePatch {
  readonly metadata: Readonly<Record<'labels' | 'annotations', Record<string, string | null>>>
}

const LOCAL_SERVER = 'https://kubernetes.default.svc'
// The defaults of the GitOps Bridge project.
const DEFAULT_NAME = 'in-cluster'
const DEFAULT_ENVIRONMENT = 'dev'

// The keys that we set are listed on the Secret, which is how a later run tells them from other people's.
const OUR_LABELS = 'aro-gitops-bootstrap/labels'
const OUR_ANNOTATIONS = 'aro-gitops-bootstrap/annotations'
const OUR_FACTS = 'aro-gitops-bootstrap/facts'

/** A new cluster Secret for the cluster that Argo CD runs in, with the GitOps Bridge's labels and annotations. */
export function bridgeSecret(settings: BridgeSettings, source: GitSource): Manifest & Secret {
  const name = settings.cluster.publishable.cluster_name ?? DEFAULT_NAME
  const config = JSON.stringify({ tlsClientConfig: { insecure: false } })
  const objectName = labelValue(name.toLowerCase().replace(/[_.]/g, '-')) || DEFAULT_NAME
  const secret = secretOfType('cluster', objectName, { name, server: LOCAL_SERVER, config })
  return merged(secret, bridgePatch(secret, settings, source) ?? {})
}

export function isLocalCluster(secret: Secret): boolean {
  return isOfType(secret, 'cluster') && secretValue(secret, 'server')?.replace(/\/+$/, '') === LOCAL_SERVER
}

/** The patch that brings a cluster Secret's labels and annotations up to date. Its data is never touched. */
export function bridgePatch(live: Secret, settings: BridgeSettings, source: GitSource): BridgePatch | undefined {
  const { labels = {}, annotations = {} } = live.metadata
  const given = settings.argocd.bridge ?? { labels: {}, annotations: {} }
  const listed = (record: string): string[] => annotations[record]?.split(',').filter(Boolean) ?? []

  // A run without the Terraform outputs must not take away what ApplicationSets are templated from.
  const facts: Entries = {
    ...only(annotations, (key) => listed(OUR_FACTS).includes(key)),
    ...settings.cluster.publishable,
  }
  const name = facts.cluster_name ?? secretValue(live, 'name') ?? DEFAULT_NAME
  const theirLabels = only(labels, (key) => !listed(OUR_LABELS).includes(key))
  const theirAnnotations = only(annotations, (key) => !listed(OUR_ANNOTATIONS).includes(key))
  const environment =
    [given.labels, given.annotations, theirLabels, theirAnnotations].find((entries) => entries.environment)
      ?.environment ?? DEFAULT_ENVIRONMENT

  // What we work out gives way to what someone else set. What the workflow asks for by name does not.
  const ourLabels = {
    ...only({ cluster_name: labelValue(name), environment: labelValue(environment) }, (key) => !(key in theirLabels)),
    ...only(given.labels, (key) => key !== SECRET_TYPE),
  }
  const derived = { ...facts, cluster_name: name, environment, ...coordinates(source) }
  const ourAnnotations = { ...only(derived, (key) => !(key in theirAnnotations)), ...given.annotations }
  const ourFacts = only(facts, (key) => !(key in theirAnnotations) && !(key in given.annotations))
  const records = {
    [OUR_LABELS]: list(ourLabels),
    [OUR_ANNOTATIONS]: list(ourAnnotations),
    [OUR_FACTS]: list(ourFacts),
  }

  const metadata = {
    labels: difference(labels, { ...theirLabels, ...ourLabels }),
    annotations: difference(annotations, { ...theirAnnotations, ...ourAnnotations, ...records }),
  }
  return Object.values(metadata).some((entries) => Object.keys(entries).length > 0) ? { metadata } : undefined
}

/** Names the labels and annotations that are out of date, apart from our own records of them. */
export function bridgeDrift(live: Secret, settings: BridgeSettings, source: GitSource): string | undefined {
  const { labels, annotations } = bridgePatch(live, settings, source)?.metadata ?? {}
  const records = [OUR_LABELS, OUR_ANNOTATIONS, OUR_FACTS]
  const keys = Object.keys({ ...labels, ...annotations }).filter((key) => !records.includes(key))
  return keys.length > 0 ? `the GitOps Bridge's labels and annotations differ in ${listOf(keys)}` : undefined
}

/** The Bridge's templates join basepath and path with nothing between them. */
function coordinates({ repo, revision, path }: GitSource): Entries {
  const { dir, base } = posix.parse(path)
  return {
    addons_repo_url: splitCredential(repo).repo,
    addons_repo_basepath: dir && `${dir}/`,
    addons_repo_path: base,
    addons_repo_revision: revision,
  }
}

function labelValue(text: string): string {
  return text
    .replace(/[^\w.-]+/g, '-')
    .slice(0, 63)
    .replace(/^[-_.]+|[-_.]+$/g, '')
}

function only(entries: Entries, keep: (key: string) => boolean): Entries {
  return Object.fromEntries(Object.entries(entries).filter(([key]) => keep(key)))
}

function list(entries: Entries): string {
  return Object.keys(entries).sort().join()
}

/** As a merge patch: null removes a key. */
function difference(live: Entries, wanted: Entries): Record<string, string | null> {
  const changed = Object.keys({ ...live, ...wanted }).filter((key) => live[key] !== wanted[key])
  return Object.fromEntries(changed.map((key) => [key, wanted[key] ?? null]))
}
