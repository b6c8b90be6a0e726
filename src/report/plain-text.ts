import { stripVTControlCharacters } from 'node:util'

/** Keeps only visible characters, tabs and `\n`, so that nothing moves a cursor or colours, hides or reorders text. */
export function plainText(text: string): string {
  return stripVTControlCharacters(text.toWellFormed())
    .replace(/\r\n|[\r\v\f\u0085\u2028\u2029]/g, '\n')
    .replace(/(?![\t\n])[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu, '')
}

/**
 * Breaks up workflow commands. The runner obeys `::name` after any indent and `##[name]` anywhere in a line,
 * and Azure Pipelines obeys `##vso[name]`.
 */
export function withoutCommands(plain: string): string {
  return plain.replace(/^([^\S\n]*):(?=:)/gm, '$1: ').replace(/##(?=(vso)?\[)/gi, '## ')
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`
}

export function duration(ms: number): string {
  if (ms < 9950) return `${(ms / 1000).toFixed(1)} s`
  const seconds = Math.round(ms / 1000)
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`
}
