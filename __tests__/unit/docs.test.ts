import { existsSync, globSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from '@jest/globals'
import { marked } from 'marked'
import { parse, parseAllDocuments } from 'yaml'
import { ERROR_CODES } from '../../src/core/problem.ts'

const ACTION = 'org/aro-gitops-bootstrap'
const DOCS = globSync('docs/*.md')
const PAGES = ['README.md', 'SECURITY.md', ...DOCS]

const read = (file) => readFileSync(file, 'utf8')
const INPUTS = {
  [ACTION]: parse(read('action.yml')).inputs,
  [`${ACTION}/.github/workflows/fleet.yml`]: parse(read('.github/workflows/fleet.yml')).on.workflow_call.inputs,
}

function tokensOf(page, ...types) {
  const tokens = []
  marked.walkTokens(marked.lexer(read(page)), (token) => void tokens.push(token))
  return tokens.filter(({ type }) => types.includes(type))
}

/** As GitHub makes them from headings. */
function anchorsOf(page) {
  return tokensOf(page, 'heading').map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )
}

function relativeLinksOf(page) {
  const links = tokensOf(page, 'link', 'image').map(({ href }) => href)
  const pictures = tokensOf(page, 'html').flatMap(({ text }) => text.match(/(?<=src=")[^"]+/g) ?? [])
  return [...links, ...pictures].filter((link) => !/^\w+:/.test(link))
}

function resolves(page, link) {
  const [path, anchor] = link.split('#')
  const target = path ? join(dirname(page), path) : page
  return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor))
}

/** A `with` that has no `uses` beside it is a fleet file's, or a fragment, and so holds the action's inputs. */
function inputsIn(value) {
  if (typeof value !== 'object' || value === null) return []
  const callee = value.uses?.split('@')[0] ?? ACTION
  const own = callee.startsWith(ACTION) ? Object.keys(value.with ?? {}).map((name) => ({ callee, name })) : []
  return [...own, ...Object.values(value).flatMap(inputsIn)]
}

function examplesOf(page) {
  return tokensOf(page, 'code').flatMap(({ lang, text }) => (lang === 'yaml' ? parseAllDocuments(text) : []))
}

test('troubleshooting has a section for each error code, and for no other', () => {
  const headings = tokensOf('docs/troubleshooting.md', 'heading').map(({ text }) => text)
  expect(headings.filter((heading) => /^[A-Z_]+$/.test(heading)).sort()).toEqual(ERROR_CODES.toSorted())
})

test('the README links to every page', () => {
  expect(relativeLinksOf('README.md')).toEqual(expect.arrayContaining(DOCS))
})

test("the README's workflow uses the action", () => {
  expect(inputsIn(examplesOf('README.md')[0].toJS())).toContainEqual({ callee: ACTION, name: 'cluster-id' })
})

describe.each(PAGES)('%s', (page) => {
  test('has no broken link or anchor', () => {
    expect(relativeLinksOf(page).filter((link) => !resolves(page, link))).toEqual([])
  })

  test('has examples that parse, and name only inputs that exist', () => {
    const examples = examplesOf(page)
    expect(examples.flatMap(({ errors }) => errors)).toEqual([])
    const inputs = examples.flatMap((example) => inputsIn(example.toJS()))
    expect(inputs.filter(({ callee, name }) => !INPUTS[callee]?.[name])).toEqual([])
  })
})
