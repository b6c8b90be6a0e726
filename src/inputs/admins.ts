import { isGuid } from '../core/guid.ts'
import { BadLine, BadValue } from '../parsing/bad-value.ts'
import { NO_BREAK_SPACE, noBreakSpaceAt } from '../parsing/pasted-text.ts'
import { linesOf } from './values.ts'

const FIX = 'Give plain names or IDs, one per line or with commas, without quotes.'
/** The attributes that RFC 4514 names for distinguished names. */
const DN_ATTRIBUTE = /^(cn|ou|dc|o|l|st|c|street|uid) *=/i
const ANY_ATTRIBUTE = /^[a-z\d][\w.-]* *=/i

/** Parses a list of groups or users. None may add a rule or a role to Argo CD's policy. */
export function parseAdmins(text: string): string[] {
  const admins = linesOf(text).flatMap(({ line, number }) => entriesOf(line.replace(/^- /, ''), number))
  if (admins.length === 0) throw new BadValue('it lists nobody', FIX)
  if (admins.some((admin) => admin.toLowerCase() === 'none')) {
    if (admins.length === 1) return []
    throw new BadValue('it has the word none beside other entries', 'Give none alone to empty the list.')
  }
  admins.forEach((admin, index) => {
    if (/^(role|proj):/i.test(admin)) throw new BadValue(`entry ${index + 1} is a role, not a group or a user`, FIX)
    const words = DN_ATTRIBUTE.test(admin) ? [] : admin.split(/\s/)
    const isSeveral = words.length > 1 && words.some((word) => isGuid(word) || word.includes('@'))
    if (isSeveral || admin.length > 256 || /^[#'[]|[\p{C}\p{Zl}\p{Zp}";*]/u.test(admin)) {
      throw new BadValue(`entry ${index + 1} is not one group or user`, FIX)
    }
  })
  // Entra writes IDs in lower case, and Argo CD compares exactly.
  return [...new Set(admins.map((admin) => (isGuid(admin) ? admin.toLowerCase() : admin)))]
}

/** Kubernetes keeps names with `system:` for itself, and some of them stand for everyone. */
export function parseClusterAdmins(text: string): string[] {
  const admins = parseAdmins(text)
  const index = admins.findIndex((admin) => admin.startsWith('system:'))
  if (index < 0) return admins
  throw new BadValue(`entry ${index + 1} is one of Kubernetes' own names`, 'Give only the groups and users of people.')
}

/** A line is a list with commas, or one distinguished name, whose commas are part of it. */
function entriesOf(line: string, number: number): string[] {
  // In a distinguished name, a # as in `CN=Team #1,OU=Groups` starts no comment.
  const content = line.replace(DN_ATTRIBUTE.test(line) ? /\s#(?!\S.*, *\w+=).*/ : /\s#.*/, '')
  const entries = isDistinguishedName(content, number) ? [content.replace(/,\s*$/, '')] : content.split(',')
  const trimmed = entries.map((entry) => entry.trim()).filter(Boolean)
  if (trimmed.some((entry) => NO_BREAK_SPACE.test(entry))) throw noBreakSpaceAt(number)
  return trimmed
}

function isDistinguishedName(content: string, number: number): boolean {
  const parts = (content.match(/(?:\\.|[^,])+/g) ?? []).map((part) => part.trim()).filter(Boolean)
  const known = parts.filter((part) => DN_ATTRIBUTE.test(part)).length
  const isAllAttributes = parts.every((part) => ANY_ATTRIBUTE.test(part))
  if (known < (isAllAttributes ? 1 : 2)) return false
  // A name ends with its domain, organization or country, so a common name after that starts another.
  const startsAnother = (part: string, index: number): boolean =>
    /^cn\b/i.test(part) && /^(dc|o|c)\b/i.test(parts[index - 1] ?? '')
  if (isAllAttributes && !parts.some(startsAnother)) return true
  const fix = 'Give each distinguished name a line of its own, and write a comma inside a value as \\,.'
  throw new BadLine(number, 'holds a distinguished name and something else', fix)
}
