import { listOf, type Problem } from '../../core/problem.ts'
import { shellWord } from '../../core/shell.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, type Ref } from '../../kube/objects.ts'
import { RED_HAT_REGISTRY } from '../pull-secret/validation.ts'

export const CLUSTER_PULL_SECRET: Ref = { ...KINDS.secret, namespace: 'openshift-config', name: 'pull-secret' }

/** The merge keeps Azure's entry, and leaves out the one that turns on telemetry. */
export function noRedHatCredential(): Problem {
  const secret = 'pull-secret -n openshift-config'
  const merge = `{auths: ((.[1].auths | del(."cloud.openshift.com")) + .[0].auths)}`
  return {
    code: 'PULL_SECRET_MISSING',
    object: describe(CLUSTER_PULL_SECRET),
    cause: `it has no credential for ${RED_HAT_REGISTRY}, and a classic ARO cluster pulls with no other Secret`,
    fix: [
      "Merge Red Hat's pull-secret.json into it, which may restart the nodes. Then run again:",
      `oc get secret ${secret} -o go-template='{{index .data ".dockerconfigjson" | base64decode}}' > current.json`,
      `jq -s '${merge}' current.json pull-secret.json > merged.json`,
      `oc create secret generic ${secret} --type kubernetes.io/dockerconfigjson --from-file .dockerconfigjson=merged.json --dry-run=client -o yaml | oc replace -f -`,
      'rm current.json merged.json',
    ].join('\n'),
  }
}

/** `index` is a catalog's place in the OperatorHub's list of sources. */
export function catalogsDisabled(catalogs: readonly { name: string; index: number }[]): Problem {
  const patch = catalogs.map(({ index }) => ({ op: 'replace', path: `/spec/sources/${index}/disabled`, value: false }))
  return {
    code: 'CATALOG_UNAVAILABLE',
    object: 'OperatorHub cluster',
    cause: `it disables ${listOf(catalogs.map(({ name }) => name))}, as on a classic ARO cluster that was created without a pull secret`,
    fix: `Enable what the operators come from, then run again:\noc patch operatorhub cluster --type json -p ${shellWord(JSON.stringify(patch))}`,
  }
}
