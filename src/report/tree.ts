import type { TreeEntry } from '../core/result.ts'
import { blocks, code, folded, omitted, section, table, text } from './markdown.ts'
import { count } from './plain-text.ts'

export interface TreeLimits {
  /** How many of the objects that are not simply ready get a row. */
  readonly treeRows: number
  /** How many objects the outline of the whole tree shows. */
  readonly treeOutline: number
  readonly treeNote: number
}

/** Most urgent first. */
const STATES = { failing: '❌ failing', waiting: '⏳ waiting', ignored: '⚠️ ignored', ready: '✅ ready' }
const ORDER = Object.keys(STATES)
const LONGEST_OPEN_OUTLINE = 15
/** GitHub renders lists only about this deep. */
const DEEPEST_INDENT = 8
const LONGEST_PATH = 8
const ELSEWHERE = 'the result file'

/** What needs a look, with its path from the root, and then the whole tree. A root without children shows nothing. */
export function treeSection(tree: readonly TreeEntry[], limits: TreeLimits): string {
  if (tree.length < 2) return ''
  const paths = pathsOf(tree)
  const notable = tree
    .filter(({ state, note }) => state !== 'ready' || note)
    .toSorted((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state))
  const rows = notable
    .slice(0, limits.treeRows)
    .map((entry) => [
      STATES[entry.state],
      text(entry.object),
      pathText(paths.get(entry.object) ?? []),
      statusText(entry),
      text(entry.note ?? '', limits.treeNote),
    ])

  const lines = depthFirst(tree)
    .slice(0, limits.treeOutline)
    .map((entry) => outlineLine(entry, (paths.get(entry.object)?.length ?? 1) - 1))
  const outline = blocks(lines.join('\n'), omitted(tree, limits.treeOutline, ELSEWHERE))
  return section(
    'Tree',
    tally(tree),
    table(['State', 'Object', 'Path', 'Status', 'Why'], rows),
    omitted(notable, limits.treeRows, ELSEWHERE),
    tree.length > LONGEST_OPEN_OUTLINE ? folded('Show the whole tree', outline) : outline,
  )
}

function tally(tree: readonly TreeEntry[]): string {
  const groups = Map.groupBy(tree, ({ state }): string => state)
  const parts = ORDER.flatMap((state) => (groups.has(state) ? [`${groups.get(state)?.length} ${state}`] : []))
  return `${count(tree.length, 'object')}: ${parts.join(', ')}.`
}

/** By object: the names from the root down to it. Each parent comes before its children. */
function pathsOf(tree: readonly TreeEntry[]): Map<string, string[]> {
  const paths = new Map<string, string[]>()
  for (const { object, parent = '' } of tree) {
    paths.set(object, [...(paths.get(parent) ?? []), object.replace(/^\S+ ([^/]*\/)?/, '')])
  }
  return paths
}

function pathText(names: readonly string[]): string {
  const shown = names.length > LONGEST_PATH ? [...names.slice(0, 2), '…', ...names.slice(3 - LONGEST_PATH)] : names
  return text(shown.join(' > '), 500)
}

function depthFirst(tree: readonly TreeEntry[]): TreeEntry[] {
  const children = Map.groupBy(tree, ({ parent }) => parent)
  const take = (parent: string | undefined): TreeEntry[] => {
    const entries = children.get(parent) ?? []
    children.delete(parent)
    return entries.flatMap((entry) => [entry, ...take(entry.object)])
  }
  return take(undefined)
}

function outlineLine(entry: TreeEntry, depth: number): string {
  const [icon] = STATES[entry.state].split(' ')
  const status = statusText(entry)
  return `${'  '.repeat(Math.min(depth, DEEPEST_INDENT))}- ${icon} ${text(entry.object)}${status && `: ${status}`}`
}

function statusText({ sync, health, revision }: TreeEntry): string {
  const words = [sync, health].flatMap((word) => (word ? [text(word, 40)] : [])).join(', ')
  // A commit is shortened, and a chart's version is not.
  const at = revision && code(revision.replace(/\b([0-9a-f]{7})[0-9a-f]{33,}\b/g, '$1'), 60)
  return [words, at].filter(Boolean).join(' at ')
}
