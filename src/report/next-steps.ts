import type { Result } from '../core/result.ts'
import { code } from './markdown.ts'
import { engineName } from './verdict-line.ts'

/** What to do after this run, as lines of Markdown. */
export function nextSteps(result: Result): string[] {
  if (result.status === 'cancelled') return ['Run it again: it continues from where it stopped.']
  if (result.status === 'failed') {
    return [
      'Apply the fixes above and run it again; that is always safe.',
      "Each error code has a section in the action's `docs/troubleshooting.md`.",
    ]
  }
  if (result.mode === 'dry-run') return ['Run with `mode: plan` to compare these manifests with a live cluster.']
  if (result.mode === 'plan') return result.changed ? ['Run with `mode: apply` to make these changes.'] : []
  if (!result.converged) return ['Run with `mode: verify` to prove that the operators and the sync became healthy.']
  if (result.mode === 'verify') return []

  const steps = []
  if (result.consoleStatus === 'available') steps.push('Open the console, and sign in with Microsoft Entra ID.')
  if (result.ssoStatus === 'configured') {
    steps.push('Open Argo CD in a normal browser, not an embedded preview, and sign in with Microsoft Entra ID.')
  }
  if (result.ssoStatus === 'skipped') {
    steps.push('Entra sign-in was skipped, and the log says why. If you want it, run this again once that is settled.')
  }
  return [...steps, howToChange(result), 'Schedule a run with `mode: verify` to hear of drift.']
}

function howToChange(result: Result): string {
  const { source, sync } = result
  const isPinned = source && sync?.revision?.startsWith(source.revision)
  const where = source ? `, starting from ${code(source.path)}` : ''
  const then = isPinned
    ? 'The cluster is pinned to a commit, so then run this again with `gitops-repo` and the new `gitops-revision`.'
    : `${engineName(result)} applies what reaches that revision.`
  return `Make further changes, such as a newer operator channel, in git${where}. ${then}`
}
