import { listOf } from '../../core/problem.ts'
import type { OperatorSettings } from '../../core/settings.ts'

/**
 * One way in which a cluster's operators differ from git. The first two kinds are named after their inputs. The action
 * makes the others by itself: a channel that suits the cluster, and Compliance without its setting for hosted clusters.
 */
export type Choice =
  | { readonly kind: 'operator-channels' | 'automatic-channel'; readonly package: string; readonly channel: string }
  | { readonly kind: 'skip-operators' | 'not-hosted'; readonly package: string; readonly channel?: undefined }

const CHOICE = /^(?:(operator-channels|automatic-channel) (\S+)=(\S+)|(skip-operators|not-hosted) (\S+))$/

/** Such as `operator-channels web-terminal=fast`. Clusters hold this form, so it never changes. */
export function formatChoice({ kind, package: name, channel }: Choice): string {
  return `${kind} ${name}${channel === undefined ? '' : `=${channel}`}`
}

export function parseChoice(text: string): Choice | undefined {
  const [, channelKind, channelPackage, channel, kind, name] = CHOICE.exec(text) ?? []
  if (channelKind) return { kind: channelKind, package: channelPackage, channel } as Choice
  return kind ? ({ kind, package: name } as Choice) : undefined
}

export function isAutomatic({ kind }: Choice): boolean {
  return kind === 'automatic-channel' || kind === 'not-hosted'
}

/** Whether this run's inputs ask for the choice, as opposed to those of an earlier run. */
export function isGiven({ kind }: Choice, { channels, skipped }: OperatorSettings): boolean {
  return (
    (kind === 'operator-channels' && channels !== undefined) || (kind === 'skip-operators' && skipped !== undefined)
  )
}

/** `operator-channels: none` asks for git's channels, so the action chooses none either. */
export function followsGit({ channels }: OperatorSettings): boolean {
  return channels !== undefined && Object.keys(channels).length === 0
}

/** An input replaces all that it chose before. An automatic channel stays until the input names its package or is `none`. */
export function withInputs(kept: readonly Choice[], settings: OperatorSettings): Choice[] {
  const { channels = {}, skipped = [] } = settings
  const isReplaced = (choice: Choice): boolean =>
    choice.kind === 'automatic-channel'
      ? followsGit(settings) || Object.hasOwn(channels, choice.package)
      : isGiven(choice, settings)
  return [
    ...kept.filter((choice) => !isReplaced(choice)),
    ...Object.entries(channels).map(([name, channel]): Choice => ({
      kind: 'operator-channels',
      package: name,
      channel,
    })),
    ...skipped.map((name): Choice => ({ kind: 'skip-operators', package: name })),
  ]
}

/** Returns those of `choices` that `others` lacks. */
export function without(choices: readonly Choice[], others: readonly Choice[]): Choice[] {
  const known = new Set(others.map(formatChoice))
  return choices.filter((choice) => !known.has(formatChoice(choice)))
}

export function sameChoices(a: readonly Choice[], b: readonly Choice[]): boolean {
  return without(a, b).length === 0 && without(b, a).length === 0
}

/** Says how the choices that the cluster has differ from those that the inputs ask for. */
export function choiceDrift(live: readonly Choice[], asked: readonly Choice[]): string {
  const clause = (verb: string, choices: readonly Choice[]): string[] =>
    choices.length > 0 ? [`${verb} ${listOf(choices.map(formatChoice))}`] : []
  return [
    ...clause('it lacks the choice', without(asked, live)),
    ...clause('it still has the choice', without(live, asked)),
  ].join(', and ')
}
