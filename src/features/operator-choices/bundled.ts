import { join } from 'node:path'
import { KINDS } from '../../kube/kinds.ts'
import { isKind, type Manifest } from '../../kube/objects.ts'
import { listOverlays } from '../../manifests/folders.ts'
import { readPlainTree } from '../../manifests/plain-tree.ts'
import type { DesiredState } from '../../run/state.ts'
import { subscribesTo } from '../operators/olm/subscription.ts'
import type { BundledOperators } from './effects.ts'

/** The folders are read when they are first asked for. The engine's own folder for an operator beats the shared one. */
export function bundledOperators({ settings: { runner }, engine }: DesiredState): BundledOperators {
  const parents = [join(runner.actionRoot, engine.tree), join(runner.actionRoot, 'gitops', 'operators')]
  let folders: Manifest[][] | undefined
  return (name) => {
    folders ??= parents
      .flatMap((parent) => listOverlays(parent).map((folder) => readPlainTree(join(parent, folder))))
      .filter((objects) => objects.filter((object) => isKind(object, KINDS.subscription)).length === 1)
    return folders.find((objects) => objects.some((object) => subscribesTo(object, name))) ?? []
  }
}
