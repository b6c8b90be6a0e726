import * as z from 'zod'
import { INPUT_NAMES, SECRET_INPUTS } from '../inputs/names.ts'

/** fleet.yml has this many wave jobs. */
export const MOST_WAVES = 4

/** Inputs that a fleet file cannot set. The workflow sets the modes, and has no later step to use a kubeconfig. */
export const WORKFLOW_INPUTS: readonly string[] = ['mode', 'dry-run', 'export-kubeconfig']
/** Inputs that may be given under `secrets`. `api-proxy-url` may also be under `with`, if it holds no password. */
export const FILE_SECRETS: readonly string[] = [...SECRET_INPUTS, 'api-proxy-url']
/** Under `secrets`, this key names the secret that the `before` and `after` scripts get. */
export const SCRIPT_SECRET = 'script'
export const FILE_INPUTS = INPUT_NAMES.filter(
  (name) => !WORKFLOW_INPUTS.includes(name) && !SECRET_INPUTS.includes(name),
)

/** The name of a cluster or wave. It must be safe in a file name, an artifact name and a selection. */
const name = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,62}$/, 'must be up to 63 letters, digits, dots, dashes and underscores')
const scalar = z.union([z.string(), z.number(), z.boolean()], 'must be a single value')
const value = z.union([scalar, z.array(scalar)], 'must be a value or a list of values').meta({ id: 'value' })
const pairs = z
  .record(z.string().regex(/^\w[^\s=]*$/), z.union([z.string().regex(/^.*$/), z.number(), z.boolean(), z.null()]))
  .meta({ id: 'pairs', description: 'A map adds to the inherited pairs, and `null` removes one.' })
const valueOrPairs = z.union([value, pairs], 'must be key=value lines, or a map of keys to single values')
const secretName = z
  .string()
  .regex(/^([A-Za-z_]|\{\w+\})(\w|\{\w+\})*$/, 'must be the name of a secret, such as CONFIG_REPO_TOKEN')
  .meta({ id: 'secretName' })
const script = z.string().regex(/^(?!\/|(.*\/)?\.\.(\/|$)).*$/, 'must be the path of a script inside the repository')

function mapOf<T extends z.ZodType>(keys: readonly string[], type: T): z.ZodObject<Record<string, z.ZodOptional<T>>> {
  return z.strictObject(Object.fromEntries(keys.map((key) => [key, type.optional()])))
}

const settings = z.strictObject({
  wave: name.optional().describe('One of `waves`. Needed when there are several.'),
  labels: z.record(z.string(), scalar).optional().describe('For selections such as `region=eu`.'),
  'runs-on': z
    .union([z.string().min(1), z.array(z.string().min(1)).min(1)], 'must be a runner label or a list of them')
    .optional()
    .describe('The runner that can reach the cluster. The default is `ubuntu-latest`.'),
  environment: z.string().optional().describe("The GitHub environment of the cluster's job."),
  before: script.optional().describe("A script of this repository that runs in the cluster's job, before the action."),
  after: script.optional().describe('A script that runs after a successful apply or verify, with `KUBECONFIG` set.'),
  with: mapOf(FILE_INPUTS, value)
    .extend(mapOf(['gitops-bridge-labels', 'gitops-bridge-annotations'], valueOrPairs).shape)
    .meta({ id: 'with', description: "The action's inputs." })
    .optional(),
  secrets: mapOf([...FILE_SECRETS, SCRIPT_SECRET], secretName)
    .meta({
      id: 'secrets',
      description: "For each of the action's secret inputs, and for `script`, the name of a secret.",
    })
    .optional(),
})

const wave = z.strictObject({
  name,
  soak: z
    .string()
    .optional()
    .describe('How long the next wave is held, such as `30m`. Then this one is verified again.'),
  ...settings.omit({ wave: true }).shape,
})

export const fleetSchema = z
  .strictObject({
    $schema: z.string().optional(),
    version: z.union([z.literal(1), z.literal('1')], 'must be 1'),
    waves: z
      .array(z.union([name, wave], 'must be a name or a map'))
      .min(1, 'must list at least one wave')
      .max(MOST_WAVES, `must list at most ${MOST_WAVES} waves`)
      .optional()
      .describe('In the order in which they run.'),
    defaults: settings.optional().describe('For every cluster. `{name}` and `{wave}` stand for its name and its wave.'),
    clusters: z
      .array(z.strictObject({ name: name.describe("Names the cluster's job."), ...settings.shape }))
      .min(1, 'must list at least one cluster'),
  })
  .meta({ title: 'aro-gitops-bootstrap fleet file' })

export type FleetDocument = z.infer<typeof fleetSchema>
export type WaveEntry = z.infer<typeof wave>
/** What the defaults, a wave or a cluster may set. */
export type ClusterSettings = z.infer<typeof settings>

/** The content of fleet/fleet.schema.json. */
export function jsonSchema(): unknown {
  return z.toJSONSchema(fleetSchema, { target: 'draft-7' })
}
