import { failOn, Failure, type Problem } from '../../core/problem.ts'
import type { RunContext } from '../../core/run-context.ts'
import type { RenderedSync } from '../rendering/rendering.ts'

/** Something in the commit that the sync will stumble over. */
export interface Finding {
  readonly problem: Problem
  readonly sync: RenderedSync
  /** Why the sync may succeed all the same. */
  readonly doubt?: string
}

/** Fails on what is certain and not ignored, and warns of the rest. A check that the cluster refuses is a notice. */
export async function judge(run: RunContext, subject: string, check: Promise<readonly Finding[]>): Promise<void> {
  const findings = await check.catch((error: unknown) => {
    run.log.notice(`Not checked before the sync: ${subject}, because ${refusalOf(run, error)}.`)
    return []
  })
  const certain: Problem[] = []
  for (const { problem, sync, doubt } of findings) {
    const cause = `${problem.cause}${pathTo(sync)}`
    const excuse = sync.isIgnored ? 'its health is ignored' : doubt
    if (excuse) run.log.warning(`${problem.object}: ${cause}. The run goes on, because ${excuse}. ${problem.fix}`)
    else certain.push({ ...problem, cause })
  }
  failOn(certain)
}

/** For `catch`, on a request that the run can do without. It throws a bug, a timeout and a cancellation again. */
export function refusalOf({ deadline }: RunContext, error: unknown): string {
  if (!(error instanceof Failure) || deadline.signal.aborted) throw error
  return error.problems.map(({ cause }) => cause).join('; ')
}

function pathTo({ ancestors, owner }: RenderedSync): string {
  return ancestors.length > 0 ? ` (in ${[...ancestors, owner].map(({ name }) => name).join(' > ')})` : ''
}
