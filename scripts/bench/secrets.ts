// What masking costs: plans of many TLS Secrets beside as many ConfigMaps, and of one Secret with a long run of spaces.
import { randomBytes } from 'node:crypto'
import { manifest } from '../../__tests__/sandbox/api/objects.ts'
import { onCluster, row, seconds, succeeding, table, USAGE_ENV, usageOf } from './measure.ts'

function pem(label, bytes) {
  const lines = randomBytes(bytes)
    .toString('base64')
    .match(/.{1,64}/g)
  return [`-----BEGIN ${label}-----`, ...lines, `-----END ${label}-----`, ''].join('\n')
}

const many = (count, kind, fields) =>
  Array.from({ length: count }, (_, index) =>
    manifest(kind, `default/site-${index}`, { apiVersion: 'v1', ...fields() }),
  )
const tlsSecrets = (count) =>
  many(count, 'Secret', () => ({
    type: 'kubernetes.io/tls',
    stringData: { 'tls.crt': pem('CERTIFICATE', 1200), 'tls.key': pem('PRIVATE KEY', 1200) },
  }))

const OVERLAYS = {
  '200 ConfigMaps of that size': () => many(200, 'ConfigMap', () => ({ data: { 'ca.crt': pem('CERTIFICATE', 2400) } })),
  '200 TLS Secrets': () => tlsSecrets(200),
  '400 TLS Secrets': () => tlsSecrets(400),
  'A Secret with 120,000 spaces': () => many(1, 'Secret', () => ({ stringData: { text: `a${' '.repeat(120_000)}b` } })),
}

export function secrets() {
  table('A plan of', "The action's CPU time", 'Peak memory')
  return onCluster({}, async (cluster) => {
    for (const [name, make] of Object.entries(OVERLAYS)) {
      const files = {
        'overlays/public/kustomization.yaml': 'resources: [objects.yaml]',
        'overlays/public/objects.yaml': make()
          .map((object) => JSON.stringify(object))
          .join('\n---\n'),
      }
      const inputs = { mode: 'plan', 'overlays-path': 'overlays' }
      const { cpuMs, mebibytes } = usageOf(
        await succeeding(cluster.run({ inputs, files, tools: ['kustomize'], env: USAGE_ENV })),
      )
      row(name, seconds(cpuMs), `${Math.round(mebibytes)} MiB`)
    }
  })
}
