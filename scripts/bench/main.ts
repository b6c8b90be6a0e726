// `npm run bench`, or `npm run bench -- cold warm` for some of it. Prints the figures of docs/performance.md.
import { cpus, totalmem } from 'node:os'
import { parseArgs } from 'node:util'
import { catalog } from './catalog.ts'
import { cold } from './cold.ts'
import { fleet } from './fleet.ts'
import { scale } from './scale.ts'
import { secrets } from './secrets.ts'
import { tree } from './tree.ts'
import { waiting } from './waiting.ts'
import { warm } from './warm.ts'

const BENCHMARKS = { cold, warm, waiting, scale, tree, secrets, catalog, fleet }

const { values, positionals } = parseArgs({
  options: { times: { type: 'string', default: '5' } },
  allowPositionals: true,
})
const names = positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)
if (!names.every((name) => name in BENCHMARKS))
  throw new Error(`The benchmarks are: ${Object.keys(BENCHMARKS).join(', ')}.`)
// The servers end in an exit handler, which a signal would skip.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(130))

const crds = process.env.SANDBOX_CRDS ? 'upstream CRDs' : 'open-schema CRDs'
console.log(
  `${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}, ${crds}`,
)
for (const name of names) await BENCHMARKS[name](Number(values.times))
