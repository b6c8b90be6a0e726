import { readFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { RunnerFacts } from '../core/settings.ts'
import { findActionRoot } from '../inputs/runner.ts'

/** What the installed package says about itself. */
export interface Installation {
  readonly version: string
  /** Where the docs of this version are. */
  readonly manualUrl: string
  readonly runner: RunnerFacts
}

/** A version of the command line behaves as `uses:` with that version's tag, also in what it syncs by default. */
export function readInstallation(): Installation {
  const actionRoot = findActionRoot()
  const manifest = readFileSync(join(actionRoot, 'package.json'), 'utf8')
  const { version, repository } = JSON.parse(manifest) as { version: string; repository: { url: string } }
  const ownSource = { repo: repository.url.replace(/^git\+/, ''), ref: `v${version}` }
  return {
    version,
    manualUrl: `${ownSource.repo.replace(/\.git$/, '')}/blob/${ownSource.ref}/`,
    runner: { isCommandLine: true, actionRoot, temp: tmpdir(), ownSource },
  }
}
