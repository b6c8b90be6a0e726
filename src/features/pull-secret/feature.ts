import { together } from '../../core/problem.ts'
import { KINDS, type DaemonSet } from '../../kube/kinds.ts'
import { describe } from '../../kube/objects.ts'
import { rotated } from '../../run/drift.ts'
import { rightsTo, WRITE, type Feature } from '../../run/feature.ts'
import { managerOfPullSecret, type ExternalSecret } from '../external-secrets/wiring.ts'
import { GLOBAL_NAMESPACE } from '../operators/olm/catalog.ts'
import { checkNodes, choosePullSecret, type PullSecretChoice } from './choice.ts'
import { PULL_SECRET, pullSecretManifest, readMergeState, SYNCER, type MergeState } from './merge.ts'
import { awaitNodes, checkForStuckCatalogs, type RolloutState } from './rollout.ts'
import { awaitSyncer } from './unread.ts'

export interface PullSecretPlan extends RolloutState {
  readonly choice: PullSecretChoice
  /** Whether External Secrets is to refresh the pull secret from Key Vault. */
  readonly isRefreshed: boolean
  /** The ExternalSecret that writes the pull secret now, if there is one. */
  readonly manager?: ExternalSecret
}

const { namespace } = PULL_SECRET

/** Writes the Red Hat pull secret, and waits until the nodes have it. */
export const pullSecret: Feature<PullSecretPlan> = {
  rights: () => [
    ...rightsTo(WRITE, [KINDS.secret], namespace),
    ...rightsTo(['get'], [KINDS.daemonSet], namespace),
    ...rightsTo(['list'], [KINDS.externalSecret], namespace),
    ...rightsTo(['delete'], [KINDS.pod], GLOBAL_NAMESPACE),
  ],
  preview: ({ settings }) => ({
    objects: settings.pullSecret || settings.cluster.keyVaultUri ? [pullSecretManifest('')] : [],
  }),
  diagnostics: () => ({ queries: [{ ...KINDS.daemonSet, namespace }], namespaces: ['kube-system'] }),

  async decide(preflight) {
    const { kube, cluster, policy } = preflight
    const [found, externalSecrets, mayHaveStuckCatalogs] = await together([
      policy.readsSecrets
        ? readMergeState(kube)
        : kube.get<DaemonSet>(SYNCER).then((syncer): MergeState => ({ syncer })),
      kube.list<ExternalSecret>({ ...KINDS.externalSecret, namespace }),
      policy.readsSecrets && checkForStuckCatalogs(kube),
    ])
    const manager = managerOfPullSecret(externalSecrets)
    const [decision] = await together([
      choosePullSecret(preflight, found, manager),
      // Whether the nodes need ours depends on the cluster's own pull secret.
      policy.readsSecrets && Promise.try(checkNodes, found, cluster.nodes),
    ])
    return { ...decision, found, manager, nodes: cluster.nodes, mayHaveStuckCatalogs }
  },

  async apply(run, plan) {
    const { choice, found, manager, nodes } = plan
    const { log, writer, changes } = run
    if (choice.from === 'unread') return awaitSyncer(run, found, nodes, choice.isExpected)
    if ('json' in choice) {
      if (found.additional) changes.explain(describe(PULL_SECRET), rotated('the pull secret'))
      // A Secret's type cannot be changed, and the merge does not look at it.
      const secret = pullSecretManifest(choice.json, found.additional?.type)
      // External Secrets watches only the Secrets that have this label, so it would not notice a restored one.
      if (manager) secret.metadata.labels = { 'reconcile.external-secrets.io/managed': 'true' }
      await writer.ensure(found.additional, secret, { force: true })
    }
    if (choice.from === 'cluster') changes.record({ object: describe(PULL_SECRET), action: 'unchanged' })
    if (choice.from === 'nowhere') log.info('This cluster needs no pull secret from us.')
    else if (choice.from === 'External Secrets')
      log.info(`The cluster ignores ${describe(PULL_SECRET)}, so External Secrets is to replace it.`)
    else await awaitNodes(run, plan, 'json' in choice)
  },
}
