import type { Result } from '../core/result.ts'

/** The step's outputs, without the paths of files. What is not known is left out. */
export function outputsOf(result: Result): Record<string, string> {
  const outputs = {
    status: result.status,
    'error-code': result.problems[0]?.code,
    changed: String(result.changed),
    'cluster-name': result.cluster.name,
    'api-url': result.cluster.apiUrl,
    overlay: result.overlay,
    'console-url': result.consoleUrl,
    'console-status': result.consoleStatus,
    'argocd-url': result.argocdUrl,
    'sso-status': result.ssoStatus,
    'sync-status': result.sync?.status,
    'health-status': result.sync?.health,
    'synced-revision': result.sync?.revision,
    operators: JSON.stringify(result.operators),
  }
  return Object.fromEntries(Object.entries(outputs).flatMap(([name, value]) => (value ? [[name, value]] : [])))
}
