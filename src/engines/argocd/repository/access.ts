import { together } from '../../../core/problem.ts'
import type { GitCredential } from '../../../core/settings.ts'
import { awaitOperands } from '../../../features/operators/operands.ts'
import type { SyncTarget } from '../../../features/source/feature.ts'
import { sameRepository, webUrlOf } from '../../../git/url.ts'
import { merged } from '../../../kube/comparison.ts'
import { KINDS, type ConfigMap, type Secret } from '../../../kube/kinds.ts'
import { describe, refOf, secretValue, type Reader } from '../../../kube/objects.ts'
import { rotated } from '../../../run/drift.ts'
import type { Run } from '../../../run/run.ts'
import { repositorySecretName } from '../../credentials.ts'
import { ARGOCD_NAMESPACE } from '../application.ts'
import { secretsOfType } from '../secrets.ts'
import {
  hasCredentialFor,
  registrationsOf,
  repositorySecret,
  respelling,
  rotation,
  withCertificates,
  withKnownHosts,
} from './secret.ts'

/** Whether Argo CD already has a credential for the repository, of its own or from a template. */
export async function holdsCredential(read: Reader, repo: string): Promise<boolean> {
  return hasCredentialFor(repo, await read.list<Secret>(secretsOfType('repository', 'repo-creds')))
}

/** Gives Argo CD the credential, the CA and the host keys from the inputs. */
export async function grantRepositoryAccess(run: Run, target: SyncTarget): Promise<void> {
  const { repo } = target.source
  const { credential, ca, knownHosts } = run.settings.git
  const host = webUrlOf(repo)?.hostname
  if (ca && !host) run.log.warning(`gitops-repo-ca is not used, because ${repo} is not served over HTTPS.`)
  await together([
    credential ? storeCredential(run, repo, credential) : mayHaveOldUrl(target) && correctUrl(run, repo),
    ca && host && addTrust(run, 'argocd-tls-certs-cm', 'gitops-repo-ca', (live) => withCertificates(live, host, ca)),
    knownHosts &&
      addTrust(run, 'argocd-ssh-known-hosts-cm', 'gitops-repo-known-hosts', (live) => withKnownHosts(live, knownHosts)),
  ])
}

/** A Secret of ours is likely where the runner cannot read the repository. Any other steady run is spared the request. */
function mayHaveOldUrl({ isRespelt, isUnreadable, commit }: SyncTarget): boolean {
  return isRespelt === true || isUnreadable === true || commit === undefined
}

/** Corrects the URL in the Secret that an earlier run left, if there is one, and keeps its credential. */
async function correctUrl(run: Run, repo: string): Promise<void> {
  if (!run.policy.readsSecrets) return
  const ref = { ...KINDS.secret, namespace: ARGOCD_NAMESPACE, name: repositorySecretName(repo) }
  const ours = await run.kube.get<Secret>(ref)
  if (ours && sameRepository(secretValue(ours, 'url') ?? '', repo)) await update(run, ours, repo, () => undefined)
}

/** Release 1.0 never corrected the URL, so that alone is no drift. */
async function update(
  { writer, policy }: Run,
  ours: Secret,
  repo: string,
  rotate: (live: Secret) => object | undefined,
): Promise<void> {
  if (policy.audits && respelling(ours, repo) && !rotate(ours)) writer.keepEarlierDefaults(describe(ours))
  else
    await writer.edit<Secret>(refOf(ours), (live) => {
      const newUrl = respelling(live, repo)
      return newUrl ? merged(rotate(live), newUrl) : rotate(live)
    })
}

async function storeCredential(run: Run, repo: string, credential: GitCredential): Promise<void> {
  const { kube, writer, changes, log, policy } = run
  const wanted = repositorySecret(repo, credential)
  if (!policy.readsSecrets) {
    changes.leaveOut('the repository credential', describe(wanted))
    return
  }
  const registered = registrationsOf(repo, await kube.list<Secret>(secretsOfType('repository')))
  const ours = registered.find(({ metadata }) => metadata.name === wanted.metadata.name)
  const theirs = registered.filter((secret) => secret !== ours)

  for (const secret of theirs) {
    changes.record({ object: describe(secret), action: 'skipped', note: 'someone else registered the repository' })
    if (!rotation(secret, wanted)) continue
    log.warning(
      `${describe(secret)} already registers ${repo} with Argo CD, and does not hold the credential from the inputs. ` +
        'Update that Secret, or delete it and run again to have the action manage the credential.',
    )
  }
  const drift = registered.length === 0 ? `Argo CD has no credential for ${repo}` : rotated('the repository credential')
  changes.explain(describe(wanted), drift)
  if (registered.length === 0) await writer.ensure(await kube.get(refOf(wanted)), wanted, { force: true })
  else if (ours) await update(run, ours, repo, (live) => rotation(live, wanted))
}

/** The operator fills in its defaults only when it creates these ConfigMaps, so we wait for it to do so. */
async function addTrust(
  run: Run,
  name: string,
  input: string,
  patch: (live: ConfigMap) => object | undefined,
): Promise<void> {
  const ref = { ...KINDS.configMap, namespace: ARGOCD_NAMESPACE, name }
  await awaitOperands(run, [ref])
  await run.writer.edit<ConfigMap>(ref, (live) => {
    run.changes.explain(describe(ref), `Argo CD does not trust all that ${input} lists`)
    return patch(live)
  })
}
