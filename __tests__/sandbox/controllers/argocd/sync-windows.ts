import { parse } from 'yaml'
import { hasLabels } from '../../api/objects.ts'
import { ARGOCD } from '../gitops-defaults.ts'

/**
 * Whether the windows of the Application's project, and of its global projects, bar a sync. A window that starts every
 * minute is open, and any other is taken as closed.
 */
export function isDenied(cluster, { metadata, spec }) {
  const projectOf = (name) => cluster.peek('AppProject', `${ARGOCD}/${name}`)
  const own = projectOf(spec.project)
  const globals = parse(cluster.peek('ConfigMap', `${ARGOCD}/argocd-cm`)?.data.globalProjects ?? '[]')
    .filter(({ labelSelector }) => own && hasLabels(own, labelSelector.matchLabels))
    .map(({ projectName }) => projectOf(projectName))
  const windows = [own, ...globals]
    .flatMap((project) => project?.spec.syncWindows ?? [])
    .filter(({ applications = [] }) => applications.includes('*') || applications.includes(metadata.name))
  const [denies, allows] = ['deny', 'allow'].map((kind) => windows.filter((window) => window.kind === kind))
  const isOpen = ({ schedule }) => schedule === '* * * * *'
  return denies.some(isOpen) || (allows.length > 0 && !allows.some(isOpen))
}
