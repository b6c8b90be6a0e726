// The identity of a nightly check, made by the manual's own commands: a ServiceAccount with the shipped ClusterRole.
import { readFileSync } from 'node:fs'

export const NIGHTLY_USER = 'system:serviceaccount:nightly-check:verify'

const tokens = new WeakMap()

/** Returns the inputs of a `verify` as that account. */
export async function nightlyInputs(cluster) {
  if (!tokens.has(cluster)) tokens.set(cluster, await createAccount(cluster))
  return { mode: 'verify', kubeconfig: cluster.kubeconfig({ token: tokens.get(cluster) }) }
}

/** The last command prints the token. */
async function createAccount(cluster) {
  const [, commands] = /## A nightly check.*?```sh\n(.*?)\n```/s.exec(readFileSync('docs/recipes.md', 'utf8'))
  let printed = ''
  for (const command of commands.split('\n')) printed = await cluster.kubectl(command.split(' ').slice(1))
  cluster.secrets.push(printed.trim())
  return printed.trim()
}
