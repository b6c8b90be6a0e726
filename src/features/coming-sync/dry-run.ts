import type { KubeObject } from '../../kube/objects.ts'
import type { Run } from '../../run/run.ts'
import { causeOfRefusal } from './findings.ts'
import type { Prediction } from './sync-model.ts'

/** Returns the outcome of a dry run, which has the server's defaults. If that is refused, `estimate` stands in for it. */
export async function dryRunOutcome(
  run: Run,
  dryRun: Promise<KubeObject>,
  estimate: KubeObject,
): Promise<Pick<Prediction, 'after' | 'refusal'>> {
  try {
    return { after: await dryRun }
  } catch (error) {
    return { after: estimate, refusal: causeOfRefusal(run, error) }
  }
}
