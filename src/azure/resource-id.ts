// What an Azure resource ID says by itself.

export function isClassic(clusterId: string): boolean {
  return /\/openShiftClusters\/[^/]+$/i.test(clusterId)
}

export function subscriptionOf(resourceId: string): string {
  return resourceId.split('/', 3).join('/')
}

export function resourceNameOf(resourceId: string): string {
  return resourceId.slice(resourceId.lastIndexOf('/') + 1)
}
