import { failOn, Failure, messageOf } from '../core/problem.ts'
import type { RunContext } from '../core/run-context.ts'
import { publicEnvironment, runProgram } from '../core/subprocess.ts'
import type { Manifest } from '../kube/objects.ts'
import { dataProblem } from './data-fields.ts'
import { findKustomize } from './kustomize.ts'
import { parseManifests } from './parse.ts'
import { explainRenderError } from './render-error.ts'
import { secretFields } from './secrets.ts'

/** Builds a kustomization, given as an absolute path, with the first renderer on PATH, and masks its Secrets. */
export async function renderOverlay(folder: string, { deadline, log }: RunContext): Promise<Manifest[]> {
  const object = `overlay ${folder}`
  const renderer = await findKustomize()
  if (!renderer) {
    const cause = 'none of kustomize, kubectl and oc is on PATH to render it'
    const fix =
      'Install one in an earlier step, for example with `uses: azure/setup-kubectl@v4`, or leave out overlays-path.'
    throw new Failure({ code: 'KUSTOMIZE_MISSING', object, cause, fix })
  }

  const { program, verb } = renderer
  const command = `${program} ${verb} ${folder}`
  const invalid = (cause: string): Failure =>
    new Failure({ code: 'OVERLAY_INVALID', object, cause, fix: `Run \`${command}\` and correct what it reports.` })

  log.info(`Rendering with ${command}`)
  // A remote base that wants a password must fail, not ask.
  const env = { ...publicEnvironment(), GIT_TERMINAL_PROMPT: '0' }
  const options = { cwd: process.cwd(), env, signal: deadline.signal }
  const { code, stdout, stderr } = await runProgram(program, [verb, folder], options).catch((error: unknown) => {
    if (deadline.signal.aborted) throw deadline.interruption(object, `${program} is still rendering it`)
    throw invalid(`${program} did not run: ${messageOf(error)}`)
  })
  if (code !== 0) throw invalid(`${program} cannot build it: ${explainRenderError(stderr)}`)

  const objects = parseManifests(stdout, `the output of ${command}`)
  for (const field of secretFields(objects)) log.mask(field)
  failOn(objects.map(dataProblem))
  return objects
}
