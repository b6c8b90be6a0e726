import { describe, expect, test } from '@jest/globals'
import * as fc from 'fast-check'
import { code, codeBlock, link, table, text } from '../../../src/report/markdown.ts'
import { HOSTILE, html, tagsOf, visible } from './sample-result.ts'

const PIECES = [...'\\`*_~[]()<>&|#@$!-+=:. \n1a', 'http://a.test', 'www.a.test', '&lt;', '<b>', '```', '---']
const hostile = fc.string({ unit: fc.constantFrom(...PIECES) }).map((middle) => `${middle}z`)
const words = (value) => value.replace(/\s+/g, ' ').trim()

describe.each([
  ['text', text],
  ['code', code],
])('%s', (_, render) => {
  test.each([
    ['a list', (cell) => `- ${cell}`, ['ul', 'li']],
    ['a table', (cell) => table([''], [[cell]]), ['table', 'thead', 'tbody', 'tr', 'th', 'td']],
  ])('shows exactly its text in %s', async (_, place, tags) => {
    await fc.assert(
      fc.property(hostile, (value) => {
        const markdown = place(render(value))
        expect(words(visible(markdown))).toBe(words(value))
        expect([...tags, 'code', 'br']).toEqual(expect.arrayContaining([...tagsOf(markdown)]))
      }),
      { numRuns: 1000, examples: [[HOSTILE]] },
    )
  })
})

test('mentions and references appear only as code, where GitHub ignores them', () => {
  expect(html(text(HOSTILE)).replace(/<code>.*?<\/code>/g, '')).not.toMatch(/@|#12|\$|evil/)
})

test('nothing ends a code block early', () => {
  const content = `${HOSTILE}\n\`\`\`\`\n<b>`
  expect(tagsOf(codeBlock('diff', content))).toEqual(new Set(['pre', 'code']))
  expect(visible(codeBlock('diff', content)).trim()).toBe(content)
})

test('only a plain HTTPS address becomes a link', () => {
  expect(html(link('https://argo.test/a'))).toContain('<a href="https://argo.test/a">https://argo.test/a</a>')
  for (const url of ['javascript:alert(1)', 'https://a.test><img>', 'https://good.test@evil.test']) {
    expect(tagsOf(link(url))).toEqual(new Set(['p', 'code']))
  }
})
