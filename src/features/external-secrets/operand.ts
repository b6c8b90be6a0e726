import type { Problem } from '../../core/problem.ts'
import { ready, suspect } from '../../core/verdict.ts'
import { KINDS, type Deployment } from '../../kube/kinds.ts'
import { describe, type Reader, type Ref } from '../../kube/objects.ts'
import { podsOfWorkload, podTrouble } from '../../kube/pods.ts'
import type { Run } from '../../run/run.ts'
import { OPERAND_NAMESPACE } from './wiring.ts'

const WEBHOOK: Ref = { ...KINDS.deployment, namespace: OPERAND_NAMESPACE, name: 'external-secrets-webhook' }
/** The operator's image, the operand's image and the webhook's certificate come one after another. */
const WEBHOOK_GRACE_MS = 600_000

/** The webhook refuses every write of a store or an ExternalSecret, dry runs too, until its pod serves. */
export function awaitWebhook({ waits }: Run): Promise<boolean> {
  return waits.until(describe(WEBHOOK), async (read) => {
    const webhook = await read.get<Deployment>(WEBHOOK)
    if (webhook?.status?.availableReplicas) return ready
    const problem: Problem = {
      code: 'EXTERNAL_SECRETS_WIRING_FAILED',
      object: describe(WEBHOOK),
      cause: webhook ? 'it has no available pod' : 'the operator has not created it yet',
      fix: 'Mend what this reports, and run again: oc describe externalsecretsconfig cluster',
    }
    return podTrouble(webhook ? await read.list(podsOfWorkload(webhook)) : []) ?? suspect(problem, WEBHOOK_GRACE_MS)
  })
}

export async function isWebhookDown(read: Reader): Promise<boolean> {
  const webhook = await read.get<Deployment>(WEBHOOK)
  return webhook !== undefined && !webhook.status?.availableReplicas
}
