// The identity of a nightly check: a ServiceAccount with the shipped ClusterRole, and nothing else.
import { readFileSync } from 'node:fs'
import { parse } from 'yaml'
import { manifest } from './api/objects.ts'

export const VERIFY_ROLE = parse(readFileSync('gitops/verify/clusterrole.yaml', 'utf8'))

/** Returns the inputs of a `verify` as that account. */
export async function nightlyInputs(cluster) {
  const account = { kind: 'ServiceAccount', namespace: 'default', name: 'nightly' }
  const binding = { roleRef: { kind: 'ClusterRole', name: VERIFY_ROLE.metadata.name }, subjects: [account] }
  await cluster.ensure(structuredClone(VERIFY_ROLE))
  await cluster.ensure(manifest('ServiceAccount', 'default/nightly'))
  await cluster.ensure(manifest('ClusterRoleBinding', 'nightly', binding))
  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: {} }
  const { status } = await cluster.send('POST', 'ServiceAccount', 'default/nightly', { suffix: 'token', body })
  cluster.secrets.push(status.token)
  return { mode: 'verify', kubeconfig: cluster.kubeconfig({ token: status.token }) }
}
