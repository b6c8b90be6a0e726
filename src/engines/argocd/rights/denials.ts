import type { ComingSync, TargetObject } from '../../../features/coming-sync/coming-sync.ts'
import { doubtAboutHooks } from '../../../features/coming-sync/findings.ts'
import { diffOf } from '../../../kube/diff.ts'
import { KINDS } from '../../../kube/kinds.ts'
import { groupOf, isKind, type KubeObject } from '../../../kube/objects.ts'
import { allows, type Question } from '../../../kube/rbac.ts'
import type { Run } from '../../../run/run.ts'
import { ARGOCD_NAMESPACE } from '../application.ts'
import type { ArgoCdModel } from '../forecast/model.ts'
import { hasOption } from '../forecast/sync-spec.ts'
import { Controller, DEFAULT_RULES } from './controller.ts'
import { isAddedToRole, isBoundByCommit } from './grants.ts'

const MANAGED_BY = 'argocd.argoproj.io/managed-by'
/** A managed namespace gets the rules of the ClusterRole `admin`, which may only read these. */
const BEYOND_ADMIN = ['resourcequotas', 'limitranges']

/** A write of the sync that the controller has no right to. */
export interface Denial {
  readonly target: TargetObject
  readonly question: Question
  /** Why the sync may succeed all the same. */
  readonly doubt?: string
}

interface Facts {
  readonly run: Run
  readonly coming: ComingSync<ArgoCdModel>
  readonly controller: Controller
  /** False on a new cluster, where the operator's known defaults stand in for the access reviews. */
  readonly isInstalled: boolean
}

export async function findDenials(run: Run, coming: ComingSync<ArgoCdModel>): Promise<Denial[]> {
  const controller = new Controller(run.kube)
  const facts = { run, coming, controller, isInstalled: await controller.hasItsRights() }
  // An Application in another namespace may belong to another Argo CD.
  const ours = coming.targets.filter(({ sync }) => sync.owner.namespace === ARGOCD_NAMESPACE)
  const denials = await Promise.all(ours.map((target) => denialOf(facts, target)))
  return denials.filter((denial) => denial !== undefined)
}

/** Asks about the kind first, so that an object is read only where its kind is refused. */
async function denialOf(facts: Facts, target: TargetObject): Promise<Denial | undefined> {
  const { run, coming, isInstalled } = facts
  const { manifest, resource } = target
  const { name, namespace } = manifest.metadata
  if (!resource || (resource.namespaced && !namespace)) return undefined
  const kind = { group: groupOf(resource), resource: resource.plural, namespace }
  const answers = await Promise.all(['create', 'patch'].map((verb) => isAllowed(facts, { ...kind, verb })))
  if (answers.every(Boolean)) return undefined

  const write = await writeOf(coming, target)
  if (!write) return undefined
  // RBAC does not know the name of an object that is being created.
  const question = { ...kind, verb: write.verb, name: write.verb === 'create' ? undefined : name }
  if (await isBoundByCommit(run.kube, coming.manifests, question)) return undefined
  if ((await isAllowed(facts, question)) || (await isAddedToRole(run.kube, coming.manifests, question)))
    return undefined

  const namespaces = namespace ? await namespaceInGitAndLive(facts, namespace) : undefined
  const isLabelled =
    namespace === ARGOCD_NAMESPACE ||
    namespaces?.some(({ metadata }) => metadata.labels?.[MANAGED_BY] === ARGOCD_NAMESPACE)
  if (isLabelled && (await comesWithLabel(facts, target, question))) return undefined
  const doubts = [
    !isInstalled && 'only the default rights of OpenShift GitOps are known before it is installed',
    isLabelled && 'the operator may yet add to the rights in a namespace that Argo CD manages',
    !target.isServed && 'the kind has yet to be installed, and rights may come with it',
    namespaces?.length === 0 && 'whatever creates its namespace may grant rights there',
    write.doubt,
  ]
  return { target, question, doubt: doubts.find((doubt) => typeof doubt === 'string') }
}

async function isAllowed({ controller, isInstalled }: Facts, question: Question): Promise<boolean> {
  return (!isInstalled && DEFAULT_RULES.some((rule) => allows(rule, question))) || controller.may(question)
}

/** Returns undefined for an object that is as git has it, since Argo CD then sends nothing. */
async function writeOf(
  coming: ComingSync<ArgoCdModel>,
  target: TargetObject,
): Promise<{ verb: string; doubt?: string } | undefined> {
  const { manifest, sync, treatment } = target
  if (treatment === 'hook') return { verb: 'create', doubt: doubtAboutHooks([target]) }
  const verb = hasOption(coming.model.specOf(sync), 'Replace=true', manifest) ? 'update' : 'patch'
  if (coming.installedFirst(target) && !isKind(manifest, KINDS.crd)) return { verb }
  const live = await coming.liveOf(target)
  if (!live) return coming.installedFirst(target) ? undefined : { verb: 'create' }
  if (treatment !== 'applied' || coming.model.isEncrypted(manifest)) return undefined
  const { after, adopts, doubt, refusal } = await coming.model.predict(target, live)
  return adopts || diffOf(live, after) !== '' ? { verb, doubt: doubt ?? (refusal && 'its dry run failed') } : undefined
}

/** The Namespace as the commit has it, and as the cluster has it. */
async function namespaceInGitAndLive({ run, coming }: Facts, name: string): Promise<KubeObject[]> {
  const inCommit = coming.manifests.filter((one) => isKind(one, KINDS.namespace) && one.metadata.name === name)
  const live = await run.kube.get({ ...KINDS.namespace, name })
  return live ? [...inCommit, live] : inCommit
}

/** The label brings the rights that Argo CD has in its own namespace. OLM adds an operator's kinds to those. */
async function comesWithLabel(
  { controller, isInstalled }: Facts,
  target: TargetObject,
  question: Question,
): Promise<boolean> {
  if (!isInstalled || !target.isServed) return !BEYOND_ADMIN.includes(question.resource ?? '')
  return controller.may({ ...question, namespace: ARGOCD_NAMESPACE })
}
