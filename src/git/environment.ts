import { writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { publicEnvironment } from '../core/subprocess.ts'
import type { Remote } from './remote.ts'
import { authoritiesForGit } from './trust.ts'
import { webUrlOf } from './url.ts'

// The token reaches git through the environment, so it is on no command line and in no file.
const CREDENTIAL_HELPER = `!f() { printf 'username=%s\\npassword=%s\\n' "$REPO_USERNAME" "$REPO_TOKEN"; }; f`

/**
 * The environment in which git reads the remote without prompts, also when another program starts it.
 * Keys and certificates are saved in `folder`, which the caller removes.
 */
export function gitEnvironment(remote: Remote, folder: string): NodeJS.ProcessEnv {
  const { credential, knownHosts } = remote
  const save = (name: string, content: string): string => {
    writeFileSync(join(folder, name), `${content.replaceAll('\r', '').trim()}\n`, { mode: 0o600 })
    return join(folder, name)
  }
  const ssh = [process.env.GIT_SSH_COMMAND ?? 'ssh', '-o BatchMode=yes -o StrictHostKeyChecking=yes']
  // The paths are in variables, so that the shell reads no character of them. Ssh splits an option at spaces.
  if (credential?.kind === 'ssh') ssh.push('-o IdentitiesOnly=yes -i "$REPO_KEY_FILE"')
  if (knownHosts) ssh.push('-o "UserKnownHostsFile=\\"$REPO_KNOWN_HOSTS_FILE\\""')
  const env = {
    ...publicEnvironment(),
    ...tokenVariables(remote),
    LC_ALL: 'C',
    GIT_DIR: undefined,
    GIT_WORK_TREE: undefined,
    GIT_INDEX_FILE: undefined,
    GIT_CEILING_DIRECTORIES: dirname(folder),
    GIT_TERMINAL_PROMPT: '0',
    GIT_ASKPASS: '',
    GCM_INTERACTIVE: 'never',
    GIT_SSH_COMMAND: ssh.join(' '),
    ...(credential?.kind === 'ssh' && { REPO_KEY_FILE: save('key', credential.privateKey) }),
    ...(knownHosts && { REPO_KNOWN_HOSTS_FILE: save('known_hosts', knownHosts) }),
  }
  const ca = remote.ca ?? authoritiesForGit(remote.repo, folder, env)
  return ca ? { ...env, GIT_SSL_CAINFO: save('ca.pem', ca) } : env
}

function tokenVariables({ repo, credential }: Remote): NodeJS.ProcessEnv {
  const origin = webUrlOf(repo)?.origin
  if (!origin || credential?.kind !== 'token') return {}
  // The empty value turns off the runner's own helpers, which would store the token. Ours serves this host only.
  const settings = ['credential.helper=', `credential.${origin}.helper=${CREDENTIAL_HELPER}`]
  return {
    REPO_USERNAME: credential.username,
    REPO_TOKEN: credential.token,
    // This is how `git -c` passes settings on. Unlike GIT_CONFIG_COUNT, it works before git 2.31.
    GIT_CONFIG_PARAMETERS: settings.map((setting) => `'${setting.replaceAll("'", "'\\''")}'`).join(' '),
  }
}
