import type { RangeDialect } from './version-range.ts'

/** How an engine gets from a version range to one tag. */
export interface RangeRules {
  /** One for each group of the engine's releases, since a run cannot know which release will read the range. */
  readonly dialects: readonly RangeDialect[]
  /** Whether `1.x` is a range even where a branch or a tag has that name. */
  readonly outranksNames: boolean
  /** Which of several tags with the same version the engine takes. */
  readonly amongEquals: 'the latest commit' | 'any'
}
