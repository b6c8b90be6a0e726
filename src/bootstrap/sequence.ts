import { failOn, together } from '../core/problem.ts'
import type { Engine } from '../engines/engine.ts'
import { classicAro } from '../features/classic-aro/feature.ts'
import { clusterAdmins } from '../features/cluster-admins/feature.ts'
import { consoleSignIn } from '../features/console/feature.ts'
import { externalAuth } from '../features/external-auth/feature.ts'
import { externalSecretsAfterSync } from '../features/external-secrets/after-sync.ts'
import { externalSecrets } from '../features/external-secrets/feature.ts'
import { metadata } from '../features/metadata/feature.ts'
import { choiceRecord, operatorChoices } from '../features/operator-choices/feature.ts'
import { operators } from '../features/operators/feature.ts'
import { overlay } from '../features/overlay/feature.ts'
import { pullSecret } from '../features/pull-secret/feature.ts'
import { rendering } from '../features/rendering/feature.ts'
import { source } from '../features/source/feature.ts'
import type { Feature } from '../run/feature.ts'
import type { RunPhase } from '../run/phases.ts'
import { connectAndRead } from './connect.ts'
import { withDiagnostics } from './diagnostics.ts'
import { Plan, type Step } from './plan.ts'
import { preflight } from './preflight.ts'
import type { Session } from './session.ts'

/**
 * The steps run in order, and the features of one step side by side. Preflight and Converge ask all features, so one
 * that only decides, such as `source`, stands beside the one that acts on its decision.
 */
function stepsFor(engine: Engine): Step[] {
  return [
    { phase: 'Cluster sign-in', features: [externalAuth, consoleSignIn, clusterAdmins] },
    { phase: 'Pull secret', features: [classicAro, pullSecret] },
    { phase: 'Operators', features: [operatorChoices] },
    { phase: 'Operators', features: [rendering, overlay, operators] },
    { phase: engine.title, features: [source, metadata] },
    { phase: engine.title, features: [externalSecrets, externalSecretsAfterSync, choiceRecord, ...engine.features] },
  ]
}

export function featuresFor(engine: Engine): Feature[] {
  return stepsFor(engine).flatMap(({ features }) => features)
}

/** One sequence serves `apply`, `plan` and `verify`: only the mode's policy differs. */
export async function bootstrap(session: Session): Promise<void> {
  const { engine, policy } = session
  const plan = new Plan(featuresFor(engine))
  const connected = await session.phase('Connect', () => connectAndRead(session, plan.features))
  const { run } = connected
  const phase: RunPhase = (name, work) => session.phase(name, () => work().finally(() => run.changes.logRoutine()))

  const applyAndConverge = async (): Promise<void> => {
    for (const [name, steps] of Map.groupBy(stepsFor(engine), (step) => step.phase)) {
      await phase(name, () => plan.apply(run, steps))
    }
    if (policy.badHealth === 'is not checked') await run.tasks.leave()
    else await phase('Converge', () => plan.awaitHealthy(run))
  }
  await withDiagnostics(session, connected.connection, plan, async () => {
    await phase('Preflight', () => preflight(session, connected, plan))
    // Whichever phase fails, the operators that are still installing get their verdicts, and drift is named.
    const outcome = run.tasks.join(applyAndConverge())
    await Promise.allSettled([outcome])
    run.changes.logRoutine()
    run.changes.logLeftOut()
    await together([Promise.try(failOn, policy.audits ? run.changes.drift() : []), outcome])
  })
  session.result.converged = policy.badHealth === 'fails'
}
