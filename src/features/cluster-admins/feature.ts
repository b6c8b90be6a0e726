import { listOf, together } from '../../core/problem.ts'
import type { Admins } from '../../core/settings.ts'
import { unlessForbidden } from '../../kube/api-error.ts'
import { KINDS } from '../../kube/kinds.ts'
import { describe, type KubeObject, type Manifest } from '../../kube/objects.ts'
import { rightsTo, WRITE, type Feature, type Preflight } from '../../run/feature.ts'
import type { ExternalAuth } from '../external-auth/authentication.ts'
import { externalAuth } from '../external-auth/feature.ts'
import { overlay } from '../overlay/feature.ts'
import {
  adminsIn,
  areGiven,
  bindingManifest,
  bindingRef,
  formWarning,
  inputOf,
  type Binding,
  type SubjectKind,
} from './subjects.ts'

const KINDS_OF_SUBJECT = ['Group', 'User'] as const

interface AdminList {
  /** The admins that the run leaves: those given, or else those that are bound. */
  readonly admins: readonly string[]
  readonly live?: Binding
  readonly wanted?: Manifest
}

export interface ClusterAdminPlan {
  /** Both lists as the run leaves them, if either input is given. */
  readonly admins: Admins
  readonly lists: readonly AdminList[]
}

/** Binds the given groups and users to cluster-admin. Other bindings are never changed. */
export const clusterAdmins: Feature<ClusterAdminPlan> = {
  rights: ({ settings }) => (areGiven(settings.clusterAdmins) ? rightsTo(WRITE, [KINDS.clusterRoleBinding]) : []),
  preview: ({ settings }) => {
    const objects = KINDS_OF_SUBJECT.flatMap((kind) => {
      const given = listOfKind(settings.clusterAdmins, kind)
      return given?.length ? [bindingManifest(kind, given)] : []
    })
    const notes = "A real run puts the prefixes of the cluster's Authentication before the cluster-admins' names."
    return objects.length > 0 ? { objects, notes } : {}
  },

  async decide(preflight) {
    const { settings, log } = preflight
    const lists = areGiven(settings.clusterAdmins)
      ? await together(KINDS_OF_SUBJECT.map((kind) => planList(preflight, kind)))
      : []
    const auth = await preflight.decisionOf(externalAuth)
    const hasNone = lists.every(({ admins }) => admins.length === 0)
    if (auth && hasNone && settings.sso !== 'off' && (await lacksOtherAdmins(preflight, auth, lists))) {
      log.warning(
        'Nobody who signs in to the console is a cluster-admin. Set cluster-admin-groups or cluster-admin-users.',
      )
    }
    const [groups, users] = lists
    return { admins: { adminGroups: groups?.admins, adminUsers: users?.admins }, lists }
  },

  async apply({ writer }, { lists }) {
    // The binding is ours alone, so a subject that someone else has added to it goes too.
    await together(lists.map(async ({ live, wanted }) => wanted && writer.ensure(live, wanted, { force: true })))
  },
}

function listOfKind({ adminGroups, adminUsers }: Admins, kind: SubjectKind): readonly string[] | undefined {
  return kind === 'Group' ? adminGroups : adminUsers
}

async function planList(preflight: Preflight, kind: SubjectKind): Promise<AdminList> {
  const { kube, settings, log } = preflight
  const [live, auth] = await together([kube.get<Binding>(bindingRef(kind)), preflight.decisionOf(externalAuth)])
  const given = listOfKind(settings.clusterAdmins, kind)
  const bound = adminsIn(live, kind, auth)
  if (!given) {
    if (bound.length > 0)
      log.notice(
        `${inputOf(kind)} is not given, so these stay cluster-admins: ${listOf(bound)}. To revoke them, give none.`,
      )
    return { admins: bound }
  }
  const warning = formWarning(
    kind,
    given.filter((admin) => !bound.includes(admin)),
    auth,
  )
  if (warning) log.warning(warning)
  return { admins: given, live, wanted: live || given.length > 0 ? bindingManifest(kind, given, auth) : undefined }
}

/** Whether no other binding, on the cluster or in what git brings, names a person. It is false where that is unknown. */
async function lacksOtherAdmins(
  preflight: Preflight,
  auth: ExternalAuth,
  lists: readonly AdminList[],
): Promise<boolean> {
  const namesAdmin = (object: KubeObject): boolean =>
    KINDS_OF_SUBJECT.some((kind) => adminsIn(object, kind, auth).length > 0)
  const emptied = lists.flatMap(({ wanted }) => (wanted ? [describe(wanted)] : []))
  const live = await preflight.kube.list(KINDS.clusterRoleBinding).catch(unlessForbidden)
  if (!live || live.some((binding) => !emptied.includes(describe(binding)) && namesAdmin(binding))) return false

  const plan = await preflight.decisionOf(overlay).catch(() => undefined)
  const syncs = [plan?.rendering?.root, ...(plan?.rendering?.children ?? [])]
  return ![...preflight.overlay.objects, ...syncs.flatMap((sync) => sync?.objects ?? [])].some(namesAdmin)
}
