import type { V1SubjectAccessReview } from '@kubernetes/client-node'
import { getOrInsert } from '../../../core/get-or-insert.ts'
import type { KubeClient } from '../../../kube/client.ts'
import type { BuiltIn } from '../../../kube/objects.ts'
import type { Question, Rule } from '../../../kube/rbac.ts'
import { ARGOCD_NAMESPACE } from '../application.ts'

export const CONTROLLER = {
  kind: 'ServiceAccount',
  name: 'openshift-gitops-argocd-application-controller',
  namespace: ARGOCD_NAMESPACE,
}
export const CONTROLLER_USER = `system:serviceaccount:${CONTROLLER.namespace}:${CONTROLLER.name}`
export const CONTROLLER_GROUPS = [
  'system:authenticated',
  'system:serviceaccounts',
  `system:serviceaccounts:${CONTROLLER.namespace}`,
]

/** What OpenShift GitOps 1.18 to 1.21 lets the controller write in the whole cluster. */
export const DEFAULT_RULES: readonly Rule[] = [
  {
    apiGroups: [
      'operators.coreos.com',
      'operator.openshift.io',
      'config.openshift.io',
      'user.openshift.io',
      'console.openshift.io',
      'machine.openshift.io',
      'machineconfiguration.openshift.io',
      'rbac.authorization.k8s.io',
      'storage.k8s.io',
    ],
    resources: ['*'],
    verbs: ['*'],
  },
  {
    apiGroups: [''],
    resources: ['namespaces', 'configmaps', 'persistentvolumes', 'persistentvolumeclaims'],
    verbs: ['*'],
  },
  { apiGroups: ['compliance.openshift.io'], resources: ['scansettingbindings'], verbs: ['*'] },
]

/** What the controller may do now, by access reviews. Each question is asked once. */
export class Controller {
  readonly #kube: KubeClient
  readonly #answers = new Map<string, Promise<boolean>>()

  constructor(kube: KubeClient) {
    this.#kube = kube
  }

  may(question: Question): Promise<boolean> {
    const key = JSON.stringify(question)
    return getOrInsert(this.#answers, key, () => this.#review(question))
  }

  /** Whether the operator has given the controller its rights, in the cluster and in its own namespace. */
  async hasItsRights(): Promise<boolean> {
    const answers = await Promise.all([
      this.may({ verb: 'list', group: '', resource: 'namespaces' }),
      this.may({ verb: 'patch', group: 'argoproj.io', resource: 'applications', namespace: ARGOCD_NAMESPACE }),
    ])
    return answers.every(Boolean)
  }

  async #review(resourceAttributes: Question): Promise<boolean> {
    const review: BuiltIn<V1SubjectAccessReview> = {
      apiVersion: 'authorization.k8s.io/v1',
      kind: 'SubjectAccessReview',
      metadata: { name: '' },
      spec: { user: CONTROLLER_USER, groups: CONTROLLER_GROUPS, resourceAttributes },
    }
    return (await this.#kube.create(review)).status?.allowed === true
  }
}
