import { BadValue } from '../parsing/bad-value.ts'
import { linesOf } from './values.ts'

const LABEL_VALUE = /^([a-z\d]([\w.-]{0,61}[a-z\d])?)?$/i
const KEY_PREFIX = /^(?=.{1,253}$)[a-z\d]([a-z\d-]*[a-z\d])?(\.[a-z\d]([a-z\d-]*[a-z\d])?)*$/
/** Half of what Kubernetes allows on one object, which leaves room for the cluster's facts. */
const MAX_ANNOTATIONS_KIB = 128

export function parseLabels(text: string): Record<string, string> {
  return parsePairs(text, (key, value, place) => {
    if (key === 'argocd.argoproj.io/secret-type') throw new BadValue(`${place} sets Argo CD's own label`, 'Remove it.')
    if (LABEL_VALUE.test(value)) return
    throw new BadValue(
      `the value on ${place} is not a label value`,
      'Give up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end; or make it an annotation.',
    )
  })
}

export function parseAnnotations(text: string): Record<string, string> {
  if (Buffer.byteLength(text) > MAX_ANNOTATIONS_KIB * 1024) {
    throw new BadValue(`it is larger than the limit of ${MAX_ANNOTATIONS_KIB} KiB`)
  }
  return parsePairs(text)
}

function parsePairs(text: string, check?: (key: string, value: string, place: string) => void): Record<string, string> {
  const pairs = new Map<string, string>()
  for (const { line, number } of linesOf(text)) {
    const place = `line ${number}`
    const equals = line.indexOf('=')
    if (equals < 0) throw new BadValue(`${place} is not key=value`, 'Give one key=value per line.')
    const key = line.slice(0, equals).trim()
    const value = line
      .slice(equals + 1)
      .trim()
      .replace(/^"([^"]*)"$/, '$1')
    if (!isKey(key)) {
      throw new BadValue(
        `the key on ${place} is not a Kubernetes key`,
        'Give a key such as region or example.com/team.',
      )
    }
    if (pairs.has(key)) throw new BadValue(`${place} repeats a key`, 'Keep one of them.')
    check?.(key, value, place)
    pairs.set(key, value)
  }
  return Object.fromEntries(pairs)
}

function isKey(key: string): boolean {
  const slash = key.indexOf('/')
  const name = key.slice(slash + 1)
  return name !== '' && LABEL_VALUE.test(name) && (slash < 0 || KEY_PREFIX.test(key.slice(0, slash)))
}
