import { KINDS } from '../../kube/kinds.ts'
import { describe, isKind } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import type { ComingSync, TargetObject } from './coming-sync.ts'
import { doubtAboutHooks, sameFor, type Finding } from './findings.ts'
import { findInstaller } from './side-effects.ts'

/**
 * Finds the objects that name no namespace, or one that nothing can bring. Operators and Jobs create namespaces too, so
 * any other missing one gives only a notice.
 */
export async function findMissingNamespaces(run: Run, coming: ComingSync): Promise<Finding[]> {
  const lacking = await withoutNamespace(run, coming)
  const installer = lacking.some(namespaceOf) ? await findInstaller(run, coming, lacking) : undefined
  const groups = Map.groupBy(lacking, (target) => [namespaceOf(target), describe(target.sync.owner)].join())

  return [...groups.values()].flatMap(([first, ...others]): Finding[] => {
    if (!first) return []
    const [object, namespace] = [describe(first.manifest), namespaceOf(first)]
    if (namespace && installer) {
      run.log.notice(
        `${object}: its namespace does not exist yet. The sync fails unless something creates it, as ${installer} may.`,
      )
      return []
    }
    const [cause, fix] = namespace
      ? ['its namespace does not exist, and nothing creates it', `Commit the Namespace ${namespace}.`]
      : [`it names no namespace, and ${describe(first.sync.owner)} gives it none`, 'Set its metadata.namespace in git.']
    const problem = { code: 'SYNC_FAILED', object, cause: `${cause}${sameFor(others)}`, fix } as const
    return [{ problem, sync: first.sync, doubt: doubtAboutHooks([first, ...others]) }]
  })
}

async function withoutNamespace({ kube, engine }: Run, coming: ComingSync): Promise<TargetObject[]> {
  const inCommit = coming.manifests.filter((one) => isKind(one, KINDS.namespace)).map(({ metadata }) => metadata.name)
  const known = new Set<string | undefined>([engine.namespace, ...inCommit])
  // The operators feature reports these among the run's own objects: Subscriptions, and objects without a namespace.
  const isNamedElsewhere = (target: TargetObject): boolean =>
    coming.installedFirst(target) !== undefined && (isKind(target.manifest, KINDS.subscription) || !namespaceOf(target))
  const candidates = coming.targets.filter(
    (target) => target.resource?.namespaced && !known.has(namespaceOf(target)) && !isNamedElsewhere(target),
  )
  const names = new Set(candidates.flatMap((target) => namespaceOf(target) ?? []))
  const live = await Promise.all([...names].map((name) => kube.get({ ...KINDS.namespace, name })))
  return candidates.filter((target) => !live.some((one) => one && one.metadata.name === namespaceOf(target)))
}

function namespaceOf({ manifest }: TargetObject): string | undefined {
  return manifest.metadata.namespace || undefined
}
