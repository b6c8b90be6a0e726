// The rules for imports in src/, type imports included. docs/contributing.md explains the layers.

// A folder may import itself and the layers before its own.
const LAYERS = [
  ['core'],
  ['kube', 'azure', 'git', 'parsing'],
  ['manifests', 'access'],
  ['run'],
  ['features'],
  ['engines'],
  ['bootstrap', 'inputs', 'report'],
  ['invocation', 'fleet'],
  ['cli'],
]

const folders = (names) => `^src/(${names.join('|')})/`

const layerRules = LAYERS.flatMap((layer, index) =>
  layer.map((folder) => ({
    name: `layer-of-${folder}`,
    severity: 'error',
    from: { path: folders([folder]) },
    to: { path: '^src/', pathNot: folders([folder, ...LAYERS.slice(0, index).flat()]) },
  })),
)

export default {
  forbidden: [
    { name: 'no-cycle', severity: 'error', from: {}, to: { circular: true } },
    ...layerRules,
    {
      name: 'folder-without-layer',
      severity: 'error',
      from: {},
      to: { path: '^src/[^/]+/', pathNot: folders(LAYERS.flat()) },
    },
    {
      name: 'engines-stay-apart',
      severity: 'error',
      from: { path: '^src/engines/([^/]+)/' },
      to: { path: '^src/engines/[^/]+/', pathNot: '^src/engines/$1/' },
    },
  ],
  options: { includeOnly: '^src/', tsPreCompilationDeps: true },
}
