import type { OperatorSettings } from '../core/settings.ts'
import type { InputReader } from './reader.ts'

export function readOperators(inputs: InputReader): OperatorSettings {
  const channels = inputs.read('operator-channels')
  const skipped = inputs.read('skip-operators')
  if (skipped?.some((name) => channels && Object.hasOwn(channels, name))) {
    inputs.refuse('skip-operators', 'it names a package that operator-channels names too', 'Name it in only one.')
  }
  return { channels, skipped }
}
