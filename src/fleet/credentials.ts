import { mayHoldCredential } from '../inputs/repo-url.ts'

/** Finds a credential in an input that goes into the job matrix, which is a job output and is not masked. */
export function credentialIn(input: string, value: string): { fault: string; fix: string } | undefined {
  if (input === 'gitops-repo' && mayHoldCredential(value)) {
    return {
      fault: 'holds a user name, a query or a credential',
      fix: 'Give only the URL, and the token as the secret gitops-repo-token. Replace a token that was written here.',
    }
  }
  // This is no job for `URL`, which refuses a password that holds a slash.
  const userInfo = value.slice(0, value.lastIndexOf('@') + 1).replace(/^\s*\w+:\/\//, '')
  // A user name alone is a token if it is long.
  if (input !== 'api-proxy-url' || !/:[^@]|^.{21}/.test(userInfo)) return undefined
  return {
    fault: 'holds a password',
    fix: 'Name a secret for api-proxy-url under `secrets`, and replace the password.',
  }
}
