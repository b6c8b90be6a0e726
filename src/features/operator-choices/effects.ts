// What a choice does to the root's objects, as patches for the engine and as the same change made here.
import { merged } from '../../kube/comparison.ts'
import { KINDS } from '../../kube/kinds.ts'
import { isKind, keyOf, refOf, type KubeObject, type Manifest, type Ref } from '../../kube/objects.ts'
import type { RootPatch } from '../../run/state.ts'
import { subscribesTo, subscriptionsTo, type Subscription } from '../operators/olm/subscription.ts'
import type { Choice } from './choice.ts'
import { patchFor } from './patches.ts'

/** Returns the objects of the bundled folder that installs a package, if there is one. */
export type BundledOperators = (name: string) => readonly KubeObject[]

export interface RootContents {
  /** What the root holds without our patches. */
  readonly objects: readonly KubeObject[]
  readonly bundled: BundledOperators
}

export function isToldHosted({ spec }: Subscription): boolean {
  return spec.config?.env?.some(isHostedPlatform) === true
}

/** Returns no patch if the root lacks the choice's package. */
export function patchesFor(choice: Choice, contents: RootContents): RootPatch[] {
  const patch = (object: KubeObject, body: object): RootPatch => patchFor(choice, targetOf(object, contents), body)
  if (choice.kind === 'skip-operators') {
    return skippedWith(choice.package, contents).map((object) =>
      patch(object, mergePatch(object, { $patch: 'delete' })),
    )
  }
  return subscriptionsTo(choice.package, contents.objects).map((subscription) =>
    choice.kind === 'not-hosted'
      ? patch(subscription, mergePatch(subscription, withoutHostedPlatform(subscription)))
      : patch(subscription, [{ op: 'add', path: '/spec/channel', value: choice.channel }]),
  )
}

/** Returns the objects as the engine will have them once it has applied the patches for `choices`. */
export function applyChoices(
  choices: readonly Choice[],
  objects: readonly Manifest[],
  bundled: BundledOperators,
): Manifest[] {
  const skipped = new Set(
    choices.flatMap(({ kind, package: name }) =>
      kind === 'skip-operators' ? skippedWith(name, { objects, bundled }) : [],
    ),
  )
  return objects.filter((object) => !skipped.has(object)).map((object) => choices.reduce(adjust, object))
}

function adjust(object: Manifest, choice: Choice): Manifest {
  const [subscription] = subscriptionsTo(choice.package, [object])
  if (!subscription || choice.kind === 'skip-operators') return object
  return merged(
    object,
    choice.kind === 'not-hosted' ? withoutHostedPlatform(subscription) : { spec: { channel: choice.channel } },
  )
}

/**
 * A bundled operator takes the rest of its folder with it, such as a hook that would fail without it. Its Namespace
 * and OperatorGroup stay while other objects need them. Of any other operator we know only the Subscription.
 */
function skippedWith(name: string, { objects, bundled }: RootContents): KubeObject[] {
  if (subscriptionsTo(name, objects).length === 0) return []
  const folder = new Set(bundled(name).map((object) => keyOf(object)))
  const { own = [], others = [] } = Object.groupBy(objects, (object) =>
    subscribesTo(object, name) || folder.has(keyOf(object)) ? 'own' : 'others',
  )
  return own.filter((object) => !others.some((other) => needs(other, object)))
}

function needs(object: KubeObject, needed: KubeObject): boolean {
  const { namespace } = object.metadata
  if (isKind(needed, KINDS.namespace)) return namespace === needed.metadata.name
  return (
    isKind(needed, KINDS.operatorGroup) && isKind(object, KINDS.subscription) && namespace === needed.metadata.namespace
  )
}

/** Kustomize applies patches before an overlay's `namespace`, so the target has one only where it must. */
function targetOf(object: KubeObject, { objects }: RootContents): Ref {
  const namesakes = objects.filter((other) => isKind(other, object) && other.metadata.name === object.metadata.name)
  return namesakes.length > 1 ? refOf(object) : { ...refOf(object), namespace: undefined }
}

function mergePatch({ apiVersion, kind, metadata: { name } }: KubeObject, change: object): object {
  return { apiVersion, kind, metadata: { name }, ...change }
}

function withoutHostedPlatform({ spec }: Subscription): object {
  const env = spec.config?.env?.filter((variable) => !isHostedPlatform(variable)) ?? []
  return { spec: { config: { env: env.length > 0 ? env : null } } }
}

function isHostedPlatform({ name, value }: { name: string; value?: string }): boolean {
  return name === 'PLATFORM' && value === 'HyperShift'
}
