import type * as k8s from '@kubernetes/client-node'
import { isMapping } from '../core/json.ts'

/** An annotation with a copy of the whole object, Secret values included. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration'

/** A type of the client library as it arrives in JSON: times are text, and any field may be missing. */
export type AsJson<T> = T extends Date
  ? string
  : T extends (infer Item)[]
    ? AsJson<Item>[]
    : T extends Record<string, string>
      ? T
      : T extends object
        ? { [K in keyof T]?: AsJson<T[K]> }
        : T

/** An object of a built-in kind, such as `BuiltIn<V1Pod>`. */
export type BuiltIn<T> = KubeObject & AsJson<Omit<T, keyof KubeObject>>
export type Condition = AsJson<k8s.V1Condition>

/** An object exactly as the API server sends it. Extend it with the fields that you read. */
export interface KubeObject {
  apiVersion: string
  kind: string
  metadata: AsJson<k8s.V1ObjectMeta> & { name: string }
}

/** An object that we write, with whatever fields its kind has. */
export type Manifest = KubeObject & Record<string, unknown>

export interface Kind {
  readonly apiVersion: string
  readonly kind: string
}

export interface Ref extends Kind {
  readonly name: string
  readonly namespace?: string
}

/** Without a namespace, a query covers the whole cluster. */
export interface Query extends Kind {
  readonly namespace?: string
  readonly labelSelector?: string
  readonly fieldSelector?: string
}

/** Read access to a cluster. A kind that the cluster does not serve reads as having no objects. */
export interface Reader {
  get<T extends KubeObject>(ref: Ref): Promise<T | undefined>
  list<T extends KubeObject>(query: Query): Promise<T[]>
}

export function refOf({ apiVersion, kind, metadata: { name, namespace } }: KubeObject): Ref {
  return { apiVersion, kind, name, namespace }
}

export function groupOf({ apiVersion }: Pick<Kind, 'apiVersion'>): string {
  return apiVersion.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')) : ''
}

/** Compares group and kind, and ignores the API version. */
export function isKind(object: Kind, kind: Kind): boolean {
  return object.kind === kind.kind && groupOf(object) === groupOf(kind)
}

/** Identifies an object across API versions. */
export function keyOf(target: Ref | KubeObject): string {
  const ref = 'metadata' in target ? refOf(target) : target
  return [groupOf(ref), ref.kind, ref.namespace ?? '', ref.name].join('/')
}

/** How logs and problems name an object: `Kind namespace/name`. */
export function describe(target: Ref | KubeObject): string {
  const { kind, namespace, name } = 'metadata' in target ? refOf(target) : target
  return namespace ? `${kind} ${namespace}/${name}` : `${kind} ${name}`
}

export function conditionOf<C extends Condition>(conditions: readonly C[] | undefined, type: string): C | undefined {
  return conditions?.find((condition) => condition.type === type)
}

/** When anything but the object's status was last written, in whole seconds. */
export function writtenAt({ metadata }: KubeObject): string | undefined {
  const writes = metadata.managedFields?.filter(({ subresource }) => !subresource) ?? []
  return writes
    .flatMap(({ time }) => time ?? [])
    .sort()
    .at(-1)
}

export function secretValue(secret: BuiltIn<k8s.V1Secret> | undefined, key: string): string | undefined {
  const encoded = secret?.data?.[key]
  return encoded === undefined ? undefined : Buffer.from(encoded, 'base64').toString()
}

/** Secrets are written as `data`, because server-side apply cannot track `stringData`. */
export function secretData(values: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString('base64')]))
}

/** Moves a Secret's `stringData` into its `data`, as the API server does. One that it would refuse is left as it is. */
export function withoutStringData(manifest: Manifest): Manifest {
  const { stringData, ...rest } = manifest
  if (!isKind(manifest, { apiVersion: 'v1', kind: 'Secret' }) || !isMapping(stringData)) return manifest
  if (!Object.values(stringData).every((value) => typeof value === 'string')) return manifest
  return {
    ...rest,
    data: { ...(isMapping(rest.data) && rest.data), ...secretData(stringData as Record<string, string>) },
  }
}
