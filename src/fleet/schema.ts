import * as z from 'zod'
import { INPUT_NAMES, SECRET_INPUTS } from '../inputs/names.ts'

/** fleet.yml has this many wave jobs. */
export const MOST_WAVES = 4

/** Inputs that a fleet file cannot set. The workflow sets the modes, and has no later step to use a kubeconfig. */
export const WORKFLOW_INPUTS: readonly string[] = ['mode', 'dry-run', 'export-kubeconfig']
/** Inputs that may be given under `secrets`. `api-proxy-url` may also be under `with`, if it holds no password. */
export const FILE_SECRETS: readonly string[] = [...SECRET_INPUTS, 'api-proxy-url']
export const FILE_INPUTS = INPUT_NAMES.filter(
  (name) => !WORKFLOW_INPUTS.includes(name) && !SECRET_INPUTS.includes(name),
)

/** The name of a cluster or wave. It must be safe in a file name, an artifact name and a selection. */
const name = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,62}$/, 'must be up to 63 letters, digits, dots, dashes and underscores')
const scalar = z.union([z.string(), z.number(), z.boolean()], 'must be a single value')
const value = z.union([scalar, z.array(scalar)], 'must be a value or a list of values').meta({ id: 'value' })
const secretName = z
  .string()
  .regex(/^([A-Za-z_]|\{name\})(\w|\{name\})*$/, 'must be the name of a secret, such as CONFIG_REPO_TOKEN')
  .meta({ id: 'secretName' })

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
  with: mapOf(FILE_INPUTS, value).meta({ id: 'with', description: "The action's inputs." }).optional(),
  secrets: mapOf(FILE_SECRETS, secretName)
    .meta({ id: 'secrets', description: "For each of the action's secret inputs, the name of a secret." })
    .optional(),
})

export const fleetSchema = z
  .strictObject({
    $schema: z.string().optional(),
    version: z.union([z.literal(1), z.literal('1')], 'must be 1'),
    waves: z
      .array(name)
      .min(1, 'must list at least one wave')
      .max(MOST_WAVES, `must list at most ${MOST_WAVES} waves`)
      .optional()
      .describe('In the order in which they run.'),
    defaults: settings.optional().describe("For every cluster. `{name}` stands for the cluster's name."),
    clusters: z
      .array(z.strictObject({ name: name.describe("Names the cluster's job."), ...settings.shape }))
      .min(1, 'must list at least one cluster'),
  })
  .meta({ title: 'aro-gitops-bootstrap fleet file' })

export type FleetDocument = z.infer<typeof fleetSchema>

/** The content of fleet/fleet.schema.json. */
export function jsonSchema(): unknown {
  return z.toJSONSchema(fleetSchema, { target: 'draft-7' })
}
