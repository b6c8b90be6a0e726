import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from '@jest/globals'
import { parseAllDocuments } from 'yaml'
import { listOverlays } from '../../../src/manifests/folders.ts'
import { readPlainTree } from '../../../src/manifests/plain-tree.ts'
import { folderWith } from './folders.ts'

const THING = 'apiVersion: v1\nkind: Thing\nmetadata: {name: a}\n'

describe('readPlainTree', () => {
  const files = readdirSync('gitops', { recursive: true, encoding: 'utf8' })
  const folders = files
    .filter((file) => file.endsWith('kustomization.yaml'))
    // A Component cannot be built alone. The hub's scenario builds them.
    .filter((file) => !readFileSync(join('gitops', file), 'utf8').includes('kind: Component'))
    .map((file) => join('gitops', dirname(file)))
  const byIdentity = (objects) =>
    Object.groupBy(objects, ({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`)

  test.each(folders)('reads what kustomize builds from %s', (folder) => {
    const built = execFileSync('kustomize', ['build', folder], { encoding: 'utf8' })
    const objects = parseAllDocuments(built).map((document) => document.toJS())
    expect(objects).not.toEqual([])
    expect(byIdentity(readPlainTree(folder))).toEqual(byIdentity(objects))
  })

  test.each([
    ['resources: [a.yaml]\npatches: []', /it uses patches, which needs kustomize/],
    ['resources: [b.yaml]', /resource b.yaml is not a local file or folder/],
    ['resources: ["https://me:hunter2@example.com/x"]', /resource https:\/\/example.com\/x is not a local/],
    ['resources: a.yaml', /resources is not a list of paths/],
    ['resources: [.]', /it includes itself/],
    ['resources: [a.yaml, a.yaml]', /it holds Thing a twice/],
    ['resources: [bare]', /bare: it has no kustomization.yaml/],
  ])('refuses %j', (kustomization, message) => {
    const folder = folderWith({ 'kustomization.yaml': kustomization, 'a.yaml': THING, 'bare/a.yaml': THING })
    expect(() => readPlainTree(folder)).toThrow(message)
  })
})

test('listOverlays gives the folders that hold a kustomization', () => {
  const folder = folderWith({ 'b/kustomization.yml': '', 'a/kustomization.yaml': '', 'c/a.yaml': '', 'README.md': '' })
  expect(listOverlays(folder)).toEqual(['a', 'b'])
  expect(listOverlays(join(folder, 'missing'))).toEqual([])
  expect(listOverlays(join(folder, 'README.md'))).toEqual([])
})
