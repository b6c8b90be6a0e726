import { clip, plainText } from './plain-text.ts'

/** GitHub drops a larger summary whole. The margin is for the runner's own masking, which can lengthen it. */
export const SUMMARY_BYTES = 1_000_000

/** What GitHub would turn into a link, a mention, a reference, an emoji or a formula, however it is escaped. */
const ACTIVE_WORD = /[@$]|#\d|:\/\/|www\.|\bGH-\d|:[\w+-]+:/i

/** A pipe would end a table cell and a backtick a code span, so both are written as entities, outside code spans. */
const ENTITIES = new Map([
  ['|', '&#124;'],
  ['`', '&#96;'],
])

/** Untrusted text as inline Markdown that shows exactly that text, in a table too. */
export function text(value: string, length = 300): string {
  return clip(plainText(value).trim(), length)
    .replace(/[|`]|[^\s|`]+/g, (word) => (ACTIVE_WORD.test(word) ? `\`${word}\`` : escaped(word)))
    .replace(/^[-+=#]|(?<=^\d+)[.)](?=\s|$)/, '\\$&')
    .replaceAll('\n', '<br>')
}

/** An untrusted identifier, in a fixed-width font. */
export function code(value: string, length = 300): string {
  const line = clip(plainText(value).replace(/\s+/g, ' ').trim(), length)
  return line.replace(/[|`]|[^|` ]+( [^|` ]+)*/g, (part) => ENTITIES.get(part) ?? `\`${part}\``)
}

/** Only a plain HTTPS address becomes a link, and it shows where it leads. */
export function link(url: string): string {
  return /^https:\/\/[\w.-]{1,253}(:\d+)?(\/[\w./-]{0,200})?$/.test(url) ? `<${url}>` : code(url)
}

export function codeBlock(language: string, content: string): string {
  const body = plainText(content).trimEnd()
  const longest = (body.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2)
  const fence = '`'.repeat(longest + 1)
  return `${fence}${language}\n${body}\n${fence}`
}

/** Two blocks for each change that has a diff: its object, and at most `length` characters of the diff. */
export function diffBlocks(changes: readonly { object: string; diff?: string }[], length: number): string[] {
  return changes.flatMap(({ object, diff }) =>
    diff && length > 0 ? [`**${text(object)}**`, codeBlock('diff', clip(diff, length))] : [],
  )
}

/** Renders a table from cells that are already Markdown, and so are not escaped. */
export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  if (rows.length === 0) return ''
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')
}

export function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join('\n')
}

/** Renders a collapsed block. The title is not escaped, so it must never be untrusted text. */
export function folded(title: string, body: string): string {
  return body && `<details><summary>${title}</summary>\n\n${body}\n\n</details>`
}

/** Renders a heading with its content, or an empty string when there is no content. */
export function section(title: string, ...content: string[]): string {
  const body = blocks(...content)
  return body && `### ${title}\n\n${body}`
}

export function blocks(...parts: string[]): string {
  return parts.filter(Boolean).join('\n\n')
}

/** Says how many of `items` were left out after the first `shown`. */
export function omitted(items: readonly unknown[], shown: number, where: string): string {
  return items.length > shown ? `_${items.length - shown} more in ${where}._` : ''
}

/** Renders with ever tighter limits until the page fits. The last limits must fit whatever the data is. */
export function fitted<L>(bytes: number, limits: readonly L[], render: (limit: L) => string): string {
  let page = ''
  for (const limit of limits) {
    page = `${render(limit)}\n`
    if (Buffer.byteLength(page) <= bytes) break
  }
  return page
}

function escaped(word: string): string {
  return ENTITIES.get(word) ?? word.replace(/[\\*_~[\]<>&]/g, '\\$&')
}
