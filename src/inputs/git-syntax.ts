import { posix } from 'node:path'
import { isRange } from '../git/version-range.ts'
import { BadValue } from '../parsing/bad-value.ts'
import { matching, withoutTrailingSlashes } from './values.ts'

/** Matches what git check-ref-format refuses, and a start that git would read as an option or a forced refspec. */
const NOT_A_REF = /^[-+/]|^@$|[\p{Cc}\s~^:?*[\\]|\.\.|@\{|\/\/|(^|\/)\.|\.lock(\/|$)|\.$/u

export const parseAppId = matching(
  /^[1-9]\d{0,15}$/,
  'a number',
  "Give the numeric ID from the App's settings, not its client ID.",
)
export const parseUsername = matching(/^[^\p{Cc}:]+$/u, 'a user name', 'Give one line without a colon.')

export function parseRevision(text: string): string {
  const revision = withoutTrailingSlashes(text)
  if (!revision || revision.length > 255 || (NOT_A_REF.test(revision) && !isRange(revision))) {
    throw new BadValue(
      'it is not a branch, a tag, a commit or a version range',
      'Give a name such as main or v1.2.0, a commit SHA, or a range such as 1.* or >=1.2.0 <2.0.0.',
    )
  }
  return /^[\da-f]{40}$/i.test(revision) ? revision.toLowerCase() : revision
}

export function parseSourceRoot(text: string): string {
  const path = withoutTrailingSlashes(posix.normalize(`./${text.replaceAll('\\', '/')}`))
  if (/^-|^\.\.(\/|$)|[\p{Cc}:]/u.test(path)) {
    throw new BadValue('it is not a folder inside the repository', 'Give a path from its top, such as overlays.')
  }
  return path
}

export function parseFolderName(text: string): string {
  const fix = 'Give a name such as private. The folders above it belong in gitops-source-root.'
  return matching(/^(\w[\w.-]{0,254}|\.)$/, 'the name of one folder', fix)(withoutTrailingSlashes(text))
}
