import { describe, expect, test } from '@jest/globals'
import { chooseOverlay, chooseSource } from '../../../../src/features/source/choice.ts'

const OURS = 'https://github.com/org/aro-gitops-bootstrap.git'
const THEIRS = 'https://github.com/team/cluster-config.git'
const KNOWN = ['aro-virt', 'private', 'public']
const settings = (git = {}, cluster = {}) => ({ git, cluster, runner: { ownSource: { repo: OURS, ref: 'v1' } } })

describe('the overlay', () => {
  test.each([
    ['nothing', {}, {}, 'public'],
    ['the visibility', {}, { apiVisibility: 'private' }, 'private'],
    ["the cluster's name", {}, { name: 'aro-virt', apiVisibility: 'private' }, 'aro-virt'],
    ['a name that is no overlay', {}, { name: 'prod-eu' }, 'public'],
    ['the profile', { profile: 'aro-virt' }, { name: 'private' }, 'aro-virt'],
    ['a profile that is no overlay', { profile: 'mine' }, { apiVisibility: 'private' }, 'private'],
    ['the input, in any case', { overlay: 'Private', profile: 'aro-virt' }, {}, 'private'],
    ["an overlay of the user's repository", { overlay: 'Edge', repo: THEIRS }, {}, 'Edge'],
  ])('follows from %s', (_, git, cluster, overlay) => {
    expect(chooseOverlay(settings(git, cluster), KNOWN)).toBe(overlay)
  })

  test.each([
    [{ profile: 'mine' }, 'input profile'],
    [{ overlay: 'edge' }, 'overlay edge'],
    [{ overlay: 'edge', repo: 'https://github.com/ORG/aro-gitops-bootstrap' }, 'overlay edge'],
    [{ overlay: 'edge', repo: THEIRS, overlaysPath: '/overlays' }, 'no such overlay in overlays-path'],
  ])('is refused for %j', (git, message) => {
    expect(() => chooseOverlay(settings(git), KNOWN)).toThrow(message)
  })
})

describe('the source', () => {
  const local = { name: 'private', sourceRoot: 'gitops/overlays' }
  const live = { repo: THEIRS, revision: 'release', path: 'clusters/edge' }

  test.each([
    [{}, undefined, [OURS, 'v1', 'gitops/overlays/private', true]],
    [{ revision: 'v2' }, undefined, [OURS, 'v2', 'gitops/overlays/private', false]],
    [{ repo: THEIRS, sourceRoot: '.' }, undefined, [THEIRS, 'main', 'private', false]],
    [{}, live, [THEIRS, 'release', 'clusters/edge', false]],
    [{}, { ...live, path: '.' }, [THEIRS, 'release', '.', false]],
    [{ revision: 'next' }, live, [THEIRS, 'next', 'clusters/edge', false]],
    [{ overlay: 'private' }, live, [THEIRS, 'release', 'clusters/private', false]],
    [{ sourceRoot: 'overlays' }, live, [THEIRS, 'release', 'overlays/edge', false]],
  ])('for %j on %j', (git, liveSource, [repo, revision, path, isOwnRef]) => {
    expect(chooseSource(settings(git), local, liveSource)).toEqual({ source: { repo, revision, path }, isOwnRef })
  })

  test.each([
    [{}, {}, 'gitops/overlays/aro-virt'],
    [{}, { name: 'prod-eu' }, 'gitops/overlays/aro-virt'],
    [{ repo: THEIRS, sourceRoot: 'overlays' }, {}, 'overlays/aro-virt'],
    [{}, { apiVisibility: 'private' }, 'gitops/overlays/private'],
    [{}, { name: 'Private' }, 'gitops/overlays/private'],
    [{ overlay: 'private' }, {}, 'gitops/overlays/private'],
  ])('of a cluster on our overlay aro-virt, for %j and the facts %j, is %s', (git, cluster, path) => {
    const onOurs = { repo: OURS, revision: 'abc', path: 'gitops/overlays/aro-virt' }
    expect(chooseSource(settings(git, cluster), local, onOurs)).toEqual({
      source: { repo: git.repo ?? OURS, revision: git.repo ? 'main' : 'v1', path },
      isOwnRef: !git.repo,
    })
  })

  test('has to be given if the runner does not name ours', () => {
    expect(() => chooseSource({ git: {}, runner: {} }, local)).toThrow('input gitops-repo')
  })
})
