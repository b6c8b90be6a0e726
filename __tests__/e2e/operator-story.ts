import { manifest } from '../sandbox/api/objects.ts'

export const SHARED = 'openshift-operators'
export const WEB_TERMINAL = `${SHARED}/web-terminal`

/** Without Terraform's outputs there is no External Secrets wiring to wait for. */
export const withInputs = (inputs = {}) => ({ inputs: { 'cluster-outputs-path': '', ...inputs } })

export function subscription(id, spec = {}) {
  const source = { source: 'redhat-operators', sourceNamespace: 'openshift-marketplace' }
  return manifest('Subscription', id, { spec: { name: id.split('/')[1], ...source, ...spec } })
}

export const problemOf = (run, code) => run.result.problems.find((problem) => problem.code === code)
export const codesOf = (run) => run.result.problems.map(({ code }) => code).sort()
export const phasesOf = (run) => Object.fromEntries(run.result.operators.map((one) => [one.package, one.phase]))

/** Runs the `oc` commands that end a line of a fix, as a user would. */
export async function follow(cluster, { fix }) {
  for (const command of /: (oc .*)/.exec(fix)[1].split(' && ')) {
    await cluster.kubectl(command.replaceAll("'", '').split(' ').slice(1))
  }
}

export const operatorOf = (run, name) => JSON.parse(run.outputs.operators).find((one) => one.package === name)
