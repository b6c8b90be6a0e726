import type { Result } from '../core/result.ts'
import { attempt } from '../parsing/bad-value.ts'
import { inputText } from './reader.ts'
import { oneOf, parseBoolean } from './values.ts'

/** The mode to report, even of a run whose inputs are refused. It never throws: `readSettings` names a bad value. */
export function readReportedMode(): Result['mode'] {
  if (attempt(() => parseBoolean(inputText('dry-run') ?? '')) === true) return 'dry-run'
  const mode = attempt(() => oneOf('plan', 'verify')(inputText('mode') ?? ''))
  return typeof mode === 'string' ? mode : 'apply'
}
