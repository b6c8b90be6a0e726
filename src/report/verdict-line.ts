import { isWrite, type Result } from '../core/result.ts'
import { exceptionsOf } from './exceptions.ts'
import { count } from './plain-text.ts'
import { syncPlanSentences } from './sync-plan.ts'

export interface VerdictLine {
  readonly icon: string
  readonly title: string
  /** A few sentences that claim only what the run proved. They hold no untrusted text. */
  readonly detail: string
}

export function engineName({ engine }: Result): string {
  return { argocd: 'Argo CD', flux: 'Flux' }[engine]
}

export function verdictLine(result: Result): VerdictLine {
  const writes = result.changes.filter(isWrite).length
  const objects = count(writes, 'object')
  const changes = result.mode === 'apply' ? writes : 0
  const written = changes > 0 ? `${objects} changed.` : 'Nothing was changed.'

  if (result.status === 'cancelled') {
    return {
      icon: '⏹️',
      title: 'Cancelled',
      detail: `The job was cancelled before the run ended, with ${count(changes, 'change')} recorded.`,
    }
  }
  if (result.status === 'failed') {
    const title = { apply: 'Bootstrap', plan: 'Plan', verify: 'Verification', 'dry-run': 'Dry run' }[result.mode]
    return { icon: '❌', title: `${title} failed`, detail: `${count(result.problems.length, 'problem')}. ${written}` }
  }
  if (result.mode === 'dry-run') {
    return { icon: '📄', title: 'Dry run', detail: 'The manifests were rendered. No cluster was contacted.' }
  }
  if (result.mode === 'plan') return planLine(result, writes)
  if (!result.converged) {
    const title = 'Applied, not yet proved'
    return { icon: '⏳', title, detail: `The run did not wait for the operators or the sync. ${written}` }
  }

  return provedLine(result, written)
}

function planLine(result: Result, writes: number): VerdictLine {
  const ofSync = result.syncPlan ? syncPlanSentences(result.syncPlan) : []
  const nothing = ofSync.length > 0 ? 'An apply would write nothing itself.' : 'An apply would change nothing.'
  const ofApply = writes > 0 ? `An apply would change ${count(writes, 'object')}.` : nothing
  const sentences = [ofApply, ...ofSync, 'This run wrote nothing.', warningsSentence(result)]
  return { icon: '📋', title: 'Plan', detail: sentences.join(' ').trim() }
}

function provedLine(result: Result, written: string): VerdictLine {
  const { operators, sync, others } = exceptionsOf(result)
  const exceptions = [...operators, ...sync, ...others]
  const isConfirmed = result.sync?.confirmed === true
  const title = result.mode === 'verify' ? 'Verified' : 'Bootstrapped'

  const ready = `Every operator${operators.length > 0 ? ' that counts' : ''} is ready`
  const commit = isConfirmed ? 'the current commit' : 'a commit'
  const synced = sync.length > 0 ? `has applied ${commit}` : `is in sync and healthy at ${commit}`
  const doubt = isConfirmed ? '' : ', but the runner could not ask git whether that commit is the current one'
  const sentences = [
    `${ready}, and ${engineName(result)} ${synced}${doubt}.`,
    exceptions.length > 0 && `Exceptions: ${exceptions.join('; ')}.`,
    written,
    warningsSentence(result),
  ]
  return {
    icon: isConfirmed && exceptions.length === 0 ? '✅' : '☑️',
    title: isConfirmed ? title : `${title}, commit unconfirmed`,
    detail: sentences.filter(Boolean).join(' '),
  }
}

function warningsSentence({ warnings }: Result): string {
  return warnings.length > 0 ? `See the ${count(warnings.length, 'warning').replace(/^1 /, '')}.` : ''
}
