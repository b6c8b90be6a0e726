import { failOn, type Problem } from '../core/problem.ts'
import type { Log } from '../core/run-context.ts'
import type { RunnerFacts, Settings } from '../core/settings.ts'
import { parseDockerConfig } from '../features/pull-secret/docker-config.ts'
import { BadValue } from '../parsing/bad-value.ts'
import { readAccess, readAzure } from './access.ts'
import { argoCdInputsInUse, readArgoCd } from './argocd.ts'
import { readClusterFacts } from './cluster-facts.ts'
import { readGit } from './git.ts'
import { ageIdentitiesIn } from './keys.ts'
import { readOperators } from './operators.ts'
import { InputReader, type Inputs } from './reader.ts'
import { misspeltInputs } from './unknown-inputs.ts'

const DEFAULT_TIMEOUT_MS = 45 * 60_000

const UNSAFE_EVENT: Problem = {
  code: 'EVENT_UNSAFE',
  object: 'event pull_request_target',
  cause: "it lets a pull request from anyone run with this repository's credentials for the cluster",
  fix: 'Set dry-run: true for pull requests, and connect only on push, schedule or workflow_dispatch.',
}

/** Reads all inputs and masks their secrets. It throws one Failure that lists every problem. */
export function readSettings(given: Inputs, runner: RunnerFacts, log: Log): Settings {
  const inputs = new InputReader(given, log)
  const settings: Settings = {
    mode: inputs.read('mode') ?? 'apply',
    dryRun: inputs.read('dry-run') ?? false,
    wait: inputs.read('wait') ?? true,
    timeoutMs: inputs.read('timeout') ?? DEFAULT_TIMEOUT_MS,
    ignoreHealth: inputs.read('ignore-health') ?? [],
    engine: inputs.read('engine') ?? 'argocd',
    approveInstallPlans: inputs.read('approve-install-plans') ?? false,
    operators: readOperators(inputs),
    cluster: readClusterFacts(inputs),
    access: { ...readAccess(inputs), isCommandLine: runner.isCommandLine },
    // The command line signs in through the Azure CLI, whatever AZURE_CLIENT_ID holds for other programs.
    azure: runner.isCommandLine ? {} : readAzure(inputs),
    pullSecret: readPullSecret(inputs),
    git: readGit(inputs),
    sso: inputs.read('sso') ?? 'auto',
    clusterAdmins: {
      adminGroups: inputs.read('cluster-admin-groups'),
      adminUsers: inputs.read('cluster-admin-users'),
    },
    argocd: readArgoCd(inputs),
    sopsAgeKey: readAgeKey(inputs),
    runner,
  }
  checkReportInputs(inputs)
  checkEngine(inputs, settings)

  const unsafe = process.env.GITHUB_EVENT_NAME === 'pull_request_target' && !settings.dryRun
  failOn([...misspeltInputs([...given.keys()]), ...inputs.problems, unsafe ? UNSAFE_EVENT : undefined])
  return deepFreeze(settings)
}

function checkReportInputs(inputs: InputReader): void {
  inputs.read('job-summary')
  inputs.read('pr-comment')
  inputs.mask(inputs.text('github-token') ?? '')
}

function readPullSecret(inputs: InputReader): string | undefined {
  return inputs.inlineOrFile('pull-secret', ({ input, text }) => {
    const config = parseDockerConfig(text)
    inputs.mask(...config.secrets)
    if (!config.valid) {
      const fix = 'Give the pull secret as https://console.redhat.com/openshift/install/pull-secret serves it.'
      inputs.report(`input ${input}`, new BadValue(config.cause, fix), 'PULL_SECRET_INVALID')
      return undefined
    }
    if (!config.hasRedHatRegistry) {
      inputs.log.warning(`The input ${input} has no credential for registry.redhat.io, which serves the operators.`)
    }
    return config.json
  })
}

function readAgeKey(inputs: InputReader): string | undefined {
  return inputs.readWith('sops-age-key', (text) => {
    const identities = ageIdentitiesIn(text)
    inputs.mask(...identities)
    if (identities.length > 0) return identities.map((identity) => `${identity}\n`).join('')
    throw new BadValue('it holds no secret key of age', 'Give what age-keygen wrote, not the public key.')
  })
}

function checkEngine(inputs: InputReader, { engine, argocd }: Settings): void {
  for (const name of engine === 'flux' ? argoCdInputsInUse(argocd) : []) {
    inputs.refuse(name, 'only Argo CD has it, and the engine is flux', 'Remove it, or set engine: argocd.')
  }
  if (engine !== 'flux' && inputs.has('sops-age-key')) {
    inputs.refuse('sops-age-key', 'only Flux has it, and the engine is not flux', 'Remove it, or set engine: flux.')
  }
}

function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze)
  return value
}
