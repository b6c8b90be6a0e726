import { failOn, Failure, together } from '../../core/problem.ts'
import { isWrite, type Change, type GitSource } from '../../core/result.ts'
import type { Settings } from '../../core/settings.ts'
import { withPatches } from '../../features/operator-choices/patches.ts'
import { isOwn, sameSource } from '../../features/source/choice.ts'
import { sourceDrift } from '../../features/source/drift.ts'
import type { SyncTarget } from '../../features/source/feature.ts'
import { recordedSource } from '../../features/source/record.ts'
import { sameRepository } from '../../git/url.ts'
import { hasFields, merged } from '../../kube/comparison.ts'
import type { Secret } from '../../kube/kinds.ts'
import { describe, type Manifest, type Reader } from '../../kube/objects.ts'
import type { Preflight } from '../../run/feature.ts'
import type { Run } from '../../run/run.ts'
import type { Root, RootPatch } from '../../run/state.ts'
import { ROOT_KUSTOMIZATION, rootKustomization, rootOf, type Kustomization } from './kustomization.ts'
import { reconcileNow } from './reconcile-request.ts'
import {
  accessThrough,
  accessWithoutReading,
  AGE_KEY_SECRET,
  ageKeySecret,
  hasCredential,
  repositorySecret,
  repositorySecretRef,
  secretDrift,
  sshProblems,
} from './secrets.ts'
import {
  fluxUrlOf,
  gitRefOf,
  revisionOf,
  revisionProblem,
  ROOT_SOURCE,
  rootSource,
  staleFieldsPatch,
  type GitRepository,
  type SourceAccess,
} from './source.ts'
import { applyAlias, hasAlias, withAliasMark } from './source-alias.ts'
import { readTracking } from './tracking.ts'

const FORCE = { force: true }

interface LiveAccess {
  readonly repository?: GitRepository
  readonly secret?: Secret
  /** The name of a Secret of their own that someone has given the source for this repository. */
  readonly theirs?: string
}

export async function readRoot(read: Reader): Promise<Root | undefined> {
  const [root, repository, tracking] = await together([
    read.get<Kustomization>(ROOT_KUSTOMIZATION),
    read.get<GitRepository>(ROOT_SOURCE),
    readTracking(read),
  ])
  const isInGit = [root, repository].some((object) => object && tracking.isTracked(object))
  return root && { ...rootOf(root, repository), lock: isInGit ? 'it is itself owned by git' : undefined }
}

export async function holdsCredential(read: Reader, repo: string): Promise<boolean> {
  const { secret, theirs } = await readAccess(read, repo, true)
  return theirs !== undefined || hasCredential(secret)
}

export async function checkTarget(run: Run, { source: { repo, revision }, kind }: SyncTarget): Promise<void> {
  const { readsSecrets } = run.policy
  const { secret, theirs } = await readAccess(run.kube, repo, readsSecrets)
  failOn([
    revisionProblem(revision, kind),
    ...(theirs || !readsSecrets ? [] : sshProblems(repo, repositorySecret(repo, run.settings.git, secret))),
  ])
}

/**
 * Asks for gitops-repo if the root's source or its Kustomization was deleted, since the other alone does not say what
 * the cluster synced. The source that the metadata records will do, if it agrees with the object that is left.
 */
export async function refuseHalfRoot(preflight: Preflight): Promise<void> {
  const {
    kube,
    settings: { git, runner },
    cluster: { root },
  } = preflight
  if (git.repo || root?.source) return
  const [repository, kustomization] = await together([
    kube.get<GitRepository>(ROOT_SOURCE),
    kube.get<Kustomization>(ROOT_KUSTOMIZATION),
  ])
  const isForeign = repository
    ? !isOwn(repository.spec?.url ?? '', runner)
    : kustomization && !kustomization.spec?.path?.startsWith('gitops/flux/')
  if (!isForeign || fitsRecord(recordedSource(preflight), repository, kustomization)) return
  throw new Failure({
    code: 'INPUT_INVALID',
    object: 'input gitops-repo',
    cause: `it is not given, and the cluster synced a repository of yours before ${describe(repository ? ROOT_KUSTOMIZATION : ROOT_SOURCE)} was deleted`,
    fix: 'Give gitops-repo, and its revision and overlay.',
  })
}

function fitsRecord(record: GitSource | undefined, repository?: GitRepository, root?: Kustomization): boolean {
  if (!record) return false
  const recorded = { ...record, repo: fluxUrlOf(record.repo) }
  return sameSource(recorded, {
    repo: repository?.spec?.url ?? recorded.repo,
    revision: repository ? revisionOf(repository.spec?.ref) : recorded.revision,
    path: root?.spec?.path ?? recorded.path,
  })
}

/** What the cluster's choices and its repository add to the root. */
interface Additions {
  readonly patches: readonly RootPatch[]
  readonly needsAlias: boolean
}

/** Writes the Secrets, the source and the Kustomization. */
export async function applyRoot(run: Run, target: SyncTarget, { patches, needsAlias }: Additions): Promise<void> {
  const { settings, kube, writer, policy } = run
  const [liveKey, found] = await together([
    policy.readsSecrets ? kube.get<Secret>(AGE_KEY_SECRET) : undefined,
    kube.get<Kustomization>(ROOT_KUSTOMIZATION),
  ])
  const isKept = policy.readsSecrets ? liveKey !== undefined : namesAgeKey(found)
  const hasKey = Boolean(settings.sopsAgeKey) || isKept
  if (hasKey && !policy.readsSecrets) run.changes.leaveOut('the age key', describe(AGE_KEY_SECRET))
  const key = await store(run, liveKey, settings.sopsAgeKey ? ageKeySecret(settings.sopsAgeKey) : undefined)
  const live = found && (await addDecryption(run, found, hasKey))
  const source = await applySource(run, target)
  const isAliased = needsAlias || hasAlias(live)
  if (isAliased) await applyAlias(run, source)
  const patched = rootKustomization(target.source.path, hasKey, withPatches(live?.spec?.patches, patches))
  const wanted = isAliased ? withAliasMark(patched) : patched
  const released = hasKey ? [] : [merged(wanted, { spec: { decryption: null } })]
  await writer.ensure(live, wanted, { ...FORCE, released })
  if (live && isToBeTried(run, key)) await reconcileNow(run, ROOT_KUSTOMIZATION, 'asked to try the new key')
}

function namesAgeKey(root: Kustomization | undefined): boolean {
  return hasFields(root?.spec, { decryption: { secretRef: { name: AGE_KEY_SECRET.name } } })
}

/** Writes a Secret, if there is one to write and the run may read the live one. */
async function store(run: Run, live: Secret | undefined, wanted: Manifest | undefined): Promise<Change | undefined> {
  if (!wanted || !run.policy.readsSecrets) return undefined
  run.changes.explain(describe(wanted), live && secretDrift(live, wanted))
  return run.writer.ensure(live, wanted, FORCE)
}

function isToBeTried({ policy }: Run, stored: Change | undefined): boolean {
  return policy.nudges && stored !== undefined && isWrite(stored)
}

/** Decryption is set before the source changes, since the new revision may bring a SOPS file. Returns the root as it then is. */
async function addDecryption(run: Run, root: Kustomization, hasKey: boolean): Promise<Kustomization | undefined> {
  const { engine, policy, kube, writer, log } = run
  if (root.spec?.decryption) return root
  if (engine.isTracked(root)) {
    log.warning(
      `${describe(root)} has no spec.decryption, so Flux would apply a SOPS file as ciphertext. Commit it with provider: sops.`,
    )
    return root
  }
  if (!policy.writes) return root
  await writer.ensure(root, rootKustomization(root.spec?.path ?? '.', hasKey, root.spec?.patches), FORCE)
  return kube.get<Kustomization>(ROOT_KUSTOMIZATION)
}

export function previewRoot(
  { git, sopsAgeKey }: Settings,
  { repo, revision, path }: GitSource,
  patches: readonly RootPatch[],
): Manifest[] {
  const secret = repositorySecret(repo, git)
  return [
    ...(secret ? [secret] : []),
    ...(sopsAgeKey ? [ageKeySecret(sopsAgeKey)] : []),
    rootSource(repo, gitRefOf(revision), accessThrough(secret)),
    rootKustomization(path, sopsAgeKey !== undefined, withPatches([], patches)),
  ]
}

/** Returns the source as it is to be. */
async function applySource(run: Run, { source: { repo, revision, path }, kind }: SyncTarget): Promise<Manifest> {
  const { settings, writer, log, policy, changes } = run
  const { repository, secret: liveSecret, theirs } = await readAccess(run.kube, repo, policy.readsSecrets)
  if (theirs && repositorySecret(repo, settings.git)) {
    log.warning(
      `${describe(ROOT_SOURCE)} uses the Secret ${theirs}, so the credential, CA and host keys from the inputs are not stored. ` +
        'Update that Secret, or remove spec.secretRef and run again to have the action manage them.',
    )
  }
  const secret = theirs ? undefined : repositorySecret(repo, settings.git, liveSecret)
  const stored = await store(run, liveSecret, secret)
  const access = theirs || policy.readsSecrets ? accessThrough(secret) : unreadAccess(run, repo, repository)
  const synced = repository?.spec?.url && { repo: repository.spec.url, revision: revisionOf(repository.spec.ref), path }
  if (synced) changes.explain(describe(ROOT_SOURCE), sourceDrift(synced, { repo: fluxUrlOf(repo), revision, path }))
  const ref = gitRefOf(revision, kind, repository?.spec?.ref)
  // This patch comes first, so that Flux never takes the old repository's credential to the new one.
  if (repository && staleFieldsPatch(repository, repo, ref)) {
    await writer.edit<GitRepository>(ROOT_SOURCE, (live) => staleFieldsPatch(live, repo, ref))
  }
  await writer.ensure(repository, rootSource(repo, ref, access), FORCE)
  // Without a request, a Ready from before would vouch for a credential that Flux has never used.
  if (repository && isToBeTried(run, stored)) await reconcileNow(run, ROOT_SOURCE, 'asked to try the new Secret')
  return rootSource(repo, ref, theirs ? { secretRef: { name: theirs }, provider: repository?.spec?.provider } : access)
}

function unreadAccess({ settings, changes }: Run, repo: string, live: GitRepository | undefined): SourceAccess {
  const access = accessWithoutReading(repo, settings.git, live?.spec)
  if (access.secretRef) changes.leaveOut("the repository's credential and trust", describe(repositorySecretRef(repo)))
  return access
}

async function readAccess(read: Reader, repo: string, withSecret: boolean): Promise<LiveAccess> {
  const ours = repositorySecretRef(repo)
  const [repository, secret] = await together([
    read.get<GitRepository>(ROOT_SOURCE),
    withSecret ? read.get<Secret>(ours) : undefined,
  ])
  const { url = '', secretRef } = repository?.spec ?? {}
  const isTheirs = sameRepository(url, fluxUrlOf(repo)) && secretRef?.name !== ours.name
  return { repository, secret, theirs: isTheirs ? secretRef?.name : undefined }
}
