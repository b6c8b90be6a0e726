import type { ReportSettings } from '../core/settings.ts'
import { attempt, BadValue } from '../parsing/bad-value.ts'
import { inputText, type Inputs, type Parse } from './reader.ts'
import { INPUT_SYNTAX, type PlainInput, type ValueOf } from './syntax.ts'

/** Reads what the report needs, and never throws: a bad value gives the default, and `readSettings` names it. */
export function readReportSettings(given: Inputs): ReportSettings {
  const read = <Name extends PlainInput>(name: Name): ValueOf<Name> | undefined => {
    const value = attempt(() => (INPUT_SYNTAX[name] as Parse<ValueOf<Name>>)(inputText(given, name) ?? ''))
    return value instanceof BadValue ? undefined : value
  }
  return Object.freeze({
    mode: read('dry-run') ? 'dry-run' : (read('mode') ?? 'apply'),
    jobSummary: read('job-summary') ?? true,
    prComment: read('pr-comment') ?? false,
    githubToken: inputText(given, 'github-token'),
  })
}
