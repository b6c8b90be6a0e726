// `npm run test:real`: checks the programs, then runs the scenarios in a network that has only loopback.
import { spawnSync } from 'node:child_process'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { missingReleases, versions } from './releases.ts'

const missing = missingReleases()
if (missing.length > 0) {
  console.error([...missing, '.github/workflows/real-controllers.yml shows how to fill the folder.'].join('\n'))
  process.exit(1)
}
for (const [name, version] of Object.entries(versions())) console.log(`${name.padEnd(24)} ${version}`)

// Some listeners have no flag for their address, and cloud SDKs look for a metadata service. Neither gets out of here.
const isolated = ['--map-root-user', '--net', 'sh', '-c', 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"', 'sh']
// In there every user is root, so Jest would pick root's cache.
const cache = `--cacheDirectory=${join(tmpdir(), `jest-real-${process.getuid()}`)}`
const jest = ['node', 'scripts/toolchain.mjs', 'jest', cache, ...process.argv.slice(2)]
const { status, error } = spawnSync('unshare', [...isolated, ...jest], {
  env: { ...process.env, SANDBOX_BACK_END: 'real' },
  stdio: 'inherit',
})
if (error) throw error
process.exitCode = status ?? 1
