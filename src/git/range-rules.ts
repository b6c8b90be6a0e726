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

export const ARGO_CD_RANGES: RangeRules = {
  dialects: [
    // Argo CD 3.1 skips a tag with a padded number, such as 2026.01.5.
    { preReleasesNeed: 'every term', skippedTags: /^v?(\d+\.){0,2}0\d/ },
    { preReleasesNeed: 'one term' },
  ],
  outranksNames: true,
  amongEquals: 'any',
}

export const FLUX_RANGES: RangeRules = {
  // Flux skips a tag with fewer than three parts, such as v1.2.
  dialects: [{ preReleasesNeed: 'one term', skippedTags: /^[^.]*(\.[^.]*)?$/ }],
  outranksNames: false,
  amongEquals: 'the latest commit',
}
