// The fleet's selection and report on a large fleet.
import { runAction } from '../../__tests__/sandbox/runner/action.ts'
import { operator, sampleResult } from '../../__tests__/unit/report/sample-result.ts'
import { recordOf } from '../../src/fleet/record.ts'
import { repeat, row, spread, succeeding, table } from './measure.ts'

const NAMES = Array.from({ length: 2000 }, (_, index) => `cluster-${index}`)

const entryOf = (name, index) => `
  - name: ${name}
    wave: ${index < 16 ? 'canary' : 'prod'}
    labels: { region: region-${index % 9} }
    runs-on: [self-hosted, vnet-${index % 9}]
    environment: prod
    with: { gitops-overlay: private }
    secrets: { gitops-repo-token: CONFIG_REPO_TOKEN }`

function resultOf(index) {
  const operators = [...'abcd'].map((name) => operator(name, index % 50 ? '1.2.3' : '1.2.0'))
  return sampleResult({ operators })
}

export async function fleet(times) {
  const fleetFile = `version: 1\nwaves: [canary, prod]\nclusters:${NAMES.map(entryOf).join('')}\n`
  const records = NAMES.map((name, index) => [`records/${name}.json`, JSON.stringify(recordOf(resultOf(index)))])
  const cases = {
    Sharding: {
      action: 'fleet',
      inputs: { task: 'select', request: JSON.stringify({ shard: '2/8' }) },
      files: { 'fleet.yaml': fleetFile },
    },
    Report: {
      action: 'fleet',
      inputs: {
        task: 'report',
        'records-path': 'records',
        'select-result': 'success',
        'wave-jobs': 'true success\ntrue success',
      },
      files: { 'fleet.yaml': fleetFile, ...Object.fromEntries(records) },
    },
  }
  table(`A fleet of ${NAMES.length} clusters`, 'Median (range)', 'Summary')
  for (const [name, options] of Object.entries(cases)) {
    const runs = await repeat(times, () => succeeding(runAction(options)))
    row(name, spread(runs.map(({ ms }) => ms)), `${Math.round(Buffer.byteLength(runs[0].summary) / 1024)} KiB`)
  }
}
