import { BadValue } from '../parsing/bad-value.ts'
import { linesOf } from './values.ts'

const PACKAGE = /^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/
const CHANNEL = /^[a-z\d][\w.+-]{0,252}$/i

export function parseChannels(text: string): Record<string, string> {
  const fix = 'Give one package=channel per line, such as openshift-gitops-operator=gitops-1.20, or only the word none.'
  const channels = new Map<string, string>()
  for (const [index, entry] of entriesOf(text, fix).entries()) {
    const [name = '', channel = '', ...rest] = entry.split('=').map((part) => part.trim())
    if (!PACKAGE.test(name) || !CHANNEL.test(channel) || rest.length > 0) {
      throw new BadValue(`entry ${index + 1} is not package=channel`, fix)
    }
    if (channels.has(name)) throw new BadValue(`entry ${index + 1} repeats a package`, 'Keep one of them.')
    channels.set(name, channel)
  }
  return Object.fromEntries(channels)
}

export function parsePackages(text: string): string[] {
  const fix = 'Give packages such as web-terminal, one per line or with commas, or only the word none.'
  const names = entriesOf(text, fix)
  const index = names.findIndex((name) => !PACKAGE.test(name) || name === 'none')
  if (index >= 0) throw new BadValue(`entry ${index + 1} is not the name of a package`, fix)
  return [...new Set(names)]
}

/** Splits a list at line breaks and commas. The word `none` is the empty list. */
function entriesOf(text: string, fix: string): string[] {
  const entries = linesOf(text)
    .flatMap(({ line }) => line.replace(/^- /, '').replace(/\s#.*/, '').split(','))
    .map((entry) => entry.trim())
    .filter(Boolean)
  if (entries.length === 0) throw new BadValue('it lists nothing', fix)
  return entries.join().toLowerCase() === 'none' ? [] : entries
}
