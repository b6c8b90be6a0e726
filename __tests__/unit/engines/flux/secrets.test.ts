import { expect, test } from '@jest/globals'
import { accessWithoutReading, repositorySecretRef } from '../../../../src/engines/flux/secrets.ts'

const REPO = 'https://github.com/org/config.git'
const ours = { secretRef: { name: repositorySecretRef(REPO).name } }
const ofApp = { ...ours, provider: 'github' }
const token = { credential: { kind: 'token', username: 'git', token: 'made-up' } }

test.each([
  ['a given credential is expected on a source that has none', token, {}, ours],
  ["a given token is expected in place of an App's", token, ofApp, ours],
  ["an App's stays when only a CA is given", { ca: 'PEM' }, ofApp, ofApp],
  ["another repository's Secret does not stay", {}, { secretRef: { name: 'aro-gitops-repo-other' } }, {}],
])('without reading our Secret, %s', (_, git, live, wanted) => {
  expect(accessWithoutReading(REPO, git, live)).toEqual(wanted)
})
