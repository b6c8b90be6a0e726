import { posix } from 'node:path'

/**
 * Argo CD's globs are for any text, and Node's are for paths. In Argo CD a slash and a leading dot are characters like
 * any other, and `*` matches an empty value too, such as the name of the core API group.
 */
export function matchesGlob(value: string, pattern: string): boolean {
  const asFileName = (text: string): string => `_${text.replaceAll('/', '\u0001')}`
  return posix.matchesGlob(asFileName(value), asFileName(pattern))
}
