import { together } from '../../core/problem.ts'
import { KINDS, type ConfigMap, type Deployment, type Secret } from '../../kube/kinds.ts'
import { isKind, type Condition, type KubeObject, type Query, type Reader, type Ref } from '../../kube/objects.ts'
import { ARGOCD_NAMESPACE } from './application.ts'

const namespace = ARGOCD_NAMESPACE

/** What the operator makes. It writes its defaults only when it creates them, so we wait for these and only patch. */
export const INSTANCE = {
  argoCd: { ...KINDS.argoCd, namespace, name: 'openshift-gitops' },
  secret: { ...KINDS.secret, namespace, name: 'argocd-secret' },
  settings: { ...KINDS.configMap, namespace, name: 'argocd-cm' },
  policy: { ...KINDS.configMap, namespace, name: 'argocd-rbac-cm' },
  server: { ...KINDS.deployment, namespace, name: 'openshift-gitops-server' },
  route: { ...KINDS.route, namespace, name: 'openshift-gitops-server' },
  project: { ...KINDS.appProject, namespace, name: 'default' },
} as const satisfies Record<string, Ref>

/** Never Dex, which cannot start on a hosted cluster and is not needed. */
export function podsOf(...components: ('server' | 'repo-server' | 'application-controller')[]): Query {
  const names = components.map((component) => `${INSTANCE.argoCd.name}-${component}`)
  return { ...KINDS.pod, namespace, labelSelector: `app.kubernetes.io/name in (${names.join()})` }
}

export function isMadeByOperator(object: KubeObject): boolean {
  const { name } = object.metadata
  if (object.metadata.namespace !== namespace) return false
  if (isKind(object, KINDS.configMap)) return /^argocd-(.+-)?cm$/.test(name)
  return [INSTANCE.argoCd, INSTANCE.secret].some((ref) => isKind(object, ref) && name === ref.name)
}

/** The `oc` command that merge-patches the spec of the ArgoCD resource. */
export function argoCdPatchCommand(spec: object): string {
  return `oc patch argocd ${INSTANCE.argoCd.name} -n ${namespace} --type merge -p '${JSON.stringify({ spec })}'`
}

export interface Rbac {
  defaultPolicy?: string
  policy?: string
  scopes?: string
}

interface ComponentSettings {
  enabled?: boolean
  replicas?: number
  autoscale?: { enabled?: boolean }
  /** The address of one that runs elsewhere. */
  remote?: string
}

export interface ArgoCd extends KubeObject {
  spec?: {
    controller?: ComponentSettings & { appSync?: string }
    repo?: ComponentSettings
    redis?: ComponentSettings
    applicationSet?: ComponentSettings
    ha?: { enabled?: boolean }
    sso?: { dex?: { config?: string } }
    extraConfig?: Record<string, string>
    oidcConfig?: string
    rbac?: Rbac
    server?: ComponentSettings & {
      annotations?: Record<string, string>
      host?: string
      route?: { enabled?: boolean }
      ingress?: { enabled?: boolean }
    }
  }
  status?: { applicationController?: string; redis?: string; host?: string; conditions?: Condition[] }
}

interface OpenShiftRoute extends KubeObject {
  spec?: { host?: string }
}

/** The ArgoCD resource, and what the operator makes of it for the server. Any of them may be missing. */
export interface Instance {
  readonly argoCd?: ArgoCd
  readonly secret?: Secret
  readonly settings?: ConfigMap
  readonly policy?: ConfigMap
  readonly server?: Deployment
  readonly route?: OpenShiftRoute
}

/** All but the Secret, which not every run may read. */
export const PARTS = ['argoCd', 'settings', 'policy', 'server', 'route'] as const

/** Reads these parts in one round trip. */
export async function readInstance(read: Reader, parts: readonly (keyof Instance)[] = PARTS): Promise<Instance> {
  const objects = await together(parts.map((part) => read.get(INSTANCE[part])))
  return Object.fromEntries(parts.map((part, index) => [part, objects[index]]))
}
