import { readdirSync } from 'node:fs'
import { expect, test } from '@jest/globals'
import { replay, TRACES } from './replay.ts'

// One string for each span between two actions, from the creation of the Subscription: the outcomes that are allowed
// in it, the last of which it must end in. `CODE` is a final failure, at once or because a grace period ran out;
// `CODE?` is a suspicion within its grace period; `+remedy` is what mode apply does before it believes the verdict.
// An empty string is a span without the Subscription.
const INSTALLS = 'waiting ready'
const STALE = 'RESOLUTION_FAILED?+nudge'
const APPROVAL = 'INSTALL_PLAN_NEEDS_APPROVAL'

const TABLE = [
  ['01a-happy-path', 'happy', [INSTALLS]],
  ['01b-happy-path-with-unpack-job', 'unpacked', ['waiting', INSTALLS]],
  ['01b-happy-path-with-unpack-job-busy', 'unpacked', ['waiting', INSTALLS]],
  ['02-no-such-channel', 'nochan', ['CHANNEL_MISSING', `${STALE} ${INSTALLS}`]],
  ['02-no-such-channel-busy', 'nochan', ['CHANNEL_MISSING', `${STALE} waiting`]],
  ['03a-no-such-package', 'nope', ['waiting PACKAGE_MISSING']],
  ['03b-no-such-startingcsv', 'nostart', ['CHANNEL_MISSING']],
  [
    '04a-catalog-missing-then-created',
    'latecat2',
    ['CATALOG_UNAVAILABLE', `CATALOG_UNAVAILABLE? ${STALE} ${INSTALLS}`],
  ],
  [
    '04a-catalog-missing-then-created-busy',
    'latecat2',
    ['CATALOG_UNAVAILABLE', `CATALOG_UNAVAILABLE? ${STALE} waiting`],
  ],
  [
    '04b-catalog-unreachable-then-up',
    'downcat2',
    ['CATALOG_UNAVAILABLE?', `CATALOG_UNAVAILABLE? ${STALE} ${INSTALLS}`],
  ],
  // Nobody nudged here, so OLM took 16 minutes. Where somebody did (08a, 12b, 13), it took seconds.
  [
    '04c-unrelated-global-catalog-down',
    'bystander',
    ['waiting CATALOG_UNAVAILABLE?', `${STALE} RESOLUTION_FAILED+nudge ${INSTALLS}`],
  ],
  ['04d-catalog-in-other-namespace', 'shared', ['CATALOG_UNAVAILABLE']],
  ['05-no-operatorgroup', 'nogroup', ['OPERATOR_GROUP_MISSING', INSTALLS]],
  ['06-two-operatorgroups', 'twogroups', ['OPERATOR_GROUP_CONFLICT', INSTALLS]],
  [
    '06b-second-operatorgroup-after-install',
    'good2',
    ['waiting', 'OPERATOR_GROUP_CONFLICT', `OPERATOR_FAILED? ${INSTALLS}`],
  ],
  ['07-unsupported-install-mode', 'ownonly', ['INSTALL_MODE_UNSUPPORTED', `INSTALL_MODE_UNSUPPORTED? ${INSTALLS}`]],
  ['07b-same-operator-in-overlapping-group', 'overlap', ['waiting OPERATOR_DUPLICATE']],
  ['08a-second-subscription-same-package', 'dup', [INSTALLS, 'ready', 'ready+nudge', 'ready+nudge ready']],
  ['08a-second-subscription-same-package', 'dup-again', ['waiting OPERATOR_DUPLICATE', '', '']],
  ['08b-second-subscription-other-channel', 'dupb', [INSTALLS, 'ready']],
  ['08b-second-subscription-other-channel', 'dupb-again', ['waiting OPERATOR_DUPLICATE']],
  ['09a-manual-neighbour-installed', 'manual', [`waiting ${APPROVAL}`, INSTALLS, 'ready', 'ready']],
  ['09a-manual-neighbour-installed', 'auto', [`waiting ${APPROVAL}`, INSTALLS]],
  ['09a-manual-neighbour-installed-busy', 'manual', [`waiting ${APPROVAL}`, APPROVAL, 'waiting ready+nudge ready']],
  ['09a-manual-neighbour-installed-busy', 'auto', ['waiting', `waiting ${STALE} ${APPROVAL}`]],
  ['09b-manual-neighbour-with-pending-upgrade', 'manual', [`waiting ${APPROVAL}`, INSTALLS, 'ready']],
  ['09b-manual-neighbour-with-pending-upgrade', 'auto2', [`waiting ${APPROVAL}`]],
  ['10a-orphaned-csv', 'orphan', [INSTALLS, '', 'waiting CSV_ORPHANED', `${STALE} ${INSTALLS}`]],
  ['10b-orphaned-csv-newer-channel', 'orphanb', [INSTALLS, '', 'waiting CSV_ORPHANED']],
  [
    '10c-csv-deleted-subscription-kept',
    'resub',
    [INSTALLS, 'CSV_MISSING+resubscribe', 'CSV_MISSING+resubscribe', '', INSTALLS],
  ],
  ['11a-deployment-never-available', 'stuck', ['waiting OPERATOR_FAILED?', 'OPERATOR_FAILED? ready']],
  [
    '11a-deployment-never-available',
    'stuck',
    ['waiting IMAGE_PULL_FAILED? IMAGE_PULL_FAILED', 'OPERATOR_FAILED? ready'],
    { stuckPod: 'ImagePullBackOff' },
  ],
  ['11b-deployment-available-late', 'slow', ['OPERATOR_FAILED? waiting', INSTALLS]],
  // OLM had not set installedCSV by the end of this recording.
  [
    '11c-pod-unready-after-success',
    'crash',
    ['waiting', 'POD_CRASH_LOOP?', 'waiting'],
    { stuckPod: 'CrashLoopBackOff' },
  ],
  [
    '12a-channel-newer-then-older',
    'upgrade',
    [INSTALLS, 'waiting ready+nudge ready', 'CHANNEL_UNREACHABLE', 'CHANNEL_UNREACHABLE?', 'CHANNEL_MISSING', INSTALLS],
  ],
  [
    '12b-upgrade-stuck',
    'stuck2',
    [INSTALLS, 'ready', 'ready waiting', 'waiting waiting+nudge', 'waiting waiting+nudge ready+nudge ready'],
  ],
  ['13-unresolvable-neighbour', 'happy', [INSTALLS, 'ready', 'ready', 'ready+nudge', 'ready+nudge ready']],
  ['13-unresolvable-neighbour', 'nope', ['waiting PACKAGE_MISSING', 'PACKAGE_MISSING', '', '']],
  ['13-unresolvable-neighbour', 'good', ['waiting RESOLUTION_FAILED', STALE, `${STALE} ${INSTALLS}`]],
  [
    '14-bundle-unpack-fails',
    'badimage',
    [
      'waiting',
      'waiting IMAGE_PULL_FAILED? BUNDLE_UNPACK_FAILED?+nudge BUNDLE_UNPACK_FAILED?+retry-unpack BUNDLE_UNPACK_FAILED+retry-unpack',
    ],
  ],
  ['15-installplan-fails', 'badplan', ['waiting INSTALL_PLAN_FAILED']],
  ['16-requirements-not-met', 'minkube', ['waiting REQUIREMENTS_NOT_MET']],
  ['17-subscription-config', 'config', ['waiting', INSTALLS]],
  ['18-max-openshift-version', 'maxocp', ['waiting']],

  // Only a first install of our own is approved: not an upgrade, and not a plan that carries a neighbour's.
  ['09a-manual-neighbour-installed', 'auto', [`waiting ${APPROVAL}+approve`, INSTALLS], { approveInstallPlans: true }],
  ['09b-manual-neighbour-with-pending-upgrade', 'auto2', [`waiting ${APPROVAL}`], { approveInstallPlans: true }],
  [
    '09b-manual-neighbour-with-pending-upgrade',
    'manual',
    [`waiting ${APPROVAL}+approve`, INSTALLS, 'ready'],
    { approveInstallPlans: true },
  ],
].map(([trace, name, spans, options]) => ({ trace, name, spans, options }))

test('the table covers every trace', () => {
  const recorded = readdirSync(TRACES).filter((file) => file.endsWith('.jsonl'))
  expect(new Set(TABLE.map(({ trace }) => `${trace}.jsonl`))).toEqual(new Set(recorded))
})

test.each(TABLE)('$trace: $name', async ({ trace, name, spans, options }) => {
  const replayed = await replay(trace, name, options)
  const allowed = spans.map((span) => span.split(' '))
  const findings = replayed.map(({ action, outcomes }, index) => ({
    action,
    forbidden: [...new Set(outcomes)].filter((outcome) => !allowed[index]?.includes(outcome)),
    end: outcomes.at(-1) ?? '',
  }))
  expect(findings).toEqual(
    allowed.map((span, index) => ({ action: replayed[index]?.action, forbidden: [], end: span.at(-1) })),
  )
})
