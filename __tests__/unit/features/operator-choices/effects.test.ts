import { describe, expect, test } from '@jest/globals'
import { ENGINES } from '../../../../src/engines/engines.ts'
import { bundledOperators } from '../../../../src/features/operator-choices/bundled.ts'
import { parseChoice } from '../../../../src/features/operator-choices/choice.ts'
import { OperatorChoices, rootPatches } from '../../../../src/features/operator-choices/choices.ts'
import { BUNDLED_PIN } from '../../../../src/features/operator-choices/newest-channel.ts'
import { describe as nameOf } from '../../../../src/kube/objects.ts'
import { readManifest, readPlainTree } from '../../../../src/manifests/plain-tree.ts'
import { operator, note } from '../../../scenarios/argocd-cluster.ts'
import { patched } from '../../../sandbox/controllers/flux/distribution.ts'

const byName = (objects) => Object.fromEntries(objects.map((object) => [nameOf(object), object]))

describe.each(Object.values(ENGINES))('under $title', (engine) => {
  const bundled = bundledOperators({ settings: { runner: { actionRoot: '.' } }, engine })
  const base = readPlainTree(`${engine.tree}/base`)
  const choose = (objects, ...lines) =>
    new OperatorChoices(rootPatches(lines.map(parseChoice), { objects, bundled }, []), bundled)
  const leftOut = (objects, line) => {
    const kept = choose(objects, line).applyTo(objects)
    return objects.filter((object) => !kept.includes(object)).map(nameOf)
  }

  test('the first install has what kustomize makes of the patches', async () => {
    const [, , namesake] = operator('other')
    namesake.metadata.name = 'web-terminal'
    const objects = [...base, namesake]
    const choices = choose(
      objects,
      'operator-channels web-terminal=4.10',
      'not-hosted compliance-operator',
      'skip-operators openshift-external-secrets-operator',
    )
    const built = await patched(objects, choices.patches)
    expect(byName(choices.applyTo(objects))).toEqual(byName(built))
    expect(JSON.stringify(built)).not.toMatch(/external-secrets|HyperShift/)
    expect(built.filter(({ spec }) => spec?.channel === '4.10')).toHaveLength(1)
  })

  test("a skipped operator leaves what the overlay's other objects need", () => {
    const inItsNamespace = (object) => ({ ...object, metadata: { name: 'mine', namespace: 'openshift-compliance' } })
    const skip = 'skip-operators compliance-operator'
    const subscription = 'Subscription openshift-compliance/compliance-operator'
    const group = 'OperatorGroup openshift-compliance/compliance-operator'
    expect(leftOut(base, skip)).toEqual(['Namespace openshift-compliance', group, subscription])
    expect(leftOut([...base, inItsNamespace(note('mine'))], skip)).toEqual([group, subscription])
    expect(leftOut([...base, inItsNamespace(operator('mine')[2])], skip)).toEqual([subscription])
    expect(leftOut([...base, ...operator('mine')], 'skip-operators mine')).toEqual(['Subscription mine/mine'])
  })
})

test('the version of OpenShift that the pin is documented for belongs to the bundled pin', () => {
  expect(readManifest('gitops/bootstrap/subscription.yaml').spec.channel).toBe(BUNDLED_PIN.channel)
})
