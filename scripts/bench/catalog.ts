// A package that a large catalog lacks. Before the action says so, it makes sure that the catalog's list is complete.
import { median, onCluster, repeat, row, seconds, table, USAGE_ENV, usageOf } from './measure.ts'

const PACKAGES = 600
/** A real package has a long description and sample resources for each of its channels. */
const DESCRIPTION = 'What this operator does. '.repeat(2400)
const MISSING = [['web-terminal'], ['web-terminal', 'compliance-operator', 'openshift-external-secrets-operator']]

export const catalog = (times) =>
  onCluster({}, async (cluster) => {
    const names = Array.from({ length: PACKAGES }, (_, index) => `package-${index}`)
    await cluster.olm.addPackage(...names.map((name) => ({ name, description: DESCRIPTION })))
    const megabytes = JSON.stringify(cluster.peekAll('PackageManifest')).length / 1e6

    table('Packages', 'Size of their list', 'Missing', 'Whole run', "The action's CPU time", 'Peak memory')
    for (const missing of MISSING) {
      await cluster.olm.unlist(...missing)
      const runs = await repeat(times, () => cluster.run({ env: USAGE_ENV }))
      const other = runs.find(({ outputs }) => outputs['error-code'] !== 'PACKAGE_MISSING')
      if (other) throw new Error(`A run did not miss the package:\n${other.log}`)
      const usages = runs.map(usageOf)
      row(
        PACKAGES,
        `${Math.round(megabytes)} MB`,
        missing.length,
        seconds(median(runs.map(({ ms }) => ms))),
        seconds(median(usages.map(({ cpuMs }) => cpuMs))),
        `${Math.round(Math.max(...usages.map(({ mebibytes }) => mebibytes)))} MiB`,
      )
    }
  })
