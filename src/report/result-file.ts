import type { Result } from '../core/result.ts'
import { clip } from './plain-text.ts'
import type { RedactingLog } from './redacting-log.ts'
import { redactedJson } from './redaction.ts'

/** A cause may quote a status message, and those have no limit. */
const LONGEST_CAUSE = 20_000

/** The text of the result file, which holds no secret. */
export function resultJson(result: Result, log: RedactingLog): string {
  const problems = result.problems.map((problem) => ({
    ...problem,
    cause: clip(log.redact(problem.cause), LONGEST_CAUSE),
  }))
  return redactedJson({ ...result, problems }, (text) => log.redact(text))
}
