// The choices that the action makes by itself. It makes them only on its own repository, which a user cannot edit.
import { isWrittenByUs } from '../../kube/comparison.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe } from '../../kube/objects.ts'
import type { Preflight } from '../../run/feature.ts'
import { readOffers } from '../operators/observe.ts'
import { offerFor } from '../operators/olm/catalog.ts'
import { isSameSubscription, subscriptionsTo, type Subscription } from '../operators/olm/subscription.ts'
import { followsGit, type Choice } from './choice.ts'
import { isToldHosted } from './effects.ts'
import type { GitContents } from './git-contents.ts'
import { hasNumberedChannel, newestChannel, outgrowsPin } from './newest-channel.ts'

const NOT_HOSTED: Choice = { kind: 'not-hosted', package: 'compliance-operator' }

interface Chosen {
  readonly chosen: readonly Choice[]
  readonly undecided?: Subscription
}

/** Returns `asked` with the automatic choices that the coming sync needs, and without those that have lost their reason. */
export async function chooseAutomatically(
  preflight: Preflight,
  asked: readonly Choice[],
  git: GitContents,
): Promise<Chosen> {
  const { kube, settings, cluster, log } = preflight
  const kept = asked.filter((choice) => choice.kind !== 'not-hosted' && !isSpent(choice, git))
  const mayChoose = git.isOwn && git.takesPatches !== false && !followsGit(settings.operators)
  const isNewRelease =
    !settings.git.repo && !settings.git.revision && cluster.root?.source?.revision !== git.source.revision
  const live = mayChoose && (isNewRelease || !cluster.root) ? await kube.list<Subscription>(KINDS.subscription) : []
  const isOpen = (name: string): boolean => !kept.some((choice) => choice.package === name)

  const held = isNewRelease ? heldChannels(preflight, live, git).filter((one) => isOpen(one.package)) : []
  for (const choice of [...kept, ...held]) {
    if (choice.kind === 'automatic-channel') log.notice(heldNotice(choice, git))
  }
  const { operatorPackage } = preflight.engine
  const isNew = !cluster.root && !subscriptionsTo(operatorPackage, live).some(isInstalled)
  const first = mayChoose && isNew && isOpen(operatorPackage) ? await firstChannel(preflight, git) : { chosen: [] }
  return { ...first, chosen: [...kept, ...held, ...first.chosen, ...platformChoices(preflight, kept, git)] }
}

/** An automatic channel ends once git has that channel itself, or has nothing that it could apply to. */
function isSpent({ kind, package: name, channel }: Choice, git: GitContents): boolean {
  if (kind !== 'automatic-channel') return false
  const differs = subscriptionsTo(name, git.objects).some(({ spec }) => spec.channel !== channel)
  return git.takesPatches === false || (git.isRendered && !differs)
}

function isInstalled({ status }: Subscription): boolean {
  return status?.currentCSV !== undefined
}

/** Keeps each operator that we have installed on its channel, where the release names another. */
function heldChannels({ engine }: Preflight, live: readonly Subscription[], git: GitContents): Choice[] {
  return live
    .filter((one) => isInstalled(one) && (isWrittenByUs(one) || engine.isTrackedByRoot(one)))
    .flatMap((installed): Choice[] => {
      const { name, channel } = installed.spec
      const pinned = subscriptionsTo(name, git.objects).find((one) => isSameSubscription(one, installed))
      const isMoved = channel && pinned && pinned.spec.channel !== channel
      return isMoved ? [{ kind: 'automatic-channel', package: name, channel }] : []
    })
}

function heldNotice({ package: name, channel }: Choice, git: GitContents): string {
  const inGit = subscriptionsTo(name, git.objects)[0]?.spec.channel
  const contrast = inGit && inGit !== channel ? `although git has ${inGit}` : 'whatever git has'
  return `${name} stays on channel ${channel}, ${contrast}. To move it, name another channel in operator-channels, or give none there to follow git.`
}

/** The channel of the engine's operator on a new cluster. Only a cluster that is too new for the pin waits for its catalog. */
async function firstChannel({ kube, engine, cluster, log }: Preflight, git: GitContents): Promise<Chosen> {
  const subscription = subscriptionsTo(engine.operatorPackage, git.objects).find(hasNumberedChannel)
  if (!subscription) return { chosen: [] }
  const offer = offerFor(subscription, await readOffers(kube, subscription))
  if (!offer)
    return { chosen: [], undecided: outgrowsPin(subscription, cluster.openshiftVersion) ? subscription : undefined }
  const newest = newestChannel(subscription, offer, cluster.openshiftVersion)
  if (newest) log.notice(newest.notice)
  return { chosen: newest ? [newest.choice] : [] }
}

/**
 * Takes PLATFORM=HyperShift off the Compliance Operator on a cluster that is not hosted. A user's repository gets only
 * a warning, because the patch replaces all the variables, and would hide those of later commits.
 */
function platformChoices({ cluster, log }: Preflight, others: readonly Choice[], git: GitContents): Choice[] {
  const isSkipped = others.some(({ kind, package: name }) => kind === 'skip-operators' && name === NOT_HOSTED.package)
  const subscription = subscriptionsTo(NOT_HOSTED.package, git.objects).find(isToldHosted)
  if (!subscription || cluster.isHosted !== false || isSkipped) return []
  if (git.isOwn && git.takesPatches !== false) return [NOT_HOSTED]
  log.warning(
    `Git gives ${describe(subscription)} the variable PLATFORM=HyperShift, but this cluster is not hosted. Remove that entry of spec.config.env in your overlay.`,
  )
  return []
}
