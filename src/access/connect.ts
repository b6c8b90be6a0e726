import { existsSync } from 'node:fs'
import { dirname } from 'node:path'
import type { AroCluster } from '../azure/aro-cluster.ts'
import type { Azure } from '../azure/azure.ts'
import { Failure, type Problem } from '../core/problem.ts'
import type { Log } from '../core/run-context.ts'
import { attempt, BadValue } from '../parsing/bad-value.ts'
import { readTextFile } from '../parsing/text.ts'
import { guestKubeconfigs } from './hosted-cluster.ts'
import { invalidKubeconfig, isSameServer, selectContext, type KubeconfigFile, type Selection } from './kubeconfig.ts'
import { checkReachable, CredentialRejected } from './probe.ts'
import { probeFor, verifyAccess, type Access, type ConnectOptions } from './verified-access.ts'

const NEW_CREDENTIAL_MS = 60_000

/** One place that a credential may come from. It gives nothing if it has none that works. */
type Source = () => Promise<Access | undefined>

class WrongServer extends Failure {}

/**
 * Finds a credential for the cluster, and proves that the API answers and accepts it.
 * `longestWaitMs` is how long Azure or HyperShift may take to finish their work on the cluster.
 */
export async function connect(options: ConnectOptions, azure: Azure, longestWaitMs: number): Promise<Access> {
  const { settings, deadline, log } = options
  const { hostedCluster } = settings.access
  if (!hostedCluster) return findAccess(options, azure, longestWaitMs)

  // The cluster facts describe the guest cluster, so the connection to the management cluster must not use them.
  const withoutFacts = { ...options, settings: { ...settings, cluster: { publishable: {} } } }
  const management = await findAccess(withoutFacts, azure, longestWaitMs)
  const source = `the kubeconfig of HostedCluster ${hostedCluster.namespace}/${hostedCluster.name}`
  const guestWait = { deadline: deadline.within(longestWaitMs), log }
  const kubeconfigs = await guestKubeconfigs(management.connection, hostedCluster, guestWait)
  const { apiUrl } = settings.cluster
  const offered = kubeconfigs.map((text) => select(source, { text }, undefined, log))
  const guest = offered.reduce((chosen, other) => (apiUrl && isSameServer(other.server, apiUrl) ? other : chosen))
  requireServer(source, guest.server, apiUrl)
  return verifyAccess(options, guest.load())
}

/**
 * Tries the sources of a kubeconfig in order: the inputs, KUBECONFIG, Azure, and ~/.kube/config.
 * The command line tries the inputs, the one kubeconfig that kubectl would use, and Azure.
 */
async function findAccess(options: ConnectOptions, azure: Azure, longestWaitMs: number): Promise<Access> {
  const { settings, log } = options
  const { kubeconfig, context, environmentKubeconfigs, homeKubeconfig, isCommandLine } = settings.access
  const { id, apiUrl } = settings.cluster
  if (kubeconfig) {
    const source = `the ${kubeconfig.input} input`
    const selection = select(source, kubeconfig, context, log)
    requireServer(source, selection.server, apiUrl)
    return verifyAccess(options, selection.load())
  }

  const skipped: Problem[] = []
  let expected = apiUrl
  const tryKubeconfig = async (source: string, paths: readonly string[]): Promise<Access | undefined> => {
    const selection = selectContext(source, readFiles(source, paths), context, log)
    if (!selection) return undefined
    try {
      requireServer(source, selection.server, expected)
      // If this kubeconfig's credential is rejected, the next kubeconfig must be for the same cluster.
      expected = selection.server
      return await verifyAccess(options, selection.load())
    } catch (error) {
      if (!(error instanceof WrongServer || error instanceof CredentialRejected)) throw error
      log.notice(`Passing over ${error.message}`)
      skipped.push(...error.problems)
      return undefined
    }
  }

  const fromEnvironment: Source = () => tryKubeconfig('the kubeconfig in KUBECONFIG', environmentKubeconfigs)
  const fromHome: Source = () => tryKubeconfig('the kubeconfig ~/.kube/config', [homeKubeconfig])
  const fromAzure: Source = async () =>
    id && (await azure.hasIdentity()) ? accessFromAzure(options, azure.cluster(id, longestWaitMs)) : undefined
  const current = isCurrentContextInDoubt(settings)
    ? []
    : [environmentKubeconfigs.length > 0 ? fromEnvironment : fromHome]
  for (const source of isCommandLine ? [...current, fromAzure] : [fromEnvironment, fromAzure, fromHome]) {
    const access = await source()
    if (access) return access
  }
  throw new Failure(...skipped, noKubeconfig(settings))
}

/** Only the API's URL can show that the current context is the cluster that cluster-id names. */
function isCurrentContextInDoubt({ access, cluster }: ConnectOptions['settings']): boolean {
  return cluster.id !== undefined && cluster.apiUrl === undefined && access.context === undefined
}

async function accessFromAzure(options: ConnectOptions, cluster: AroCluster): Promise<Access> {
  const { settings, log } = options
  const source = 'the kubeconfig that Azure issued'
  const inAzure = await cluster.provisioned()
  const { url, visibility } = inAzure
  // An admin credential takes minutes and cannot be withdrawn, so first check that the API server can be reached.
  if (url) {
    requireServer(cluster.object, url, settings.cluster.apiUrl)
    const probe = probeFor(options, url.replace(/\/+$/, ''))
    await checkReachable({ ...probe, network: { ...probe.network, visibility } })
  }

  log.info(`Requesting an admin credential for ${cluster.object}`)
  const { kubeconfig, privateKey } = await cluster.adminCredential()
  const keyData = privateKey && Buffer.from(privateKey).toString('base64')
  for (const secret of [privateKey, keyData]) if (secret) log.mask(secret)
  const selection = select(source, { text: kubeconfig }, undefined, log)
  requireServer(source, selection.server, settings.cluster.apiUrl)
  const issued = selection.load()
  const user = { ...issued.user, keyData: issued.user.keyData ?? keyData }
  return { ...(await verifyAccess(options, { ...issued, user }, NEW_CREDENTIAL_MS)), inAzure }
}

function select(source: string, file: KubeconfigFile, context: string | undefined, log: Log): Selection {
  const selection = selectContext(source, [file], context, log)
  if (!selection) throw invalidKubeconfig(source, 'it has no context')
  return selection
}

/** Reads kubeconfig files and, like kubectl, skips those that are missing or empty. */
function readFiles(source: string, paths: readonly string[]): KubeconfigFile[] {
  return paths.filter(existsSync).flatMap((path) => {
    const text = path === '/dev/null' ? '' : attempt(() => readTextFile(path))
    if (text instanceof BadValue) throw invalidKubeconfig(source, `${path}: ${text.message}`)
    return text.trim() ? { text, folder: dirname(path) } : []
  })
}

function noKubeconfig(settings: ConnectOptions['settings']): Problem {
  const { access, cluster } = settings
  const about = { code: 'KUBECONFIG_MISSING', object: 'the kubeconfig' } as const
  const missing = access.environmentKubeconfigs.every(existsSync) ? [] : ['KUBECONFIG names a file that does not exist']
  if (access.isCommandLine && isCurrentContextInDoubt(settings)) {
    const cause = 'Azure issued none, and nothing shows that the current context is the cluster of --cluster-id'
    return { ...about, cause, fix: 'Run az login, or give --api-url, --kube-context or --kubeconfig-path.' }
  }
  if (access.isCommandLine) {
    const cause = ['there is no current kubeconfig that works, and Azure issued none', ...missing].join('; ')
    return { ...about, cause, fix: 'Run oc login, or give --kubeconfig-path, or run az login and give --cluster-id.' }
  }
  const causes = [
    'none was given, and none that works was found in KUBECONFIG or ~/.kube/config',
    ...missing,
    ...(access.hostedCluster
      ? []
      : [`Azure cannot issue one without ${cluster.id ? 'azure-client-id' : 'cluster-id'}`]),
  ]
  const fix = access.hostedCluster
    ? "Pass the management cluster's kubeconfig as kubeconfig or kubeconfig-path."
    : 'Set azure-client-id and cluster-id (or cluster outputs with cluster_id) and give the job `id-token: write`, ' +
      'or pass kubeconfig or kubeconfig-path.'
  // The runner passes an empty string for an empty secret and for an input that is not set, so this is only a hint.
  const hint = 'If the step sets kubeconfig from a secret, that secret is empty, misspelt or not available to this job.'
  return { ...about, cause: causes.join('; '), fix: `${fix} ${hint}` }
}

function requireServer(source: string, server: string, expected: string | undefined): void {
  if (expected === undefined || isSameServer(server, expected)) return
  throw new WrongServer({
    code: 'WRONG_CLUSTER',
    object: source,
    cause: `it is for ${server}, not for ${expected}`,
    fix: 'Make the kubeconfig (or kube-context) and the cluster outputs (or api-url) name the same cluster. Nothing was written.',
  })
}
