import { parseOutputs } from '../inputs/cluster-outputs.ts'
import { mayHoldCredential } from '../inputs/repo-url.ts'
import { INPUT_SYNTAX, isPlainInput } from '../inputs/syntax.ts'
import { attempt, BadValue } from '../parsing/bad-value.ts'
import { hasPassword } from '../parsing/credentials.ts'
import { withPlainLineEnds } from '../parsing/text.ts'

/** What the action would refuse about this value of an input. Paths are left to the cluster's job, which has the files. */
export function inputFault(input: string, value: string): BadValue | undefined {
  const text = withPlainLineEnds(value)
  if (!text.trim()) return undefined
  const parsed = attempt(() => {
    refuseCredential(input, text)
    if (input === 'cluster-outputs') parseOutputs(text)
    else if (isPlainInput(input)) INPUT_SYNTAX[input](text.trim())
  })
  return parsed instanceof BadValue ? parsed : undefined
}

/** The runner prints a step's inputs, and masks only what it has been given as a secret. */
function refuseCredential(input: string, value: string): void {
  if (input === 'gitops-repo' && mayHoldCredential(value)) {
    throw new BadValue(
      'it holds a user name, a query or a credential',
      'Give only the URL, and the token as the secret gitops-repo-token. Replace a token that was written here.',
    )
  }
  if (input === 'api-proxy-url' && hasPassword(value)) {
    throw new BadValue(
      'it holds a password',
      'Name a secret for api-proxy-url under `secrets`, and replace the password.',
    )
  }
}
