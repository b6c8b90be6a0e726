import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'yaml'
import { SWITCHES, VERBS } from './arguments.ts'
import { FLAGS, SECRETS, variableOf, type Flag } from './flags.ts'
import type { Installation } from './installation.ts'

type Descriptions = Partial<Record<string, { description: string; default?: string }>>

const LINE_LENGTH = 100
/** Where the words of action.yml do not hold for the command line. */
const OWN_DESCRIPTIONS: Descriptions = {
  wait: { description: 'Wait until every operator is ready and the sync is healthy.', default: 'true' },
  kubeconfig: {
    description: 'A kubeconfig. Without one, the current kubeconfig is used, or Azure issues a credential.',
  },
}

/** The help describes each flag in the words of action.yml. */
export function helpText({ runner, manualUrl }: Installation): string {
  const { inputs } = parse(readFileSync(join(runner.actionRoot, 'action.yml'), 'utf8')) as { inputs: Descriptions }
  const describe = (flag: Flag): [string, string] => {
    // The description of a path says "the same", so that of its secret is used.
    const secret = SECRETS.find((input) => flag.name === `${input}-path` && input !== 'cluster-outputs')
    const { description = '', default: fallback } = { ...inputs, ...OWN_DESCRIPTIONS }[secret ?? flag.input] ?? {}
    const text = `${description}${fallback ? ` Default: ${fallback}.` : ''}`
    if (flag.takes === 'nothing') return [`--${flag.name}, --no-${flag.name}`, text]
    return [`--${flag.name} ${flag.name.endsWith('-path') ? '<path>' : '<value>'}`, text]
  }
  return `Usage: aro-gitops-bootstrap <verb> [flags]

Hands an OpenShift cluster over to GitOps. It uses the current kubeconfig and az login.

${section('Verbs', Object.entries(VERBS))}

${section(
  'Flags',
  Object.entries(SWITCHES).map(([name, text]) => [`--${name}`, text]),
)}

${section("The action's inputs (repeat a flag to give a list)", FLAGS.map(describe))}

Each of these can also be set in the environment, such as ${variableOf('pull-secret')}. A secret comes
only from there or from a file. The exit code is 0 for success, 1 for failure and 2 for bad usage.

More: ${manualUrl}docs/command-line.md
`
}

function section(title: string, entries: readonly (readonly [string, string])[]): string {
  const line = new RegExp(`\\S.{0,${LINE_LENGTH - 7}}(?= |$)|\\S+`, 'g')
  const items = entries.map(([name, text]) => [`  ${name}`, ...(text.match(line) ?? [])].join('\n      '))
  return [`${title}:`, ...items].join('\n')
}
