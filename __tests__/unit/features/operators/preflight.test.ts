import { describe, expect, test } from '@jest/globals'
import { parse } from 'yaml'
import { Deadline } from '../../../../src/core/deadline.ts'
import { inspectOperator, oneProblemPerCause } from '../../../../src/features/operators/preflight.ts'
import { Snapshot } from '../../../../src/features/operators/snapshot.ts'
import { alarm, catalog, csv, group, installed, installModes, MARKETPLACE } from './sample-objects.ts'
import { offer, readerOf, subscription, withProperties } from './sample-objects.ts'

const toy = subscription('ns/toy')
const base = [catalog(), offer('toy'), group('ns/og', ['ns'])]
const running = [subscription('ns/toy', {}, installed('toy.v1.0.0')), csv('ns/toy.v1.0.0')]
const without = (kind) => base.filter((object) => object.kind !== kind)
const describing = (head) => offer('toy', undefined, { head: () => head })
const ofPackage = (packageName) => withProperties(['olm.package', { packageName }])

async function check(cluster, subscriptions = [toy], objects = []) {
  const kube = readerOf(cluster)
  const count = async (query) => (await kube.list(query)).length
  const run = { kube: { ...kube, count }, deadline: new Deadline(1_800, new AbortController().signal) }
  const snapshot = new Snapshot(kube)
  const findings = await Promise.all(
    subscriptions.map((one) => inspectOperator(run, snapshot, one, { subscriptions, objects })),
  )
  const problems = oneProblemPerCause(findings.flatMap((finding) => finding.problems))
  const notices = findings.flatMap((finding) => finding.notices)
  return { problems, codes: problems.map(({ code }) => code), notices, reads: kube.reads }
}

test.each([
  ['a fresh install', base],
  ['a running operator', [...base, ...running]],
])('has nothing to say about %s', async (_, cluster) => {
  expect(await check(cluster)).toMatchObject({ problems: [], notices: [] })
})

test('reads five lists, and one more for each operator', async () => {
  const names = Array.from({ length: 30 }, (_, index) => `toy${index}`)
  const wanted = names.map((name) => subscription(`ns/${name}`))
  const { problems, reads } = await check([...base, ...names.map((name) => offer(name))], wanted)
  expect(problems).toEqual([])
  expect(reads).toHaveLength(35)
})

describe('the catalog', () => {
  const series = { 'toy-1.9': ['1.9.0'], 'toy-1.20': ['1.20.0'], 'toy-1.19': ['1.19.0'], latest: ['1.20.0'] }

  test('lacks the channel', async () => {
    const { problems } = await check(base, [subscription('ns/toy', { channel: 'nope' })])
    const cause = expect.stringMatching(/no channel nope; it has stable$/)
    expect(problems).toMatchObject([{ code: 'CHANNEL_MISSING', cause, fix: expect.stringContaining('spec.channel') }])
  })

  test('lacks a package that another catalog has', async () => {
    const elsewhere = offer('toy', undefined, { from: `${MARKETPLACE}/community` })
    const { problems } = await check([...without('PackageManifest'), offer('other'), elsewhere])
    expect(problems).toMatchObject([{ code: 'PACKAGE_MISSING', fix: expect.stringContaining('has it: community') }])
  })

  test.each([
    ['is down', [...without('CatalogSource'), catalog(undefined, 'TRANSIENT_FAILURE')], []],
    ['has no status and no listed package', [group('ns/og', ['ns']), { ...catalog(), status: undefined }], []],
    ['comes with the overlay', without('CatalogSource'), [catalog()]],
    ['is gone while the operator runs', [...without('CatalogSource'), ...running], []],
  ])('is left for later when it %s', async (_, cluster, objects) => {
    const wrong = subscription('ns/toy', { channel: 'nope' })
    expect(await check(cluster, [wrong], objects)).toMatchObject({
      codes: [],
      notices: [expect.stringMatching(/does not serve/)],
    })
  })

  test('is judged without a status if the package server lists its package', async () => {
    const cluster = [...without('CatalogSource'), { ...catalog(), status: undefined }]
    expect(await check(cluster)).toMatchObject({ codes: [], notices: [] })
    expect((await check(cluster, [subscription('ns/toy', { channel: 'nope' })])).codes).toEqual(['CHANNEL_MISSING'])
  })

  const unlisted = { codes: [], notices: [expect.stringContaining('package server does not list toy')] }

  test('is not blamed while the package server lists none of it', async () => {
    expect(await check(without('PackageManifest'))).toMatchObject(unlisted)
  })

  test('lacks the package of an existing Subscription only if OLM says so too', async () => {
    const cluster = [...without('PackageManifest'), offer('other')]
    expect(await check([...cluster, ...running])).toMatchObject(unlisted)
    const missed = subscription(
      'ns/toy',
      {},
      alarm('ResolutionFailed', 'no operators found in package toy in the catalog'),
    )
    expect((await check([...cluster, missed])).codes).toEqual(['PACKAGE_MISSING'])
  })

  test.each([
    ['it', offer('toy'), { codes: [], notices: [] }],
    ['another', offer('third'), unlisted],
  ])('does not lack a package if the package server adds %s meanwhile', async (_, late, expected) => {
    const cluster = [...without('PackageManifest'), offer('other')]
    setImmediate(() => cluster.push(late))
    expect(await check(cluster)).toMatchObject(expected)
  })

  test('is one error for all the operators that miss it', async () => {
    const { problems } = await check(without('CatalogSource'), [toy, subscription('ns/other')])
    expect(problems).toMatchObject([{ cause: expect.stringContaining('(the same for Subscription ns/other)') }])
  })

  test('is not judged by an image that the overlay is about to replace', async () => {
    const wrong = subscription('ns/toy', { channel: 'next' })
    expect((await check(base, [wrong], [{ ...catalog(), spec: { image: 'newer' } }])).codes).toEqual([])
    expect((await check(base, [wrong], [catalog()])).codes).toEqual(['CHANNEL_MISSING'])
  })

  test('is missing, or out of reach in a third namespace', async () => {
    expect((await check(without('CatalogSource'))).codes).toEqual(['CATALOG_UNAVAILABLE'])
    const third = subscription('ns/toy', { sourceNamespace: 'third' })
    expect((await check([...base, catalog('third/toy-catalog')], [third])).codes).toEqual(['CATALOG_UNAVAILABLE'])
  })

  test('has only older versions than the installed one on the channel', async () => {
    const newer = [subscription('ns/toy', { channel: 'fast' }, installed('toy.v2.0.0')), csv('ns/toy.v2.0.0')]
    expect((await check([...base, ...newer])).codes).toEqual(['CHANNEL_UNREACHABLE'])
  })

  test.each([
    ['toy-1.9', [expect.stringContaining('the catalog has toy-1.20.')]],
    ['toy-1.20', []],
    ['latest', []],
  ])('gets a notice only for a later channel than %s', async (channel, notices) => {
    const cluster = [...without('PackageManifest'), offer('toy', series)]
    expect(await check(cluster, [subscription('ns/toy', { channel })])).toMatchObject({ codes: [], notices })
  })

  test('supplies the default channel', async () => {
    expect((await check(base, [subscription('ns/toy', { channel: undefined })])).codes).toEqual([])
  })
})

describe('the OperatorGroup', () => {
  const yamlOf = ({ fix }) => parse(fix.slice(fix.indexOf('\n')))
  const ownOnly = describing({
    installModes: installModes(['OwnNamespace', 'SingleNamespace']),
    annotations: { 'operatorframework.io/suggested-namespace': 'toy-system' },
  })

  test('may come with the overlay, also under the name that is there', async () => {
    expect((await check(without('OperatorGroup'), [toy], [group('ns/og')])).codes).toEqual([])
    expect((await check(base, [toy], [group('ns/og')])).codes).toEqual([])
  })

  test('must not come under a second name', async () => {
    const { problems } = await check(base, [toy], [group('ns/ours')])
    const fix = expect.stringContaining('oc delete operatorgroup og -n ns')
    expect(problems).toMatchObject([{ code: 'OPERATOR_GROUP_CONFLICT', fix }])
  })

  test('is reported once for all the operators in a namespace with two', async () => {
    const cluster = [...base, offer('other'), group('ns/second')]
    expect((await check(cluster, [toy, subscription('ns/other')])).codes).toEqual(['OPERATOR_GROUP_CONFLICT'])
  })

  test.each([
    ['OPERATOR_GROUP_MISSING', [], 'toy'],
    ['INSTALL_MODE_UNSUPPORTED', [group('ns/og')], 'og'],
  ])('is printed for %s, and what is printed passes', async (code, groups, name) => {
    const { problems } = await check([catalog(), ownOnly, ...groups])
    expect(problems).toMatchObject([{ code, fix: expect.stringContaining('suggests the namespace toy-system') }])
    const advised = yamlOf(problems[0])
    expect(advised).toMatchObject({ metadata: { name, namespace: 'ns' }, spec: { targetNamespaces: ['ns'] } })
    expect((await check([catalog(), ownOnly, ...groups], [toy], [advised])).codes).toEqual([])
  })

  test('of openshift-operators is never the one to change', async () => {
    const cluster = [catalog(), ownOnly, group('openshift-operators/global-operators')]
    const { problems } = await check(cluster, [subscription('openshift-operators/toy')])
    expect(yamlOf(problems[0]).metadata).toEqual({ name: 'toy', namespace: 'toy-system' })
  })

  test.each([
    [['other'], ['SingleNamespace'], []],
    [['ns'], ['SingleNamespace'], ['INSTALL_MODE_UNSUPPORTED']],
    [['a', 'b'], ['MultiNamespace'], []],
    [['a', 'ns'], ['MultiNamespace'], ['INSTALL_MODE_UNSUPPORTED']],
    [[], ['AllNamespaces'], []],
  ])('with targets %j and modes %j gives %j', async (targets, modes, codes) => {
    const cluster = [catalog(), describing({ installModes: installModes(modes) }), group('ns/og', targets)]
    expect((await check(cluster)).codes).toEqual(codes)
  })
})

describe('another install', () => {
  const theirs = subscription('elsewhere/theirs', { name: 'toy' }, installed('toy.v0.9.0'))

  test('is refused, with the command that removes it', async () => {
    const { problems } = await check([...base, theirs, csv('elsewhere/toy.v0.9.0')])
    const fix = expect.stringMatching(/coreos.com theirs -n elsewhere && oc delete csv toy.v0.9.0 -n elsewhere$/)
    expect(problems).toMatchObject([{ code: 'OPERATOR_DUPLICATE', fix }])
  })

  test('is fine beside a running one, if they watch different namespaces', async () => {
    const cluster = [...base, ...running, theirs]
    expect((await check([...cluster, group('elsewhere/og', ['elsewhere'])])).codes).toEqual([])
    expect((await check([...cluster, group('elsewhere/og')])).codes).toEqual(['OPERATOR_DUPLICATE'])
  })

  test('is found inside the overlay', async () => {
    expect((await check(base, [toy, subscription('ns/again', { name: 'toy' })])).codes).toContain('OPERATOR_DUPLICATE')
  })

  const blame = 'clusterserviceversion toy.v1.0.0 exists and is not referenced by a subscription'
  test.each([
    ['in the namespace', [csv('ns/toy.v0.9.0')]],
    ['in another namespace', [csv('elsewhere/toy.v0.9.0')]],
    ['named unlike its package', [csv('ns/plaything.v0.9.0', undefined, ofPackage('toy'))]],
    [
      'that blocks our Subscription',
      [csv('ns/toy.v1.0.0'), subscription('ns/toy', {}, alarm('ResolutionFailed', blame))],
    ],
  ])('leaves a CSV %s', async (_, objects) => {
    const { namespace, name } = objects[0].metadata
    const fix = expect.stringContaining(`oc delete csv ${name} -n ${namespace}`)
    expect((await check([...base, ...objects])).problems).toMatchObject([{ code: 'CSV_ORPHANED', fix }])
  })

  test.each([
    ['a copy', [csv('ns/toy.v0.9.0', undefined, { labels: { 'olm.copiedFrom': 'elsewhere' } })]],
    ['being replaced', [csv('ns/toy.v0.9.0', { phase: 'Replacing' })]],
    ['the next version', [...running, csv('ns/toy.v1.1.0', {}, { spec: { replaces: 'toy.v1.0.0' } })]],
    [
      'replaced already',
      [running[0], csv('ns/toy.v0.9.0'), csv('ns/toy.v1.0.0', {}, { spec: { replaces: 'toy.v0.9.0' } })],
    ],
    ['newer than the status of its Subscription', [toy, csv('ns/toy.v1.0.0', {})]],
    ["another package's", [csv('ns/toy.v0.9.0', undefined, ofPackage('community-toy'))]],
  ])('is not seen in a CSV that is %s', async (_, objects) => {
    expect((await check([...base, ...objects])).codes).toEqual([])
  })
})
