import type { V1LabelSelector } from '@kubernetes/client-node'
import { isMapping } from '../../core/json.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS, type ConfigMap } from '../../kube/kinds.ts'
import type { KubeObject, Reader } from '../../kube/objects.ts'
import { attempt } from '../../parsing/bad-value.ts'
import { parseDocument } from '../../parsing/document.ts'
import { ARGOCD_NAMESPACE, type Application } from './application.ts'
import { INSTANCE } from './instance.ts'
import type { AppProject } from './sync-windows.ts'

interface GlobalProject {
  projectName?: string
  labelSelector?: V1LabelSelector
}

/** Returns the Application's project, and then the global projects from which that inherits. */
export async function readProjects(read: Reader, { spec, status }: Application): Promise<AppProject[]> {
  const namespace = status?.controllerNamespace ?? ARGOCD_NAMESPACE
  const get = (name = 'default'): Promise<AppProject | undefined> => read.get({ ...KINDS.appProject, namespace, name })
  const [own, settings] = await Promise.all([
    get(spec?.project),
    read.get<ConfigMap>({ ...INSTANCE.settings, namespace }).catch(unlessForbidden),
  ])
  if (!own) return []
  const listed = attempt(() => parseDocument(settings?.data?.globalProjects ?? ''))
  const globals: GlobalProject[] = Array.isArray(listed) ? listed.filter(isMapping) : []
  const inherited = globals.filter(({ projectName, labelSelector }) => projectName && selects(labelSelector, own))
  const projects = await Promise.all(inherited.map(({ projectName }) => get(projectName)))
  return [own, ...projects.filter((project) => project !== undefined)]
}

function selects(selector: V1LabelSelector | undefined, { metadata: { labels = {} } }: KubeObject): boolean {
  const hasLabels = Object.entries(selector?.matchLabels ?? {}).every(([key, value]) => labels[key] === value)
  const meetsExpressions = (selector?.matchExpressions ?? []).every(({ key, operator, values }) => {
    const isListed = values?.some((value) => value === labels[key]) === true
    return { In: isListed, NotIn: !isListed, Exists: key in labels, DoesNotExist: !(key in labels) }[operator]
  })
  return hasLabels && meetsExpressions
}
