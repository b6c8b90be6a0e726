import { Composer, Document, isScalar, Lexer, LineCounter, visit, type CST, type Node, type Scalar } from 'yaml'
import { BadLine, BadValue } from './bad-value.ts'
import { MAX_DEPTH, tooDeep } from './depth.ts'
import { codeFenceAt, isCodeFence, NO_BREAK_SPACE, noBreakSpaceAt } from './pasted-text.ts'
import { repeatedKeyAt } from './repeated-keys.ts'
import { checkAliases } from './yaml-aliases.ts'
import { parseWithLimits, type Progress } from './yaml-tokens.ts'

export interface YamlLimits {
  readonly tokens: number
  readonly aliases: number
}

const LIMITS: YamlLimits = { tokens: 200_000, aliases: 1000 }
/** How much of a text that is too long is parsed all the same, in case its start shows a plainer fault. */
const FIRST_TOKENS = 1000

/** A no-break space where YAML needs a real one: after a colon or dash, or before a comment, a quote or a bracket. */
const AS_SEPARATOR = new RegExp(
  `(:|^ *-)${NO_BREAK_SPACE.source}|${NO_BREAK_SPACE.source}#|^ *${NO_BREAK_SPACE.source}(?!\\w)`,
)

export interface Yaml {
  readonly document: Document
  readonly lineOf: (node: Node) => number
}

interface Source {
  readonly text: string
  readonly lineAt: (offset: number) => number
}

/** Parses one YAML document within the limits, and skips empty ones. Throws a BadValue, which quotes nothing. */
export function parseYaml(text: string, limits = LIMITS): Yaml {
  const lines = new LineCounter()
  const source: Source = { text, lineAt: (offset) => lines.linePos(offset).line }
  const lineOf = (node: Node): number => source.lineAt(node.range?.[0] ?? 0)
  const composer = new Composer({ merge: true, uniqueKeys: false, logLevel: 'error' })

  let found: Document | undefined
  for (const document of composer.compose(tokensOf(text, lines, limits.tokens), true, text.length)) {
    checkUnquotedText(document, source)
    checkSyntax(document, source)
    const { contents } = document
    if (contents === null || (isScalar(contents) && contents.value === null)) continue
    if (found) throw new BadLine(source.lineAt(document.range[0]), 'makes it more than one YAML document')
    checkKeys(document, lineOf)
    checkAliases(contents, limits.aliases, lineOf)
    found = document
  }
  return { document: found ?? new Document(null), lineOf }
}

/** The library's guard against aliases is off, because `parseYaml` has limited them. */
export function valueOf({ document }: Yaml): unknown {
  try {
    return document.toJS({ maxAliasCount: -1 })
  } catch {
    throw new BadValue('a YAML tag (!!) does not fit its value')
  }
}

/** Yields the parsed YAML up to its first error, and throws once the text is beyond the limits. */
function* tokensOf(text: string, lines: LineCounter, most: number): Generator<CST.Token> {
  // The lexer alone keeps nothing, whereas the parser keeps each token.
  const isTooLong = !new Lexer().lex(text).drop(most).next().done
  const checkLimits = ({ tokens, depth }: Progress): void => {
    if (depth > MAX_DEPTH + 2) throw tooDeep()
    if (isTooLong && tokens > FIRST_TOKENS) throw new BadValue(`it has more than the limit of ${most} YAML tokens`)
  }
  for (const token of parseWithLimits(text, lines, checkLimits)) {
    yield token
    // Only the first error is reported, and each further one would cost a stack trace.
    if (token.type === 'error') return
  }
}

/** YAML reads a code fence or a no-break space as part of a key or value, and fails elsewhere or not at all. */
function checkUnquotedText(document: Document, source: Source): void {
  visit(document, {
    Scalar(role, scalar) {
      if (scalar.type !== 'PLAIN' || typeof scalar.value !== 'string') return
      checkScalar(scalar, role === 'key', source)
      // A no-break space that is left at the edge of a value is white space around it.
      scalar.value = scalar.value.trim()
    },
  })
}

function checkScalar({ range }: Scalar, isKey: boolean, { text, lineAt }: Source): void {
  const [start = 0, end = 0] = range ?? []
  for (const [index, part] of text.slice(start, end).split('\n').entries()) {
    const startsLine = index > 0 || start === 0 || text[start - 1] === '\n'
    if (startsLine && isCodeFence(part)) throw codeFenceAt(lineAt(start) + index)
    const bare = part.replace(/^ +/, '')
    const isMisplaced =
      AS_SEPARATOR.test(part) ||
      ((isKey || startsLine) && NO_BREAK_SPACE.test(bare.slice(0, 1))) ||
      (isKey && NO_BREAK_SPACE.test(bare.slice(-1)))
    if (isMisplaced) throw noBreakSpaceAt(lineAt(start) + index)
  }
}

function checkSyntax({ errors: [error] }: Document, { text, lineAt }: Source): void {
  if (!error) return
  const line = lineAt(error.pos[0])
  const content = text.split('\n', line).at(-1) ?? ''
  if (isCodeFence(content)) throw codeFenceAt(line)
  if (NO_BREAK_SPACE.test(content)) throw noBreakSpaceAt(line)
  throw new BadLine(line, `is not valid JSON or YAML (${error.code.toLowerCase().replaceAll('_', ' ')})`)
}

/** Finds repeated keys, because the yaml library takes quadratic time over that. */
function checkKeys(document: Document, lineOf: Yaml['lineOf']): void {
  visit(document, {
    Map(_role, map) {
      const seen = new Set<unknown>()
      for (const key of map.items.map((pair) => pair.key).filter(isScalar)) {
        if (seen.has(key.value)) throw repeatedKeyAt(lineOf(key))
        seen.add(key.value)
      }
    },
  })
}
