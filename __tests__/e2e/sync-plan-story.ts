// What the tests of a plan's second part share.
import { idOf } from '../sandbox/api/mirror.ts'

/** The changes of the sync in a plan, as `object: action`. */
export const predictedBy = (run) =>
  Object.fromEntries(run.result.syncPlan.changes.map(({ object, action }) => [object, action]))

/** The lines that the diff of one object adds and removes. */
export function editsOf(run, object) {
  const { diff } = run.result.syncPlan.changes.find((change) => change.object === object)
  return diff.split('\n').flatMap((line) => (/^[-+]/.test(line) ? [line.replace(/^(.) +/, '$1')] : []))
}

/**
 * Notes the version of each object that passes `isWatched`, as etcd has it. The function that it returns tells what has
 * happened to them since, in a plan's words. An object with a status has a generation, which a new status leaves alone.
 */
export async function watchChanges(cluster, isWatched) {
  const versions = async () => {
    await cluster.settle()
    const entries = cluster.mirror
      .everything()
      .filter(isWatched)
      .map((object) => [
        `${object.kind} ${idOf(object)}`,
        object.metadata.generation ?? object.metadata.resourceVersion,
      ])
    return new Map(entries)
  }
  const before = await versions()
  return async () => {
    const after = await versions()
    const actionOf = (id) => (!before.has(id) ? 'created' : after.has(id) ? 'changed' : 'pruned')
    const touched = [...before.keys(), ...after.keys()].filter((id) => before.get(id) !== after.get(id))
    return Object.fromEntries(touched.map((id) => [id, actionOf(id)]))
  }
}
