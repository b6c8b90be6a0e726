import { isDeepStrictEqual } from 'node:util'
import { Failure, together } from '../../core/problem.ts'
import type { GitSource } from '../../core/result.ts'
import { KINDS, type ConfigMap } from '../../kube/kinds.ts'
import { describe } from '../../kube/objects.ts'
import { rightsTo, WRITE, type Feature } from '../../run/feature.ts'
import { awaitOperands } from '../operators/operands.ts'
import { pullSecret } from '../pull-secret/feature.ts'
import { chooseSource } from '../source/choice.ts'
import { source } from '../source/feature.ts'
import { sourceToRecord } from '../source/record.ts'
import { firstMetadata, knownMetadata, metadataConfigMap, metadataOf, withRefresh, type Metadata } from './metadata.ts'

interface MetadataPlan {
  readonly live?: ConfigMap
  readonly wanted: Metadata
  readonly recorded?: GitSource
}

/**
 * Publishes the cluster's IDs in a ConfigMap, so that manifests can use them and git need not hold them. The ConfigMap
 * outlives the root, so it records the source too.
 */
export const metadata: Feature<MetadataPlan> = {
  rights: ({ engine }) => rightsTo(WRITE, [KINDS.configMap], engine.namespace),
  preview: ({ settings, engine, overlay }) => ({
    objects: [metadataConfigMap(engine.namespace, firstMetadata(settings), chooseSource(settings, overlay).source)],
  }),

  async decide(preflight) {
    const known = knownMetadata(preflight)
    const [{ isRefreshed }, target] = await together([
      preflight.decisionOf(pullSecret),
      preflight.decisionOf(source),
      Promise.try(checkIdentity, known),
    ])
    return {
      live: preflight.cluster.metadata,
      wanted: withRefresh(known, isRefreshed),
      recorded: sourceToRecord(preflight, target.source),
    }
  },

  async apply(run, { live, wanted, recorded }) {
    const { settings, engine, log, changes, writer } = run
    if (live && engine.isTracked(live)) {
      if (!isDeepStrictEqual(withRefresh(metadataOf(settings.cluster, live), !wanted.pullSecretRefresh), wanted))
        log.warning(`${describe(live)} is owned by git, so its values are used in place of the inputs.`)
      changes.record({ object: describe(live), action: 'skipped', note: 'owned by git' })
      return
    }
    if (!live) await awaitOperands(run, [{ ...KINDS.namespace, name: engine.namespace }])
    await writer.ensure(live, metadataConfigMap(engine.namespace, wanted, recorded), { force: true })
  },
}

function checkIdentity({ esoClientId, azureTenantId, keyVaultUri }: Metadata): void {
  if (!esoClientId || (azureTenantId && keyVaultUri)) return
  const missing = [...(azureTenantId ? [] : ['tenant-id']), ...(keyVaultUri ? [] : ['key-vault-name'])].join(' and ')
  throw new Failure({
    code: 'INPUT_INVALID',
    object: 'input eso-client-id',
    cause: `External Secrets cannot use this identity without ${missing}`,
    fix: `Give ${missing}, as an input or in the cluster outputs.`,
  })
}
