import type { RangeRules } from '../../git/range-rules.ts'

/** Flux's way from a version range to one tag. */
export const FLUX_RANGES: RangeRules = {
  // Flux skips a tag with fewer than three parts, such as v1.2.
  dialects: [{ preReleasesNeed: 'one term', skippedTags: /^[^.]*(\.[^.]*)?$/ }],
  outranksNames: false,
  amongEquals: 'the latest commit',
}
