import type { GitSource } from '../../core/result.ts'
import type { Settings } from '../../core/settings.ts'
import type { Remote } from '../../git/remote.ts'
import { splitCredential } from '../../git/url.ts'

/** How the runner reads a source: with the inputs' credential, or else with one that is in its URL. */
export function remoteOf({ git, runner }: Settings, source: GitSource): Remote {
  const { repo, credential } = splitCredential(source.repo)
  const { ca, knownHosts } = git
  return {
    repo,
    revision: source.revision,
    credential: git.credential ?? credential,
    ca,
    knownHosts,
    temp: runner.temp,
  }
}
