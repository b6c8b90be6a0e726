// The engines' version ranges, as near as the npm package comes to Masterminds/semver 3.4.
import semver from 'semver'

const VERSION = /^v?\d+(\.\d+){0,2}([-+].*)?$/
const EXCLUSION = /!=\s*([^\s,]+)/g

const inNpmSyntax = (range) => range.replace(EXCLUSION, '').replaceAll(',', ' ')
const versionOf = (tag) => (VERSION.test(tag) ? semver.coerce(tag, { includePrerelease: true }) : null)

export const isRange = (revision) => !VERSION.test(revision) && semver.validRange(inNpmSyntax(revision)) !== null

/** Of tags with the same version, the first wins. */
export function highestInRange(tags, range) {
  const options = { includePrerelease: /\d-\w/.test(range) }
  const excluded = [...range.matchAll(EXCLUSION)].map(([, version]) => version)
  const fits = (version) =>
    version &&
    semver.satisfies(version, inNpmSyntax(range), options) &&
    !excluded.some((one) => semver.satisfies(version, one))
  return tags.filter((tag) => fits(versionOf(tag))).sort((a, b) => semver.rcompare(versionOf(a), versionOf(b)))[0]
}
