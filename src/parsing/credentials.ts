import { unescape } from 'node:querystring'
import { isMapping } from '../core/json.ts'
import { looksLikeToken } from '../core/url-token.ts'
import { fromBase64 } from './text.ts'

/** The runner drops every job output that contains masked text, so a short word must never be masked. */
const SHORTEST_SECRET = 6
const CREDENTIAL_NAME = /(secret|password|token|(private|access|api).?key|key-data|^auth)$/i

export function worthMasking(text: string): boolean {
  return text.trim().length >= SHORTEST_SECRET
}

/** The credential fields of a kubeconfig, a pull secret or a like document, in each form that could be printed. */
export function credentialsIn(value: unknown, name = ''): string[] {
  if (typeof value === 'string') return formsOf(name, value).filter(worthMasking)
  if (Array.isArray(value)) return value.flatMap((item, index) => credentialsIn(item, flagBefore(value, index) ?? name))
  if (!isMapping(value)) return []
  // An environment variable is a pair of `name` and `value`.
  const nameOf = (key: string): string => (key === 'value' && typeof value.name === 'string' ? value.name : key)
  return Object.entries(value).flatMap(([key, inner]) => credentialsIn(inner, nameOf(key)))
}

/** Returns `user:password` and the password of a URL, as written and decoded. The URL need not be valid. */
export function credentialsInUrl(url: string): string[] {
  const userInfo = userInfoOf(url)
  return [userInfo, unescape(userInfo)].flatMap(withPassword).filter(worthMasking)
}

/** Whether a URL has a password, or a token as its user name. The URL need not be valid. */
export function hasPassword(url: string): boolean {
  const userInfo = userInfoOf(url)
  return /:./.test(userInfo) || looksLikeToken(userInfo)
}

/** This is no job for `URL`, which refuses a password that holds a slash. */
function userInfoOf(url: string): string {
  return url.slice(0, Math.max(url.lastIndexOf('@'), 0)).replace(/^\s*\w+:\/\//, '')
}

function formsOf(name: string, value: string): string[] {
  if (name === 'proxy-url') return credentialsInUrl(value)
  if (name === 'auth') return [value, ...withPassword(fromBase64(value) ?? '')]
  if (name === 'client-key-data') return [value, fromBase64(value) ?? '']
  const [, flag, argument] = /^(--[\w-]+)=(.*)$/.exec(value) ?? []
  if (flag && argument) return formsOf(flag, argument)
  return CREDENTIAL_NAME.test(name) && !value.startsWith('--') ? [value] : []
}

function withPassword(pair: string): string[] {
  return pair.includes(':') ? [pair, pair.slice(pair.indexOf(':') + 1)] : []
}

function flagBefore(items: unknown[], index: number): string | undefined {
  const previous = items[index - 1]
  return typeof previous === 'string' && /^--[\w-]+$/.test(previous) ? previous : undefined
}
