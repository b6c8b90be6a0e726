import { BadValue } from './bad-value.ts'

export const MAX_DEPTH = 64

export function checkDepth(value: unknown, depth = 0): void {
  if (typeof value !== 'object' || value === null) return
  if (depth >= MAX_DEPTH) throw tooDeep()
  for (const inner of Object.values(value)) checkDepth(inner, depth + 1)
}

export function tooDeep(): BadValue {
  return new BadValue(`it is nested deeper than the limit of ${MAX_DEPTH} levels`)
}
