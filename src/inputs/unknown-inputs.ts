import { closest, distance } from 'fastest-levenshtein'
import type { Problem } from '../core/problem.ts'
import { INPUT_NAMES, type InputName } from './names.ts'

/** The runner only warns about an unknown input, so `dry_run: true` would be a real apply. */
export function misspeltInputs(names: readonly string[]): Problem[] {
  return names.flatMap((given): Problem[] => {
    const meant = INPUT_NAMES.some((name) => name === given) ? undefined : intendedInput(given)
    if (!meant) return []
    const cause = `there is no such input, but there is ${meant}`
    return [{ code: 'INPUT_UNKNOWN', object: `input ${given}`, cause, fix: `Rename it to ${meant}.` }]
  })
}

export function intendedInput(given: string): InputName | undefined {
  const whole = lettersOf(given)
  const nearest = closest(whole, INPUT_NAMES.map(lettersOf))
  const isTypo = distance(whole, nearest) <= (whole.length > 9 ? 2 : 1)
  return (
    INPUT_NAMES.find((name) => looseFormOf(name) === looseFormOf(given)) ??
    INPUT_NAMES.find((name) => isTypo && lettersOf(name) === nearest)
  )
}

function lettersOf(name: string): string {
  return name.replace(/[^a-z\d]/g, '')
}

/** Reduces a name so that its prefix, the order of its letters and `file` for `path` make no difference. */
function looseFormOf(name: string): string {
  const letters = lettersOf(name).replace(/^(gitops|git|argocd|azure)/, '')
  return Array.from(letters.replace(/file$/, 'path')).sort().join('')
}
