import type { GitSource } from '../../../core/result.ts'
import type { Secret } from '../../../kube/kinds.ts'
import { describe, refOf } from '../../../kube/objects.ts'
import type { Run } from '../../../run/run.ts'
import { secretsOfType } from '../secrets.ts'
import { bridgeDrift, bridgePatch, bridgeSecret, isLocalCluster } from './secret.ts'

/** Publishes the cluster's metadata on Argo CD's Secret for this cluster, where ApplicationSets read it. */
export async function publishBridge(run: Run, source: GitSource): Promise<void> {
  const { settings, kube, writer, changes, policy } = run
  if (!settings.argocd.bridge) return
  if (!policy.readsSecrets) {
    changes.leaveOut("the GitOps Bridge's labels and annotations")
    return
  }

  // A second Secret for one server would make a cluster generator list the cluster twice.
  const clusters = await kube.list<Secret>(secretsOfType('cluster'))
  const secret = clusters.find(isLocalCluster) ?? (await createSecret(run, source))
  if (!secret) return
  changes.explain(describe(secret), bridgeDrift(secret, settings, source))
  await writer.edit<Secret>(refOf(secret), (live) => bridgePatch(live, settings, source))
}

/** Gives the Secret instead if another run has made it meanwhile. */
async function createSecret({ settings, kube, writer, changes }: Run, source: GitSource): Promise<Secret | undefined> {
  const wanted = bridgeSecret(settings, source)
  for (;;) {
    const namesake = await kube.get<Secret>(refOf(wanted))
    if (!namesake) break
    if (isLocalCluster(namesake)) return namesake
    wanted.metadata.name += '-local'
  }
  changes.explain(describe(wanted), "the GitOps Bridge's cluster Secret is missing")
  await writer.ensure(undefined, wanted, { force: true })
  return undefined
}
