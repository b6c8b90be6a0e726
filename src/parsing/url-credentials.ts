// Anyone's object or message may quote a URL with a credential that the run has never seen, and so cannot have masked.
import { isMapping } from '../core/json.ts'

const WORD = /[^\s"]+/g
/** What follows a scheme, also when it is escaped for JSON or for another URL. */
const AFTER_SCHEME = /:(?:\\*\/){2}|%3A%2F%2F/i
/** Up to the last `@`, since a password may hold any character. The `@` of a digest does not count. */
const USER_INFO = /^.*(?:@|%40)(?!sha\d+:)/
/** A user and a password with no scheme before them. */
const BARE_USER_INFO = /^[^:@]*:.*@(?!sha\d+:)/
/** Any parameter may be a token or a signature, apart from those that git and kustomize are known to use. */
const PARAMETER = /([?&#;]|%3F|%26|\\u0026)(?!(?:ref|version|service)=)([\w.-]{1,64}(?:=|%3D))[^&#]*/gi

/**
 * For a message that people read: drops `user:password@` from each URL, and leaves the rest as it is. It also finds a
 * URL that kustomize took for a path, turning `://` into `:/`.
 */
export function withoutUrlCredentials(text: string): string {
  return text.replace(/(:\/\/?)[^/\s]*@/g, '$1')
}

/**
 * For a file that people pass on: puts `***` in place of whatever may be a user, a password or a token, in each string
 * and key of a JSON value. It hides more than it must, which would garble a message.
 */
export function redactUrls(value: unknown): unknown {
  if (typeof value === 'string') return value.replace(WORD, redactWord)
  if (Array.isArray(value)) return value.map(redactUrls)
  if (!isMapping(value)) return value
  const fields = Object.entries(value)
  return Object.fromEntries(fields.map(([key, part]) => [key.replace(WORD, redactWord), redactUrls(part)]))
}

function redactWord(word: string): string {
  const scheme = AFTER_SCHEME.exec(word)
  const start = scheme ? scheme.index + scheme[0].length : 0
  const rest = word.slice(start).replace(scheme ? USER_INFO : BARE_USER_INFO, '***@')
  return word.slice(0, start) + rest.replace(PARAMETER, '$1$2***')
}
