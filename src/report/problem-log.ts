import type { Problem } from '../core/problem.ts'
import { clip } from './plain-text.ts'
import type { RedactingLog } from './redacting-log.ts'

/** The runner cuts an annotation at 4,096 characters, and a long cause must not push the fix out of it. */
const LONGEST_CAUSE = 2500

export function logProblems(problems: readonly Problem[], log: RedactingLog, manual = manualUrl()): void {
  for (const { code, object, cause, fix } of problems) {
    const more = `More: ${manual}docs/troubleshooting.md#${code.toLowerCase()}`
    log.error(code, `${code}: ${object}: ${clip(log.redact(cause), LONGEST_CAUSE)}\nFix: ${fix}\n${more}`)
  }
}

/**
 * Returns the URL of the docs of the running version. An action that is used by path has no such URL, and one on GitHub
 * Enterprise may have come from either host.
 */
function manualUrl(): string {
  const { GITHUB_SERVER_URL: server, GITHUB_ACTION_REPOSITORY: repository, GITHUB_ACTION_REF: ref } = process.env
  return server === 'https://github.com' && repository && ref ? `${server}/${repository}/blob/${ref}/` : "the action's "
}
