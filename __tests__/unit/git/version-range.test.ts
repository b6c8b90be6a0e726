// The expected tags are those that Masterminds/semver picks: 3.3.1 for Argo CD 3.1, and 3.4.0 for the rest.
import { describe, expect, test } from '@jest/globals'
import { ARGO_CD_RANGES } from '../../../src/engines/argocd/ranges.ts'
import { FLUX_RANGES } from '../../../src/engines/flux/ranges.ts'
import { highestTags, isRange } from '../../../src/git/version-range.ts'

const [OLD_ARGO_CD, ARGO_CD] = ARGO_CD_RANGES.dialects
const [FLUX] = FLUX_RANGES.dialects
const TAGS = 'v0.0.3 v0.0.4 v0.2.1 v0.3.0 v1.2.0 v1.2.10 v1.2.9 1.3.0 v2.0.0 v2.1.0-rc.9 v2.1.0-rc.10 stable'.split(' ')

describe('a version range', () => {
  test.each([
    ['*', 'v2.0.0'],
    ['1.x', '1.3.0'],
    ['v1.2.*', 'v1.2.10'],
    ['=1.2', 'v1.2.10'],
    ['=1.2.9', 'v1.2.9'],
    ['~1.2', 'v1.2.10'],
    ['~> 1', '1.3.0'],
    ['~0.0.0', 'v2.0.0'],
    ['^1.2.9', '1.3.0'],
    ['^0.2', 'v0.2.1'],
    ['^0.0.3', 'v0.0.3'],
    ['<=1.2', 'v1.2.10'],
    ['<1.2', 'v0.3.0'],
    ['>1.2 <2', '1.3.0'],
    ['=> 1.0 , < 1.3 , != 1.2.10', 'v1.2.9'],
    ['!=2.x', '1.3.0'],
    ['0.1 - 1.2', 'v1.2.10'],
    ['0.2.x || 0.0.x', 'v0.2.1'],
    ['>=1.0.0-0', 'v2.1.0-rc.10'],
    ['>2', undefined],
  ])('%s leads to %s under each engine', (range, tag) => {
    expect(isRange(range)).toBe(true)
    for (const dialect of [OLD_ARGO_CD, ARGO_CD, FLUX])
      expect(highestTags(range, TAGS, dialect)).toEqual(tag ? [tag] : [])
  })

  test.each([
    ['>=1.0.0-0 <3.0.0', ['v1.0.0', 'v2.0.0-rc.1'], 'v1.0.0', 'v2.0.0-rc.1', 'v2.0.0-rc.1'],
    ['1.*', ['v1.2.0', 'v1.3'], 'v1.3', 'v1.3', 'v1.2.0'],
    ['2026.*', ['2026.1.1', '2026.02.1'], '2026.1.1', '2026.02.1', '2026.02.1'],
  ])('%s among %j is %s to Argo CD 3.1, %s to a later one and %s to Flux', (range, tags, ...expected) => {
    expect([OLD_ARGO_CD, ARGO_CD, FLUX].flatMap((dialect) => highestTags(range, tags, dialect))).toEqual(expected)
  })

  test('leads to all tags of the highest version', () => {
    expect(highestTags('1.x', ['1.4.0+a', 'v1.3.0', 'v1.4.0'], FLUX)).toEqual(['1.4.0+a', 'v1.4.0'])
  })

  test.each(['main', 'v1', '1.2.3-rc.1', 'release-1.x', '1.x-lts/a', '>=', '1.x ||', '1.x,', '>=1<2', ''])(
    'is not %j',
    (text) => {
      expect(isRange(text)).toBe(false)
    },
  )
})
