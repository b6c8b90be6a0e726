// Both engines read ranges with Masterminds/semver. The npm package has other operators and another rule for
// pre-releases, so it only orders their labels here.
import compareVersions from 'semver/functions/compare.js'

/** How one release of an engine matches tags with a range. */
export interface RangeDialect {
  /** Tags that the engine skips, although they can be read as versions. */
  readonly skippedTags?: RegExp
  /** Which terms must name a pre-release, as `>=1.0.0-0` does, before a pre-release can match. */
  readonly preReleasesNeed: 'one term' | 'every term'
}

interface Version {
  /** Major, minor and patch. One that is not written is 0. */
  readonly numbers: readonly number[]
  readonly preRelease?: string
}

/** One comparison, such as `>=1.2`. */
interface Term extends Version {
  readonly operator: string
  /** How many numbers are written before the first wildcard. */
  readonly precision: number
}

const LABEL = String.raw`[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*`
const SUFFIXES = String.raw`(?:-(${LABEL}))?(?:\+${LABEL})?`
const VERSION = new RegExp(String.raw`^v?(\d+(?:\.\d+){0,2})${SUFFIXES}$`)
const TERM = new RegExp(String.raw`^(!=|[<>]=?|=[<>]?|~>?|\^|)v?((?:\d+|[xX*])(?:\.(?:\d+|[xX*])){0,2})${SUFFIXES}$`)
const PADDED_NUMBER = /(^|\.)0\d+(\.|$)/

/** Whether a revision can be read as a range. A bare version, such as `v1.2`, names one tag and is none. */
export function isRange(revision: string): boolean {
  return parseRange(revision) !== undefined
}

/** The tags with the highest version in a range. There are several if they differ only as `1.4.0+a` and `v1.4.0` do. */
export function highestTags(range: string, tags: readonly string[], dialect: RangeDialect): string[] {
  const alternatives = parseRange(range) ?? []
  const matches = tags.flatMap((tag) => {
    const version = dialect.skippedTags?.test(tag) ? undefined : parseVersion(tag)
    return version && alternatives.some((terms) => meetsAll(version, terms, dialect)) ? [{ tag, version }] : []
  })
  const [highest] = matches.toSorted((a, b) => compare(b.version, a.version))
  return matches.filter(({ version }) => highest && compare(version, highest.version) === 0).map(({ tag }) => tag)
}

function parseVersion(text: string): Version | undefined {
  const [, numbers, preRelease] = VERSION.exec(text) ?? []
  return numbers ? versionOf(numbers.split('.'), preRelease) : undefined
}

function versionOf(numbers: readonly string[], preRelease: string | undefined): Version | undefined {
  if (preRelease && PADDED_NUMBER.test(preRelease)) return undefined
  return { numbers: [0, 1, 2].map((index) => Number(numbers[index] ?? 0)), preRelease }
}

/** A version is in the range if it meets all terms of one alternative. */
function parseRange(text: string): Term[][] | undefined {
  if (VERSION.test(text)) return undefined
  const alternatives = text.split('||').map((alternative) =>
    alternative
      .replace(/([^ ,]+) +- +([^ ,]+)/g, '>=$1 <=$2')
      .replace(/^ +| +$|(?<=[=<>~^]) +/g, '')
      .split(/ *, *| +/)
      .map(parseTerm),
  )
  return alternatives.every((terms) => terms.every((term) => term !== undefined)) ? alternatives : undefined
}

function parseTerm(text: string): Term | undefined {
  const [, operator = '', numbers, preRelease] = TERM.exec(text) ?? []
  if (!numbers) return undefined
  const written = numbers.replace(/[x*].*/i, '').match(/\d+/g) ?? []
  const version = versionOf(written, preRelease)
  return version && { ...version, operator, precision: written.length }
}

function meetsAll(version: Version, terms: readonly Term[], { preReleasesNeed }: RangeDialect): boolean {
  // Where every term decides for itself, the exclusion of one exact version lets pre-releases pass.
  const letsPass = (term: Term): boolean => Boolean(term.preRelease) || (term.operator === '!=' && term.precision === 3)
  const takesPreReleases =
    preReleasesNeed === 'one term' ? terms.some(({ preRelease }) => preRelease) : terms.every(letsPass)
  return (takesPreReleases || !version.preRelease) && terms.every((term) => meets(version, term))
}

function meets(version: Version, term: Term): boolean {
  const { operator, precision } = term
  const order = compare(version, term)
  const orderOfFirst = (count: number): number => compareNumbers(version, term, count)
  const isPartial = precision === 1 || precision === 2
  switch (operator) {
    case '<':
      return order < 0
    case '>=':
    case '=>':
      return order >= 0
    case '>':
      return (isPartial ? orderOfFirst(precision) : order) > 0
    case '<=':
    case '=<':
      return (precision === 3 ? order : orderOfFirst(precision || 2)) <= 0
    case '!=':
      if (!isPartial) return order !== 0
      return orderOfFirst(precision) !== 0 || (precision === 2 && version.preRelease !== term.preRelease)
    case '^':
      return order >= 0 && orderOfFirst(fixedByCaret(term)) === 0
    case '~':
    case '~>':
      return order >= 0 && orderOfFirst(fixedByTilde(term)) === 0
    default:
      return precision === 3 ? order === 0 : order >= 0 && orderOfFirst(precision) === 0
  }
}

/** A caret fixes the numbers up to the first that is not 0, or else all that are written. */
function fixedByCaret({ numbers, precision }: Term): number {
  return numbers.findIndex((number) => number > 0) + 1 || precision || 3
}

/** A tilde fixes the major and minor numbers that are written, except that `~0.0.0` means any version. */
function fixedByTilde({ numbers, precision }: Term): number {
  return precision === 3 && numbers.every((number) => number === 0) ? 0 : Math.min(precision, 2)
}

function compare(a: Version, b: Version): number {
  const labelOf = ({ preRelease }: Version): string => (preRelease ? `0.0.0-${preRelease}` : '0.0.0')
  return compareNumbers(a, b, 3) || compareVersions(labelOf(a), labelOf(b))
}

function compareNumbers(a: Version, b: Version, count: number): number {
  const differences = a.numbers.slice(0, count).map((number, index) => number - (b.numbers[index] ?? 0))
  return differences.find((difference) => difference !== 0) ?? 0
}
