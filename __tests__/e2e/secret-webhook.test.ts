import { createServer } from 'node:https'
import { json } from 'node:stream/consumers'
import { expect, test } from '@jest/globals'
import { manifest } from '../sandbox/api/objects.ts'
import { useCluster } from '../sandbox/jest.ts'
import { listen } from '../sandbox/network/ports.ts'

const WEBHOOK = 'secrets.policy.example.com'
const cluster = useCluster()

/** Refuses every Secret, and quotes it as policy engines do. */
async function deny(request, response) {
  const { apiVersion, kind, request: review } = await json(request)
  const status = { message: `planted-quote ${JSON.stringify(review.object)}` }
  response.setHeader('content-type', 'application/json')
  response.end(JSON.stringify({ apiVersion, kind, response: { uid: review.uid, allowed: false, status } }))
}

test('a webhook that refuses a Secret is named, without what it says about the Secret', async () => {
  const server = await listen(createServer({ cert: cluster.pki.cert, key: cluster.pki.key }, deny))
  const webhook = {
    name: WEBHOOK,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { url: `https://127.0.0.1:${server.port}`, caBundle: btoa(cluster.ca) },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['secrets'], operations: ['CREATE'] }],
  }
  const configuration = { apiVersion: 'admissionregistration.k8s.io/v1', webhooks: [webhook] }
  await cluster.kubectl(
    ['create', '-f', '-'],
    JSON.stringify(manifest('ValidatingWebhookConfiguration', 'secrets', configuration)),
  )
  const probe = () => cluster.kubectl(['create', 'secret', 'generic', 'probe', '--dry-run=server'])
  await cluster.until(() =>
    probe().then(
      () => false,
      () => true,
    ),
  )

  const run = await cluster.run()
  await cluster.kubectl(['delete', 'validatingwebhookconfiguration', 'secrets']).finally(server.stop)
  expect(run).toFailWith('API_REJECTED')
  expect(run.errors.join()).toContain(`admission webhook "${WEBHOOK}" denied the request`)
  expect(run.log).not.toContain('planted-quote')
})
