import { readFileSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { BadValue } from './bad-value.ts'

const MAX_MIB = 4

/** An absolute path: `~` is the home folder, and a relative path starts at the workspace. */
export function resolvePath(path: string): string {
  const expanded = path.replace(/^(~|\$HOME)(?=$|[/\\])/, () => homedir())
  return resolve(process.env.GITHUB_WORKSPACE ?? '', expanded)
}

/** Reads a text file. Its BadValue never names the path, because a secret may have been given as the path. */
export function readTextFile(path: string): string {
  const text = decodeText(readBytes(path))
  if (text.includes('\0')) throw new BadValue('the file is not text', 'Save it as UTF-8.')
  return text
}

export function checkSize(bytes: number): void {
  if (bytes > MAX_MIB * 2 ** 20) throw new BadValue(`it is larger than the limit of ${MAX_MIB} MiB`)
}

/** The text that `value` encodes, wrapped or not; undefined if it is not base64 of text. */
export function fromBase64(value: string): string | undefined {
  const compact = value.replace(/\s/g, '')
  if (!compact || /[^\w+/=-]/.test(compact)) return undefined
  const text = decodeText(Buffer.from(compact, 'base64'))
  return !text || /[\0\uFFFD]/.test(text) ? undefined : text
}

/** Decodes UTF-8, or UTF-16 if a byte order mark says so, and turns every line end into `\n`. */
function decodeText(bytes: Buffer): string {
  const mark = bytes.toString('hex', 0, 2)
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8'
  return withPlainLineEnds(new TextDecoder(encoding).decode(bytes))
}

export function withPlainLineEnds(text: string): string {
  return text.replace(/\r\r?\n?/g, '\n')
}

function readBytes(path: string): Buffer {
  try {
    const stats = statSync(path)
    if (!stats.isFile()) throw new BadValue(`the path names ${stats.isDirectory() ? 'a folder' : 'a device or pipe'}`)
    checkSize(stats.size)
    return readFileSync(path)
  } catch (error) {
    if (error instanceof BadValue) throw error
    const { code = 'unknown error' } = error as NodeJS.ErrnoException
    throw new BadValue(
      code === 'ENOENT' ? 'the file does not exist' : `the file cannot be read (${code})`,
      `Give the path of an existing file. A relative path starts at ${resolvePath('.')}.`,
    )
  }
}
