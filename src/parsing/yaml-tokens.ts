import { Lexer, Parser, type CST, type LineCounter } from 'yaml'

/** How much of a text has been parsed. */
export interface Progress {
  /** The lexer's tokens since the start of the text. */
  readonly tokens: number
  /** Those since the last document ended. The parser keeps them in memory. */
  readonly pendingTokens: number
  readonly depth: number
}

/** Parses YAML for a Composer. `checkLimits` is called after each token, and throws to refuse a huge or deep text early. */
export function* parseWithLimits(
  text: string,
  lines: LineCounter,
  checkLimits: (progress: Progress) => void,
): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine)
  let [tokens, pendingTokens] = [0, 0]
  lines.addNewLine(0)
  for (const lexeme of new Lexer().lex(text)) {
    for (const parsed of parser.next(lexeme)) {
      pendingTokens = 0
      yield parsed
    }
    checkLimits({ tokens: ++tokens, pendingTokens: ++pendingTokens, depth: parser.stack.length })
  }
  yield* parser.end()
}
