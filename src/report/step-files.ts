import * as core from '@actions/core'
import { appendFileSync, mkdtempSync, rmdirSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Failure, messageOf } from '../core/problem.ts'

/** Fails unless the runner's folder for temporary files takes new ones. */
export function checkTempFolder(): void {
  try {
    rmdirSync(newFolder())
  } catch (error) {
    throw unusableTempFolder(error)
  }
}

export function unusableTempFolder(error: unknown): Failure {
  return new Failure({
    code: 'INPUT_INVALID',
    object: `environment variable ${process.env.RUNNER_TEMP ? 'RUNNER_TEMP' : 'TMPDIR'}`,
    cause: `the action cannot write to that folder (${messageOf(error)})`,
    fix: "Make it name a folder with free space that the job's user may write to. In a container job, check its mount.",
  })
}

function newFolder(): string {
  return mkdtempSync(join(process.env.RUNNER_TEMP || tmpdir(), 'aro-gitops-bootstrap-'))
}

/** Writes a file that only this user can read, in a folder of its own that the runner removes after the job. */
export function writeStepFile(name: string, content: string): string {
  const path = join(newFolder(), name)
  writeFileSync(path, content, { mode: 0o600 })
  return path
}

/** Writes the kubeconfig for later steps, and points KUBECONFIG at it. src/post.ts removes the file. */
export function exportKubeconfig(kubeconfig: string): void {
  const path = writeStepFile('kubeconfig', kubeconfig)
  core.saveState('kubeconfig', path)
  core.exportVariable('KUBECONFIG', path)
  core.setOutput('kubeconfig-path', path)
}

/** Appends to the job summary. Outside a runner there is none, and nothing is written. */
export function writeSummary(markdown: string): void {
  const path = process.env.GITHUB_STEP_SUMMARY
  if (path) appendFileSync(path, markdown)
}
