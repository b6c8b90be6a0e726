import * as core from '@actions/core'
import { Failure, messageOf } from '../core/problem.ts'
import { ActionsLog } from '../report/actions-log.ts'
import { logProblems } from '../report/problem-log.ts'
import { invalidInput } from './request.ts'
import { checkSecrets, outputSettings, writeRecord } from './tasks/cluster.ts'
import { gate, soak } from './tasks/gate.ts'
import { comment, report } from './tasks/report.ts'
import { selectClusters } from './tasks/select.ts'

/** fleet/action.yml says in which job of the workflow each task runs. */
const TASKS = new Map<string, (log: ActionsLog) => Promise<void> | void>([
  ['select', selectClusters],
  ['settings', outputSettings],
  ['check-secrets', checkSecrets],
  ['record', writeRecord],
  ['soak', soak],
  ['gate', gate],
  ['report', report],
  ['comment', comment],
])

const log = new ActionsLog()
try {
  const task = TASKS.get(core.getInput('task'))
  if (!task) throw invalidInput('task', 'there is no such task', `Give one of ${[...TASKS.keys()].join(', ')}.`)
  await task(log)
} catch (error) {
  process.exitCode = 1
  if (error instanceof Failure) {
    logProblems(error.problems, log)
    core.setOutput('problems', error.problems)
  } else {
    log.error('INTERNAL', (error instanceof Error && error.stack) || messageOf(error))
  }
}
