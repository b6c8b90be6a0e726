import type { RangeRules } from '../../git/range-rules.ts'

/** Argo CD's way from a version range to one tag. */
export const ARGO_CD_RANGES: RangeRules = {
  dialects: [
    // Argo CD 3.1 skips a tag with a padded number, such as 2026.01.5.
    { preReleasesNeed: 'every term', skippedTags: /^v?(\d+\.){0,2}0\d/ },
    { preReleasesNeed: 'one term' },
  ],
  outranksNames: true,
  amongEquals: 'any',
}
