import { listOf, type Problem } from '../core/problem.ts'
import type { TreeEntry } from '../core/result.ts'
import { shorten } from '../core/shorten.ts'
import { waiting, type Verdict } from '../core/verdict.ts'
import { describe, keyOf, type KubeObject, type Ref } from '../kube/objects.ts'
import { isHealthIgnored } from '../run/ignore-health.ts'
import type { Run } from '../run/run.ts'

/** What an engine finds out about one object of the tree that its root syncs. */
export interface TreeNode {
  readonly ref: Ref
  readonly live?: KubeObject
  /** It is about this object alone. Where only a child or a dependency is at fault, it is ready or waiting. */
  readonly verdict: Verdict
  readonly children: readonly Ref[]
  /** The Subscriptions that it has synced to this cluster, without those that a sync is about to change. */
  readonly subscriptions: readonly Ref[]
  /** False while a sync that is due or under way may still change its children, and so mend them. */
  readonly isSettled: boolean
  /** The children that a sync has yet to bring up to date, where it is done with the others. */
  readonly pendingChildren?: readonly Ref[]
  readonly status?: Pick<TreeEntry, 'sync' | 'health' | 'revision'>
  /** A state that the user chose, as a lower-case clause such as `it is suspended`. */
  readonly notice?: string
}

/** Where a node stands in the tree. */
export interface Position {
  /** The objects above it, starting at the root. */
  readonly ancestors: readonly Ref[]
  /** Its parents have brought it up to date, so what is wrong with it now is not about to be mended. */
  readonly isDue: boolean
  /** `ignore-health` or its annotation covers one of the objects above it. */
  readonly isIgnored: boolean
}

/** A node in its place. Here `isIgnored` covers the node's own name and annotation too. */
export interface PlacedNode extends TreeNode, Position {}

export type Inspect = (ref: Ref, position: Position) => Promise<TreeNode>

/**
 * Follows the root to all that it brings, level by level. An object with several parents, or in a cycle, is visited
 * once. Ignored branches are walked last, so that they cannot excuse an object that another branch needs too.
 */
export async function walkTree(
  root: TreeNode,
  inspect: Inspect,
  { settings, policy }: Pick<Run, 'settings' | 'policy'>,
): Promise<PlacedNode[]> {
  const nodes: PlacedNode[] = [{ ...root, ancestors: [], isDue: true, isIgnored: false }]
  const seen = new Set([keyOf(root.ref)])
  const visit = async (ref: Ref, position: Position): Promise<PlacedNode> => {
    const node = await inspect(ref, position)
    return {
      ...node,
      ...position,
      isIgnored: position.isIgnored || isHealthIgnored(settings, node.live?.metadata ?? ref),
    }
  }
  const visitChildren = (parent: PlacedNode): Promise<PlacedNode>[] => {
    const ancestors = [...parent.ancestors, parent.ref]
    const pending = new Set(parent.pendingChildren?.map(keyOf))
    return parent.children.flatMap((child) => {
      const key = keyOf(child)
      if (seen.has(key)) return []
      seen.add(key)
      // A plan waits for no sync, so it tells of each child as it is now.
      const isDue = policy.waits === 'not at all' || (parent.isDue && parent.isSettled && !pending.has(key))
      return [visit(child, { ancestors, isDue, isIgnored: parent.isIgnored })]
    })
  }

  for (const isIgnored of [false, true]) {
    let level = nodes.filter((node) => node.isIgnored === isIgnored)
    while (level.length > 0) {
      const next = await Promise.all(level.flatMap(visitChildren))
      nodes.push(...next)
      level = next.filter((node) => node.isIgnored === isIgnored)
    }
  }
  return nodes
}

/** The verdicts that the run waits for. A child's problem names the path from the root. */
export function verdictsOf(nodes: readonly PlacedNode[]): Verdict[] {
  return nodes.filter(({ isIgnored }) => !isIgnored).map(verdictInTree)
}

/** One sentence for each ignored object that is not ready. */
export function warningsOf(nodes: readonly PlacedNode[]): string[] {
  return nodes.flatMap((node) => {
    const reason = node.isIgnored && reasonOf(node)
    return reason ? [`${describe(node.ref)} is not ready, and its health is ignored: ${reason}${pathTo(node)}`] : []
  })
}

/** One sentence for each state that the user chose, with the objects that are in it. */
export function noticesOf(nodes: readonly PlacedNode[]): string[] {
  const groups = Map.groupBy(nodes, ({ notice }) => notice)
  return [...groups].flatMap(([notice, group]) =>
    notice ? [`${listOf(group.map(({ ref }) => describe(ref)))}: ${notice}.`] : [],
  )
}

export function entriesOf(nodes: readonly PlacedNode[]): TreeEntry[] {
  return nodes.map((node) => {
    const parent = node.ancestors.at(-1)
    const reason = reasonOf(node)
    const note = reason === undefined ? node.notice : shorten(reason)
    return {
      object: describe(node.ref),
      parent: parent && describe(parent),
      state: stateOf(node),
      ...node.status,
      note,
    }
  })
}

function verdictInTree(node: PlacedNode): Verdict {
  const { verdict, ancestors, isDue, ref } = node
  if (ancestors.length === 0 || verdict.state === 'ready') return verdict
  if (verdict.state === 'waiting' || !isDue) {
    return { ...waiting(`${describe(ref)}: ${reasonOf(node)}`), recheckMs: verdict.recheckMs }
  }
  return { ...verdict, problem: problemInTree(verdict.problem, node) }
}

function problemInTree(problem: Problem, node: PlacedNode): Problem {
  const fix = `${problem.fix}\nTo have only a warning, add ${node.ref.name} to ignore-health.`
  return { ...problem, cause: `${problem.cause}${pathTo(node)}`, fix }
}

function pathTo({ ancestors, ref }: PlacedNode): string {
  return ` (reached by ${[...ancestors, ref].map(({ name }) => name).join(' > ')})`
}

function reasonOf({ ref, verdict }: TreeNode): string | undefined {
  if (verdict.state === 'ready') return undefined
  if (verdict.state === 'waiting') return verdict.reason
  const { object, cause } = verdict.problem
  return object === describe(ref) ? cause : `${object}: ${cause}`
}

function stateOf({ verdict, isDue, isIgnored }: PlacedNode): TreeEntry['state'] {
  if (verdict.state === 'ready') return 'ready'
  if (isIgnored) return 'ignored'
  return verdict.state === 'waiting' || !isDue ? 'waiting' : 'failing'
}
