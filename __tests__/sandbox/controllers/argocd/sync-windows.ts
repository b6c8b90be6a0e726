import { ARGOCD } from '../gitops-defaults.ts'

/** Whether a deny window of the Application's project is open. Only a window that starts every minute is understood. */
export function isDenied(cluster, { metadata, spec }) {
  const windows = cluster.peek('AppProject', `${ARGOCD}/${spec.project}`)?.spec.syncWindows ?? []
  return windows.some(({ kind, schedule, applications = [] }) => {
    if (kind !== 'deny' || schedule !== '* * * * *')
      throw new Error(`The sandbox cannot judge a window ${kind} ${schedule}.`)
    return applications.includes('*') || applications.includes(metadata.name)
  })
}
