import * as core from '@actions/core'
import { messageOf } from '../core/problem.ts'
import type { Attachments, Result } from '../core/result.ts'
import type { ReportSettings } from '../core/settings.ts'
import type { ActionsLog } from './actions-log.ts'
import { SUMMARY_BYTES } from './markdown.ts'
import { outputsOf } from './outputs.ts'
import { logProblems } from './problem-log.ts'
import { redactedJson } from './redaction.ts'
import { resultJson } from './result-file.ts'
import { exportKubeconfig, writeStepFile, writeSummary } from './step-files.ts'
import { renderSummary } from './summary.ts'
import { logSyncPlan } from './sync-plan.ts'
import { verdictLine } from './verdict-line.ts'

/** Writes the outputs, files, summary and comment. A part that fails gives a warning, and the others go on. */
export async function publish(
  result: Result,
  attachments: Attachments,
  settings: ReportSettings,
  log: ActionsLog,
): Promise<void> {
  process.exitCode = result.status === 'succeeded' ? 0 : 1

  const { kubeconfig, diagnostics } = attachments
  const manifests = attachments.manifests?.((text) => log.withoutSecrets(text))
  const redacted = (): Result => JSON.parse(resultJson(result, log)) as Result
  const attempt = async (what: string, work: () => unknown): Promise<void> => {
    try {
      await work()
    } catch (error) {
      log.warning(`Could not ${what}: ${messageOf(error)}`)
    }
  }
  const attach = (name: string, extension: string, content: () => string): Promise<void> =>
    attempt(`write the ${name} file`, () =>
      core.setOutput(`${name}-path`, writeStepFile(`${name}.${extension}`, content())),
    )

  await attempt('set the outputs', () => {
    for (const [name, value] of Object.entries(outputsOf(redacted()))) core.setOutput(name, value)
  })
  if (kubeconfig) await attempt('export the kubeconfig', () => exportKubeconfig(kubeconfig))
  if (manifests) await attach('manifests', 'yaml', () => manifests)
  if (diagnostics !== undefined)
    await attach('diagnostics', 'json', () => redactedJson(diagnostics, (text) => log.redact(text)))
  await attach('result', 'json', () => resultJson(result, log))
  if (settings.jobSummary) {
    await attempt('write the job summary', () =>
      writeSummary(renderSummary(redacted(), SUMMARY_BYTES, log.redact(manifests ?? ''))),
    )
  }

  if (result.syncPlan) await logSyncPlan(result.syncPlan, log)
  logProblems(result.problems, log)
  const { title, detail } = verdictLine(result)
  log.info(`${title}. ${detail}${result.argocdUrl ? ` Argo CD: ${result.argocdUrl}` : ''}`)

  if (settings.prComment) {
    await attempt('comment on the pull request', async () => {
      const { commentOnPullRequest } = await import('./pr-comment.ts')
      const shown = redacted()
      const comment = {
        subject: shown.cluster.name ?? shown.cluster.apiUrl ?? shown.overlay ?? '',
        render: (bytes: number) => renderSummary(shown, bytes),
        isCancelled: shown.status === 'cancelled',
      }
      await commentOnPullRequest(comment, settings.githubToken, log)
    })
  }
}
