import { together, type Problem } from '../../core/problem.ts'
import type { GitSource } from '../../core/result.ts'
import type { Settings } from '../../core/settings.ts'
import { ready, suspect } from '../../core/verdict.ts'
import type { OperatorChoices } from '../../features/operator-choices/choices.ts'
import { ownPatches, withPatches } from '../../features/operator-choices/patches.ts'
import { previewChoices } from '../../features/operator-choices/preview.ts'
import { awaitOverlayKinds } from '../../features/overlay/apply.ts'
import { chooseSource } from '../../features/source/choice.ts'
import { merged } from '../../kube/comparison.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, type Manifest } from '../../kube/objects.ts'
import { rightsTo, WRITE, type Feature } from '../../run/feature.ts'
import type { Run } from '../../run/run.ts'
import { awaitSync, decideHandOver, type HandOver } from '../hand-over.ts'
import {
  ARGOCD_NAMESPACE,
  readRootTemplate,
  ROOT_APPLICATION,
  rootApplication,
  type Application,
} from './application.ts'
import { publishBridge } from './bridge/publish.ts'
import { bridgeSecret } from './bridge/secret.ts'
import { componentVerdict, readInstallation } from './components.ts'
import { INSTANCE } from './instance.ts'
import { grantRepositoryAccess } from './repository/access.ts'
import { repositorySecret } from './repository/secret.ts'
import { awaitApplication } from './sync.ts'

const OPERAND_GRACE_MS = 600_000

/** Release 1.0 ignored the annotations of every ServiceAccount. */
const RELEASED_ROOT = {
  spec: {
    ignoreDifferences: [
      { kind: 'ServiceAccount', jsonPointers: ['/imagePullSecrets', '/secrets', '/metadata/annotations'] },
    ],
  },
}

/** Gives Argo CD access to the repository, writes the root Application, and awaits its sync. */
export const argoCdRoot: Feature<HandOver> = {
  rights: () => [
    ...rightsTo(WRITE, [KINDS.application], ARGOCD_NAMESPACE),
    ...rightsTo([...WRITE, 'list'], [KINDS.secret], ARGOCD_NAMESPACE),
    ...rightsTo(['get'], [KINDS.appProject, KINDS.argoCd, KINDS.deployment], ARGOCD_NAMESPACE),
  ],
  diagnostics: () => ({
    queries: [KINDS.application, KINDS.applicationSet, KINDS.statefulSet].map((kind) => ({
      ...kind,
      namespace: ARGOCD_NAMESPACE,
    })),
  }),
  decide: decideHandOver,
  awaitHealthy: (run, handOver) => awaitSync(run, handOver, awaitApplication),

  preview(desired) {
    const { settings, overlay } = desired
    const { source } = chooseSource(settings, overlay)
    const { credential } = settings.git
    const objects = [
      ...(credential ? [repositorySecret(source.repo, credential)] : []),
      ...(settings.argocd.bridge ? [bridgeSecret(settings, source)] : []),
      wantedRoot(settings, source, previewChoices(desired)),
    ]
    return { objects }
  },

  async apply(run, { target, choices }) {
    const { source } = target
    await awaitOverlayKinds(run)
    const [live] = await together([
      run.kube.get<Application>(ROOT_APPLICATION),
      grantRepositoryAccess(run, target),
      publishBridge(run, source),
      awaitDefaultProject(run),
    ])
    const wanted = wantedRoot(run.settings, source, choices, live)
    await run.writer.ensure(live, wanted, { force: true, released: [merged(wanted, RELEASED_ROOT)] })
    if (run.policy.writes && hasStalePatches(live, choices)) await removePatches(run, choices)
  },
}

function hasStalePatches(live: Application | undefined, { patches }: OperatorChoices): boolean {
  return patches.length === 0 && ownPatches(live?.spec?.source?.kustomize?.patches).length > 0
}

/** An apply without the list removes it only if nobody else has ever edited it. */
async function removePatches({ writer }: Run, choices: OperatorChoices): Promise<void> {
  await writer.edit<Application>(ROOT_APPLICATION, (live) => {
    if (!hasStalePatches(live, choices)) return undefined
    const { patches, ...options } = live.spec?.source?.kustomize ?? {}
    const rest = withPatches(patches, []) ?? null
    // Even an empty `kustomize` has Argo CD take any folder for a kustomization.
    return { spec: { source: { kustomize: rest || Object.keys(options).length > 0 ? { patches: rest } : null } } }
  })
}

/** An Application that comes before its project is refused, and not looked at again for minutes. The server makes it. */
async function awaitDefaultProject({ waits, policy }: Run): Promise<void> {
  if (!policy.writes) return
  const object = describe(INSTANCE.project)
  const missing: Problem = {
    code: 'OPERATOR_FAILED',
    object,
    cause: 'the operator has not created it yet',
    fix: 'Read the log of the operator, and check that its default instance is not switched off.',
  }
  await waits.until(object, async (read) => {
    if (await read.get(INSTANCE.project)) return ready
    const installation = await readInstallation(read)
    const server = installation.argoCd ? await componentVerdict(read, installation, 'server') : ready
    return server.state === 'ready' ? suspect(missing, OPERAND_GRACE_MS) : server
  })
}

function wantedRoot(
  { runner }: Settings,
  source: GitSource,
  { patches }: OperatorChoices,
  live?: Application,
): Manifest {
  return rootApplication(readRootTemplate(runner.actionRoot), source, patches, live)
}
