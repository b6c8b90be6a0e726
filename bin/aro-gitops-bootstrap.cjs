#!/usr/bin/env node
// An older Node cannot even parse the bundle, so this file checks the version first, in syntax that it can parse.
const OLDEST_NODE = 24

if (parseInt(process.versions.node, 10) < OLDEST_NODE) {
  console.error(`aro-gitops-bootstrap needs Node.js ${OLDEST_NODE} or later, and this is ${process.versions.node}.`)
  process.exitCode = 2
} else {
  import('../dist/cli/index.js')
}
