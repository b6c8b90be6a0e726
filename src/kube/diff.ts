import { structuredPatch, type StructuredPatchHunk } from 'diff'
import { stringify } from 'yaml'
import { merged } from './comparison.ts'
import { KINDS, type Secret } from './kinds.ts'
import { isKind, LAST_APPLIED, type KubeObject } from './objects.ts'

/** Returns a unified diff without status and server metadata, or '' if they are equal. Secret values are hidden. */
export function diffOf(before: KubeObject | undefined, after: KubeObject): string {
  const [oldText, newText] = [before ? render(before) : '', render(after, before)]
  if (oldText === newText) return ''
  const { hunks } = structuredPatch('live', 'wanted', oldText, newText, undefined, undefined, { context: 3 })
  const oldLines = oldText.split('\n')
  return hunks.flatMap((hunk) => [headerOf(hunk, oldLines), ...hunk.lines]).join('\n')
}

/**
 * The lines of a diff that say what changes and where. The line numbers and the neighbouring fields are left out,
 * because they hold what is particular to one cluster, such as its name.
 */
export function essenceOf(diff: string): string[] {
  return diff.split('\n').flatMap((line, index, lines) => {
    if (line.startsWith('@@')) return line.replace(/^@@.*?@@/, '')
    const isParent = indentOf(lines[index + 1]?.slice(1) ?? '') > indentOf(line.slice(1))
    return /^[+-]/.test(line) || isParent ? line : []
  })
}

/** Where git names the function of a hunk, this header names the YAML parents of the first changed line. */
function headerOf(hunk: StructuredPatchHunk, oldLines: readonly string[]): string {
  const first = hunk.lines.findIndex((line) => !line.startsWith(' '))
  const parents: string[] = []
  let indent = indentOf(hunk.lines[first]?.slice(1) ?? '')
  for (const line of oldLines.slice(0, hunk.oldStart - 1 + first).reverse()) {
    if (!line.trim() || indentOf(line) >= indent) continue
    parents.unshift(line.trim())
    indent = indentOf(line)
  }
  return [`@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`, ...parents].join(' ')
}

function indentOf(line: string): number {
  return line.length - line.trimStart().length
}

function render(object: KubeObject, previous?: Secret): string {
  const noise = { uid: null, resourceVersion: null, generation: null, creationTimestamp: null, managedFields: null }
  const shown = merged(object, { status: null, metadata: { ...noise, annotations: { [LAST_APPLIED]: null } } })
  if (Object.keys(shown.metadata.annotations ?? {}).length === 0) delete shown.metadata.annotations
  const options = { sortMapEntries: true, lineWidth: 0, aliasDuplicateObjects: false }
  if (!isKind(object, KINDS.secret)) return stringify(shown, options)

  const hidden = Object.entries((object as Secret).data ?? {}).map(([key, value]): [string, string] => {
    const old = previous?.data?.[key]
    return [key, old === undefined || old === value ? '(hidden)' : '(hidden, changed)']
  })
  return stringify({ ...shown, data: Object.fromEntries(hidden) }, options)
}
