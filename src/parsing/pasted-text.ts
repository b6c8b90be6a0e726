// What copying from a web page or a chat adds to a text. A parser's own error for it would name something else.
import { BadLine } from './bad-value.ts'

export const NO_BREAK_SPACE = /[\u00a0\u2007\u202f]/

export function isCodeFence(line: string): boolean {
  return /^(```|~~~\w*$)/.test(line.trim())
}

export function codeFenceAt(line: number): BadLine {
  return new BadLine(line, 'is a Markdown code fence', 'Remove the fences, and keep only what is between them.')
}

export function noBreakSpaceAt(line: number): BadLine {
  return new BadLine(line, 'has a no-break space', 'It looks like a space, but is none. Type the spaces there again.')
}
