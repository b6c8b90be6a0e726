// kustomize quotes whole patches, literals and objects in its errors, and a failed build tells us no values to mask.
// So only these parts, which hold names and places, are passed on.
import { withoutUrlCredentials } from '../parsing/url-credentials.ts'

const SAFE_PARTS = [
  /(?:lstat|open) (?:<path to cached source>)?[^\s']+: (?:no such file or directory|permission denied)/,
  /unable to find one of 'kustomization\.yaml'.*? in directory '[^']*'/,
  /security; file '[^']*' is not in or below '[^']*'/,
  /cycle detected/,
  /yaml: line \d+: [a-z<> ]+(?:'.')?/,
  /in File: [\w./-]+/,
  /unknown field "[\w.-]+"/,
  /missing (?:metadata\.name|kind|Resource metadata)/,
  /already registered id: [\w./:[\]-]+/,
  /no matches for Id [\w./:[\]-]+/,
  /(?:add|remove|replace) operation does not apply: doc is missing (?:key|path)/,
  /unable to parse SM or JSON patch/,
  /invalid literal source/,
  /must specify --enable-helm/,
  /no 'git' program on path/,
  /(?:failed to run|hit \w+ timeout running) '[^']*git [^']*'/,
  /fatal: [^\n]*/,
]

/** Returns the parts of a renderer's error output that cannot quote a Secret. */
export function explainRenderError(stderr: string): string {
  const parts = SAFE_PARTS.flatMap((pattern) => pattern.exec(stderr) ?? [])
  if (parts.length === 0) return 'its message is left out, as it may quote a Secret'
  return withoutUrlCredentials(parts.map((part) => part.trim()).join('; '))
}
