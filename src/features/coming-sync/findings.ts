import { failOn, Failure, listOf, type Problem } from '../../core/problem.ts'
import type { RunContext } from '../../core/run-context.ts'
import { describe } from '../../kube/objects.ts'
import type { RenderedSync } from '../rendering/rendering.ts'
import type { ComingSync, TargetObject } from './coming-sync.ts'

/** Something in the commit that the sync will stumble over. */
export interface Finding {
  readonly problem: Problem
  readonly sync: RenderedSync
  /** Why the sync may succeed all the same. */
  readonly doubt?: string
}

/** Fails on what is certain and not ignored, and warns of the rest. A check that the cluster refuses is a notice. */
export async function reportFindings(
  run: RunContext,
  coming: Pick<ComingSync, 'isUnderWay'>,
  subject: string,
  check: Promise<readonly Finding[]>,
): Promise<void> {
  const findings = await check.catch((error: unknown) => {
    run.log.notice(`Not checked before the sync: ${subject}, because ${causeOfRefusal(run, error)}.`)
    return []
  })
  const certain: Problem[] = []
  // What a sync has applied so far may still be at work, and bring what the rest lacks.
  const generalDoubt = coming.isUnderWay ? 'the sync of that commit has already begun' : undefined
  for (const { problem, sync, doubt = generalDoubt } of findings) {
    const cause = `${problem.cause}${pathTo(sync)}`
    const excuse = sync.isIgnored ? 'its health is ignored' : doubt
    if (excuse) run.log.warning(`${problem.object}: ${cause}. The run goes on, because ${excuse}. ${problem.fix}`)
    else certain.push({ ...problem, cause })
  }
  failOn(certain)
}

/** For `catch`: returns why a request that the run can do without has failed. A bug or the deadline is thrown again. */
export function causeOfRefusal({ deadline }: RunContext, error: unknown): string {
  if (!(error instanceof Failure) || deadline.signal.aborted) throw error
  return error.problems.map(({ cause }) => cause).join('; ')
}

/** The end of a cause that several objects share. */
export function sameFor(others: readonly TargetObject[]): string {
  return others.length > 0 ? ` (the same for ${listOf(others.map(({ manifest }) => describe(manifest)))})` : ''
}

/** Returns a doubt if all the objects are hooks, since the sync may never run them. */
export function doubtAboutHooks(targets: readonly TargetObject[]): string | undefined {
  const areHooks = targets.every(({ treatment }) => treatment === 'hook')
  return areHooks ? 'a hook runs only when the sync has something to change' : undefined
}

function pathTo({ ancestors, owner }: RenderedSync): string {
  return ancestors.length > 0 ? ` (in ${[...ancestors, owner].map(({ name }) => name).join(' > ')})` : ''
}
