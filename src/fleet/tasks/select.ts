import * as core from '@actions/core'
import { statSync } from 'node:fs'
import { failOn, type Problem } from '../../core/problem.ts'
import type { Log } from '../../core/run-context.ts'
import { shellWord } from '../../core/shell.ts'
import { resolvePath } from '../../parsing/text.ts'
import { count, duration } from '../../report/plain-text.ts'
import { encodeJobOutput } from '../job-output.ts'
import { matricesOf } from '../matrix.ts'
import { readRollout } from './step-inputs.ts'

/** Turns the fleet file into one job matrix per wave. */
export function selectClusters(log: Log): void {
  const rollout = readRollout()
  const matrices = matricesOf(rollout, [process.env.GITHUB_RUN_ID, process.env.GITHUB_RUN_ATTEMPT].join('/'))
  failOn(rollout.scripts.map(scriptProblem))

  for (const { name, clusters, soakMs } of rollout.waves) {
    const names = clusters.map((cluster) => cluster.name).join(', ')
    const soak = soakMs > 0 ? `; then a soak of ${duration(soakMs)}` : ''
    log.info(`Wave ${name}, ${count(clusters.length, 'cluster')}: ${names}${soak}`)
  }
  for (const warning of rollout.warnings) log.warning(warning)
  matrices.forEach((matrix, index) => core.setOutput(`wave-${index + 1}`, encodeJobOutput(matrix)))
}

/** A script that cannot run is named here, before the first wave has changed any cluster. */
function scriptProblem(script: string): Problem | undefined {
  const problem = (cause: string, fix: string): Problem => ({
    code: 'FLEET_INVALID',
    object: `script ${script}`,
    cause,
    fix,
  })
  const stats = statSync(resolvePath(`./${script}`), { throwIfNoEntry: false })
  if (!stats?.isFile()) {
    return problem(
      'the repository has no such file',
      "Give `before` and `after` a path from the repository's top, without arguments.",
    )
  }
  if (stats.mode & 0o100) return undefined
  return problem('it is not executable', `Run this, then commit: git update-index --chmod=+x -- ${shellWord(script)}`)
}
