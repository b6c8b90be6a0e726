import { failOn } from '../../core/problem.ts'
import type { ConfigMap } from '../../kube/kinds.ts'
import { describe } from '../../kube/objects.ts'
import type { Feature, Preflight } from '../../run/feature.ts'
import type { Subscription } from '../operators/olm/subscription.ts'
import { isAtTarget, sameSource } from '../source/choice.ts'
import { source, type SyncTarget } from '../source/feature.ts'
import { chooseAutomatically } from './automatic.ts'
import { bundledOperators } from './bundled.ts'
import { choiceDrift, formatChoice, isAutomatic, isGiven, withInputs, without, type Choice } from './choice.ts'
import { OperatorChoices, rootPatches } from './choices.ts'
import { readGitContents, readSyncedSubscriptions, type GitContents } from './git-contents.ts'
import { chooseOnceServed } from './newest-channel.ts'
import { choicesIn, ownPatches } from './patches.ts'
import { engineSkipped, notKustomize, packageLacking, patchMissed, rootLocked } from './problems.ts'
import { recordChoices, recordedChoices } from './record.ts'

export interface ChoicePlan {
  readonly choices: OperatorChoices
  /** On a new cluster whose catalog does not serve yet: the engine's Subscription, whose channel is still open. */
  readonly undecided?: Subscription
  readonly openshiftVersion?: string
}

/** Decides how the cluster's operators are to differ from git. The engine then puts that on its root, as patches. */
export const operatorChoices: Feature<ChoicePlan> = {
  async decide(preflight) {
    const { settings, engine, cluster, policy, changes, log, decisionOf } = preflight
    const { root, metadata, openshiftVersion } = cluster
    const livePatches = ownPatches(root?.patches)
    const kept = root ? choicesIn(livePatches) : recordedChoices(metadata)
    const asked = withInputs(kept, settings.operators)
    const [change] = [...without(asked, kept), ...without(kept, asked)]
    failOn([
      ...asked.map((choice) => engineSkipped(choice, engine)),
      change && root?.lock ? rootLocked(change, engine, root.lock) : undefined,
    ])

    const bundled = bundledOperators(preflight)
    // The source reports its own failure, beside those of the features that wait for this decision.
    const target = await decisionOf(source).catch(() => undefined)
    if (!target)
      return { choices: new OperatorChoices(rootPatches(asked, { objects: [], bundled }, livePatches), bundled) }
    const isAtRest = !change && (await arePatchesCurrent(preflight, target, asked))
    if (isAtRest) return { choices: new OperatorChoices(livePatches, bundled) }
    if (change && sameSource(root?.source, target.source))
      changes.explain(describe(engine.root), choiceDrift(kept, asked))

    const git = await readGitContents(preflight, target, asked)
    if (!policy.audits) checkChoices(preflight, asked, git)
    const { chosen, undecided } = policy.audits ? { chosen: asked } : await chooseAutomatically(preflight, asked, git)
    if (chosen.length > 0) log.info(`Patches on the root: ${chosen.map(formatChoice).join(', ')}`)
    const patches = rootPatches(chosen, { objects: git.objects, bundled }, livePatches)
    return { choices: new OperatorChoices(patches, bundled), undecided, openshiftVersion }
  },

  async apply(run, { choices, undecided, openshiftVersion }) {
    const choice = undecided && (await chooseOnceServed(run, undecided, openshiftVersion))
    if (choice) choices.add(choice, undecided)
  },
}

/** Keeps a copy of the choices, for a run that finds the root deleted. It comes after the metadata, which holds it. */
export const choiceRecord: Feature<{ choices: OperatorChoices; metadata?: ConfigMap }> = {
  decide: async ({ cluster, decisionOf }) => ({ ...(await decisionOf(operatorChoices)), metadata: cluster.metadata }),
  apply: (run, { choices, metadata }) => recordChoices(run, metadata, choices.all),
}

/** Whether the root's patches can stay as they are, which spares the run a fetch. */
async function arePatchesCurrent(
  preflight: Preflight,
  target: SyncTarget,
  choices: readonly Choice[],
): Promise<boolean> {
  const {
    policy,
    cluster: { root },
  } = preflight
  if (!root) return false
  if (policy.audits || root.lock) return true
  if (!isAtTarget(root, target)) return false
  // A commit may have renamed a Subscription, or its name may have been a guess.
  const synced = await readSyncedSubscriptions(preflight, choices)
  return !choices.some((choice) => patchMissed(choice, synced))
}

function checkChoices({ settings, engine, log }: Preflight, asked: readonly Choice[], git: GitContents): void {
  const fromInputs = asked.filter((choice) => !isAutomatic(choice))
  if (git.takesPatches === false)
    failOn([...new Set(fromInputs.map(({ kind }) => kind))].map((input) => notKustomize(input, git.source.path)))
  const given = fromInputs.filter((choice) => isGiven(choice, settings.operators))
  if (git.isRendered) failOn(given.map((choice) => packageLacking(choice, git.objects)))
  else if (fromInputs.length > 0) {
    log.warning(
      `The overlay was not rendered, so only the sync of ${engine.title} can show whether these choices fit it: ${fromInputs.map(formatChoice).join(', ')}.`,
    )
  }
}
