import { describe, expect, test } from '@jest/globals'
import { rootOf } from '../../../../src/engines/flux/kustomization.ts'
import {
  accessThrough,
  hasCredential,
  repositorySecret,
  repositorySecretRef,
  sshProblems,
} from '../../../../src/engines/flux/secrets.ts'
import { isEncrypted } from '../../../../src/engines/flux/sops.ts'
import {
  fluxUrlOf,
  gitRefOf,
  revisionOf,
  revisionProblem,
  staleFieldsPatch,
} from '../../../../src/engines/flux/source.ts'
import { trackingBy } from '../../../../src/engines/flux/tracking.ts'
import { readPlainTree } from '../../../../src/manifests/plain-tree.ts'
import { decodeData } from '../../../sandbox/api/objects.ts'

const COMMIT = 'a'.repeat(40)
const REPO = 'https://github.com/org/config.git'
const TOKEN = { kind: 'token', username: 'bot', token: 'secret' }
const APP = { kind: 'app', appId: '1', installationId: '2', privateKey: 'pem' }

describe('the source', () => {
  test.each([
    ['main', 'branch', undefined, { branch: 'main' }],
    ['v1', 'branch', { tag: 'v1' }, { branch: 'v1' }],
    ['stable', 'tag', undefined, { tag: 'stable' }],
    ['1.x', 'range', undefined, { semver: '1.x' }],
    ['1.x', undefined, undefined, { semver: '1.x' }],
    ['1.x', undefined, { branch: '1.x' }, { branch: '1.x' }],
    ['release-1.x', 'tag', undefined, { tag: 'release-1.x' }],
    ['x-ray', undefined, undefined, { branch: 'x-ray' }],
    ['1.x', 'branch', undefined, { branch: '1.x' }],
    [COMMIT, 'commit', undefined, { commit: COMMIT }],
    ['refs/tags/stable', undefined, undefined, { name: 'refs/tags/stable' }],
    ['stable', undefined, { tag: 'stable' }, { tag: 'stable' }],
    ['stable', undefined, { tag: 'other' }, { branch: 'stable' }],
    ['v1.2.0-rc.1', undefined, undefined, { tag: 'v1.2.0-rc.1' }],
  ])('%s, which git calls %s, beside the live %j', (revision, kind, live, ref) => {
    expect(gitRefOf(revision, kind, live)).toEqual(ref)
    expect(revisionOf(ref)).toBe(revision)
  })

  test('a revision that Flux cannot check out is refused', () => {
    expect(revisionProblem('abcdef1', 'commit').cause).toContain('abbreviated')
    expect(revisionProblem('HEAD', 'branch').cause).toContain('HEAD')
    expect(revisionProblem('abcdef1', 'branch')).toBeUndefined()
    expect(revisionProblem(COMMIT, 'commit')).toBeUndefined()
  })

  test.each([
    ['git@github.com:org/config.git', 'ssh://git@github.com/org/config.git'],
    ['git@host:/srv/config', 'ssh://git@host/srv/config'],
    ['ssh://git@host:2222/config', 'ssh://git@host:2222/config'],
    [REPO, REPO],
  ])('%s is spelled %s', (repo, url) => {
    expect(fluxUrlOf(repo)).toBe(url)
    expect(repositorySecretRef(repo)).toEqual(repositorySecretRef(url))
  })
})

describe("the repository's Secret", () => {
  const live = repositorySecret(REPO, { credential: TOKEN, ca: 'old' })

  test('a public repository has none, and another repository has its own', () => {
    expect(accessThrough(repositorySecret(REPO, {}))).toEqual({})
    expect(repositorySecretRef('https://other.test/org/config.git').name).not.toBe(live.metadata.name)
  })

  test('what is not given is kept', () => {
    expect(decodeData(repositorySecret(REPO, { ca: 'new' }, live))).toEqual({
      username: 'bot',
      password: 'secret',
      'ca.crt': 'new',
    })
  })

  test('a GitHub App replaces a token whole, and sets the provider', () => {
    const secret = repositorySecret(REPO, { credential: APP }, live)
    expect(decodeData(secret)).toEqual({
      githubAppID: '1',
      githubAppInstallationID: '2',
      githubAppPrivateKey: 'pem',
      'ca.crt': 'old',
    })
    expect([secret, live].map((one) => accessThrough(one).provider)).toEqual(['github', undefined])
  })

  test('a CA alone is no credential', () => {
    expect([live, repositorySecret(REPO, { ca: 'pem' })].map(hasCredential)).toEqual([true, false])
  })

  test('SSH needs a key and known hosts', () => {
    const repo = 'git@github.com:org/config.git'
    const lacking = (git) => sshProblems(repo, repositorySecret(repo, git)).map(({ object }) => object)
    expect(lacking({})).toEqual(['input gitops-repo-ssh-key', 'input gitops-repo-known-hosts'])
    expect(lacking({ credential: { kind: 'ssh', privateKey: 'pem' }, knownHosts: 'line' })).toEqual([])
    expect(sshProblems(REPO, undefined)).toEqual([])
  })
})

test("another repository's Secret does not move to the new one", () => {
  const live = { spec: { url: REPO, ref: { branch: 'main' }, secretRef: { name: 'theirs' } } }
  expect(staleFieldsPatch(live, REPO, { branch: 'main' })).toBeUndefined()
  expect(staleFieldsPatch(live, 'https://other.example/a.git', { branch: 'main' }).spec.secretRef).toBeNull()
})

describe('the root', () => {
  test('its inventory and source are read', () => {
    const ids = [
      '_flux-system__Namespace',
      'ns_a_operators.coreos.com_Subscription',
      '_system__a__b_rbac.authorization.k8s.io_ClusterRole',
    ]
    const status = { inventory: { entries: ids.map((id) => ({ id, v: 'v1' })) } }
    expect(
      rootOf(
        { metadata: {}, spec: { path: './overlays/a' }, status },
        { metadata: {}, spec: { url: REPO, ref: { tag: 'v2' } } },
      ),
    ).toEqual({
      source: { repo: REPO, revision: 'v2', path: 'overlays/a' },
      inventory: [
        { apiVersion: 'v1', kind: 'Namespace', name: 'flux-system' },
        { apiVersion: 'operators.coreos.com/v1', kind: 'Subscription', namespace: 'ns', name: 'a' },
        { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', name: 'system:a:b' },
      ],
      leftovers: [],
      hasSynced: true,
      isBehind: false,
      isReady: false,
    })
    expect(rootOf({ metadata: {} }, undefined)).toMatchObject({ source: undefined, hasSynced: false })
  })

  test('a commit counts as applied only once Flux has fetched the current source', () => {
    const revision = `v1@sha1:${COMMIT}`
    const appliedWith = (observedGeneration) =>
      rootOf(
        { metadata: {}, status: { lastAppliedRevision: revision } },
        { metadata: { generation: 2 }, status: { observedGeneration, artifact: { revision } } },
      ).appliedCommit
    expect([1, 2].map(appliedWith)).toEqual([undefined, COMMIT])
  })

  test('a Secret that is generated from an encrypted file counts as encrypted', () => {
    const secretOf = (text) => ({ apiVersion: 'v1', kind: 'Secret', data: { key: btoa(text) } })
    expect([secretOf('ENC[AES256_GCM,data:x]'), secretOf('plain')].map(isEncrypted)).toEqual([true, false])
  })
})

describe("an object with a Kustomization's labels", () => {
  const [BEFORE, SYNC, AFTER] = [1, 2, 3].map((minute) => `2026-01-01T00:0${minute}:00Z`)
  const labelledBy = (namespace, time = BEFORE) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      namespace: 'a',
      name: 'b',
      labels: {
        'kustomize.toolkit.fluxcd.io/name': 'cluster-config',
        'kustomize.toolkit.fluxcd.io/namespace': namespace,
      },
      managedFields: [{ manager: 'kustomize-controller', time }],
    },
  })
  const listing = (...ids) => ({
    metadata: { namespace: 'team', name: 'cluster-config' },
    status: {
      inventory: { entries: ids.map((id) => ({ id, v: 'v1' })) },
      conditions: [{ type: 'Ready', lastTransitionTime: SYNC }],
    },
  })

  test.each([
    ['is listed', [listing('a_b__ConfigMap')], labelledBy('team'), true],
    ['is no longer listed', [listing('a_c__ConfigMap')], labelledBy('team'), false],
    ['was applied after the list was made', [listing()], labelledBy('team', AFTER), true],
    ['has an owner without a list', [{ ...listing(), status: {} }], labelledBy('team'), true],
    ['has lost its owner', [], labelledBy('team'), false],
    ['has lost the root, which comes back', [], labelledBy('flux-system'), true],
  ])('that %s', (_, kustomizations, object, isInGit) => {
    expect(trackingBy(kustomizations).isTracked(object)).toBe(isInGit)
  })

  test("is not the root's for its name alone", () => {
    const { isTrackedByRoot } = trackingBy([])
    expect([labelledBy('team'), labelledBy('flux-system')].map(isTrackedByRoot)).toEqual([false, true])
  })
})

test.each(['public', 'private', 'aro-virt'])('the overlay %s has the baseline and an exact Flux', (name) => {
  const all = (kind) => readPlainTree(`gitops/flux/overlays/${name}`).filter((object) => object.kind === kind)
  expect(all('Subscription').map(({ spec }) => spec.name)).toEqual([
    'flux-operator',
    'web-terminal',
    'compliance-operator',
    'openshift-external-secrets-operator',
  ])
  expect(all('FluxInstance')).toMatchObject([
    { spec: { distribution: { version: expect.stringMatching(/^2\.\d+\.\d+$/) }, cluster: { type: 'openshift' } } },
  ])
})
