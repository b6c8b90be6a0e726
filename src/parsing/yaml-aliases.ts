import { isAlias, isCollection, isMap, isNode, isPair, isScalar, isSeq, type Alias, type Node, type Pair } from 'yaml'
import { BadLine, BadValue } from './bad-value.ts'
import { MAX_DEPTH, tooDeep } from './depth.ts'

const MAX_NODES = 200_000
const MAX_TEXT_MIB = 16

/** The size of a node once its aliases are written out. */
interface Size {
  readonly nodes: number
  readonly characters: number
  readonly depth: number
}

const NOTHING: Size = { nodes: 0, characters: 0, depth: 0 }

/**
 * Limits the number of aliases and what they expand to, without expanding them. The yaml library's own guard takes
 * quadratic time, refuses one anchor that is merely used often, and lets a long text multiply.
 */
export function checkAliases(root: unknown, most: number, lineOf: (node: Node) => number): void {
  const anchors = new Map<string, Node>()
  const sizes = new Map<Node, Size>()
  let aliases = 0

  function sizeOfAlias(alias: Alias): Size {
    if (++aliases > most) throw new BadValue(`it has more than the limit of ${most} YAML aliases`)
    const target = anchors.get(alias.source)
    const size = target && sizes.get(target)
    if (size) return size
    const fix = 'Define the anchor first, or quote a value that starts with `*`.'
    throw new BadLine(lineOf(alias), `has an alias that ${target ? 'is inside its own anchor' : 'has no anchor'}`, fix)
  }

  function checkMerge({ key, value }: Pair): void {
    if (!isScalar(key) || key.type !== 'PLAIN' || key.source !== '<<') return
    const resolved = (node: unknown): unknown => (isAlias(node) ? anchors.get(node.source) : node)
    const source = resolved(value)
    if ((isSeq(source) ? source.items : [source]).map(resolved).every(isMap)) return
    throw new BadLine(lineOf(key), 'has a merge key (<<) whose value is no map')
  }

  function sizeOf(node: unknown): Size {
    if (isAlias(node)) return sizeOfAlias(node)
    if (isPair(node)) {
      const size = sum(sizeOf(node.key), sizeOf(node.value))
      checkMerge(node)
      return size
    }
    if (!isNode(node)) return NOTHING
    if (node.anchor) anchors.set(node.anchor, node)
    const size = isCollection(node)
      ? sizeOfCollection(node.items.map(sizeOf))
      : { nodes: 1, characters: isScalar(node) ? (node.source?.length ?? 0) : 0, depth: 0 }
    checkSize(size)
    if (node.anchor) sizes.set(node, size)
    return size
  }

  sizeOf(root)
}

function sizeOfCollection(items: readonly Size[]): Size {
  const { nodes, characters, depth } = items.reduce(sum, NOTHING)
  return { nodes: nodes + 1, characters, depth: depth + 1 }
}

function sum(a: Size, b: Size): Size {
  return { nodes: a.nodes + b.nodes, characters: a.characters + b.characters, depth: Math.max(a.depth, b.depth) }
}

function checkSize({ nodes, characters, depth }: Size): void {
  if (depth > MAX_DEPTH) throw tooDeep()
  if (nodes <= MAX_NODES && characters <= MAX_TEXT_MIB * 2 ** 20) return
  const limit = nodes > MAX_NODES ? `${MAX_NODES} keys and values` : `${MAX_TEXT_MIB} MiB`
  throw new BadValue(`YAML aliases (*) are used too often: written out, it is beyond the limit of ${limit}`)
}
