import { expect, test } from '@jest/globals'
import { readFileSync } from 'node:fs'
import { parseFleet } from '../../../src/fleet/fleet-file.ts'
import { jsonSchema } from '../../../src/fleet/schema.ts'

const read = (path) => readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8')

function problemsOf(text) {
  try {
    parseFleet(text, 'fleet.yaml')
  } catch (error) {
    return error.problems
  }
  return []
}

test('a cluster gets the defaults, with its name filled in, and its own settings win', () => {
  const { clusters } = parseFleet(
    `version: 1
waves: [canary, prod]
defaults:
  wave: prod
  environment: env-{name}
  with: { cluster-outputs-path: 'outputs/{name}.json', gitops-overlay: public }
  secrets: { kubeconfig: 'KUBECONFIG_{name}' }
clusters:
  - name: prod-eu.1
    labels: { tier: 01 }
    runs-on: [self-hosted, vnet-eu]
    with: { gitops-overlay: private, gitops-revision: 1.10, wait: false, argocd-admin-users: [a, b] }
  - { name: dev, wave: canary, environment: '' }`,
    'fleet.yaml',
  )
  expect(clusters[0]).toEqual({
    name: 'prod-eu.1',
    wave: 'prod',
    labels: { tier: '01' },
    runsOn: ['self-hosted', 'vnet-eu'],
    environment: 'env-prod-eu.1',
    with: {
      'cluster-outputs-path': 'outputs/prod-eu.1.json',
      'gitops-overlay': 'private',
      'gitops-revision': '1.10',
      wait: 'false',
      'argocd-admin-users': 'a\nb',
    },
    secrets: { kubeconfig: 'KUBECONFIG_PROD_EU_1' },
  })
  expect(clusters[1]).toMatchObject({ wave: 'canary', runsOn: ['ubuntu-latest'], environment: '' })
})

test('a wave beats the defaults, a cluster beats its wave, and {wave} works like {name}', () => {
  const fleet = parseFleet(
    `version: 1
waves:
  - { name: pre-prod, soak: 1h30m, after: 'ci/{wave}.sh', with: { gitops-revision: v2, timeout: 1h } }
  - prod
defaults:
  environment: '{wave}'
  with: { gitops-revision: v1 }
  secrets: { script: 'KEY_{wave}' }
clusters:
  - { name: a, wave: pre-prod, with: { timeout: 2h } }
  - { name: b, wave: pre-prod, after: '' }
  - { name: c, wave: prod }`,
    'fleet.yaml',
  )
  expect([fleet.waves, [...fleet.soaksMs]]).toEqual([['pre-prod', 'prod'], [['pre-prod', 5_400_000]]])
  expect(fleet.clusters).toMatchObject([
    { environment: 'pre-prod', after: 'ci/pre-prod.sh', with: { 'gitops-revision': 'v2', timeout: '2h' } },
    { after: undefined, with: { timeout: '1h' }, secrets: { script: 'KEY_PRE_PROD' } },
    { environment: 'prod', with: { 'gitops-revision': 'v1' } },
  ])
})

test.each([
  ['{ region: us, tier: 01 }', 'team=a\nregion=us\ntier=01'],
  ['{ team: null }', 'region=eu'],
  ['tier=1', 'tier=1'],
  ['[tier=1]', 'tier=1'],
])('Bridge labels of %s on top of the defaults give %j', (own, expected) => {
  const defaults = 'defaults: { with: { gitops-bridge-labels: [team=a, region=eu] } }'
  const text = `version: 1\n${defaults}\nclusters: [{ name: a, with: { gitops-bridge-labels: ${own} } }]`
  expect(parseFleet(text, 'fleet.yaml').clusters[0].with['gitops-bridge-labels']).toBe(expected)
})

test("values are checked by the action's parsers, and a bad default is named once", () => {
  const own = '{ timeout: 45, gitops-revision: 1.10, azure-client-id: nope, sso: yes }'
  const text = `version: 1\ndefaults: { with: { wait: perhaps } }\nclusters:\n- { name: a, with: ${own} }\n- name: b`
  expect(problemsOf(text).map(({ object, cause }) => `${object} ${cause}`)).toEqual([
    'fleet.yaml:2 defaults.with.wait: it is neither true nor false',
    'fleet.yaml:4 clusters[0].with.timeout: it has no unit',
    'fleet.yaml:4 clusters[0].with.azure-client-id: it is not a GUID',
    'fleet.yaml:4 clusters[0].with.sso: it is not one of the choices',
  ])
})

test.each([
  `cluster-outputs: '{"cluster_name": "{name}"}'`,
  `gitops-bridge-annotations: 'a={{ .name }} {uid}'`,
  `kubeconfig-path: '\${HOME}/{name}'`,
  `timeout: ''`,
])('%s holds no unknown placeholder and no bad value', (entry) => {
  expect(problemsOf(`version: 1\nclusters: [{ name: a, with: { ${entry} } }]`)).toEqual([])
})

test("another language's {{wave}} and ${wave} stay as they are", () => {
  const text = "version: 1\nclusters: [{ name: a, with: { gitops-bridge-annotations: 'a={{wave}} ${wave} {wave}' } }]"
  expect(parseFleet(text, 'fleet.yaml').clusters[0].with['gitops-bridge-annotations']).toBe('a={{wave}} ${wave} all')
})

test('JSON works, and waves are optional', () => {
  const fleet = parseFleet(JSON.stringify({ version: 1, clusters: [{ name: 'a' }] }, null, '\t'), 'fleet.json')
  expect(fleet).toMatchObject({ waves: ['all'], clusters: [{ name: 'a', wave: 'all' }] })
})

test('anchors and merge keys work', () => {
  const text = 'version: 1\nclusters:\n- &a { name: a, environment: e }\n- { <<: *a, name: b }'
  expect(parseFleet(text, 'fleet.yaml').clusters[1]).toMatchObject({ name: 'b', environment: 'e' })
})

const CLUSTER = 'version: 1\nclusters:\n  - name: a\n'
test.each([
  ['', 1, 'the file must be a map'],
  ['version: 2\nclusters: [{ name: a }]', 1, 'version must be 1'],
  ['version: 1', 1, 'clusters is missing'],
  ['version: 1\nclusters: []', 2, 'at least one cluster'],
  [`${CLUSTER}  - wave: all`, 4, 'clusters[1].name is missing'],
  [`${CLUSTER}  - name: ../b`, 4, 'clusters[1].name must be up to 63 letters'],
  [`${CLUSTER}  - name: A`, 4, 'the name A is used twice'],
  [`${CLUSTER}    wave: prod`, 4, 'the wave prod, which `waves` does not list'],
  [`${CLUSTER}waves: [x, y]`, 3, 'a has no wave'],
  [`${CLUSTER}    wave: x\nwaves: [x, x]`, 5, 'listed twice'],
  [`${CLUSTER}waves: [a, b, c, d, e]`, 4, 'at most 4 waves'],
  [`${CLUSTER}    enviroment: prod`, 4, 'clusters[0].enviroment is not a known key'],
  [`${CLUSTER}    with:\n      wait: true\n      gitops-rep: x`, 6, 'gitops-rep is not an input'],
  [`${CLUSTER}    with:\n      mode: plan`, 5, 'cannot be set in the fleet file'],
  [`${CLUSTER}    with:\n      profile:`, 5, 'must be a value'],
  [`${CLUSTER}    with:\n      gitops-repo-token: hunter2`, 5, 'is a secret'],
  [`${CLUSTER}defaults:\n  with: { kubeconfig: hunter2 }`, 5, 'is a secret'],
  [`${CLUSTER}    with: { api-proxy-url: 'http://u:hunter2@proxy' }`, 4, 'holds a password'],
  [`${CLUSTER}    with: { api-proxy-url: 'http://hunter2hunter2hunter2@proxy' }`, 4, 'holds a password'],
  [`${CLUSTER}    secrets: { kubeconfig: '' }`, 4, 'must be the name of a secret'],
  [`${CLUSTER}    secrets: { kubeconfig: '\${{ hunter2 }}' }`, 4, 'must be the name of a secret'],
  [`${CLUSTER}    secrets: { profile: A }`, 4, 'is not a secret input'],
  [`${CLUSTER}    name: hunter2`, 4, 'repeats a key'],
  ['{"version": 1,\n"clusters": [],\n"clusters": []}', 3, 'repeats a key'],
  [`\`\`\`yaml\n${CLUSTER}\`\`\``, 1, 'is a Markdown code fence'],
  [`${CLUSTER}    environment:\u00a0prod`, 4, 'has a no-break space'],
  [`${CLUSTER}    labels:\n      \u00a0region: eu`, 5, 'has a no-break space'],
  [`${CLUSTER}---\n${CLUSTER}`, 4, 'more than one YAML document'],
  [`${CLUSTER}    with: &a { <<: *a }`, 4, 'alias'],
  [`${CLUSTER}    with: { <<: hunter2 }`, 4, 'merge key'],
  ['version: "2"\nclusters: [{ name: a }]', 1, 'version must be 1'],
  [`${CLUSTER}    with: { api-proxy-url: 'http://u:hunter2/x@proxy' }`, 4, 'holds a password'],
  [`${CLUSTER}  - name: b\ndefaults:\n  with: { gitops-repo: 'https://hunter2@a.test/b' }`, 6, 'credential'],
  ...[
    'https://hunter2@a.test/b',
    'https://me:hunter2@a.test/b',
    'https://me:hunter2/#x@a.test/b',
    'me:hunter2@a.test/b',
    'ssh://git:hunter2@a.test/b',
    'https://a.test/b?private_token=hunter2',
    'ghp_hunter2',
  ].map((repo) => [`${CLUSTER}    with: { gitops-repo: '${repo}' }`, 4, 'credential']),
  ...['{region}', '{Wave}', '{ wave }', '{{wave}}', '${wave}', '${{ matrix.name }}', '{name'].map((value) => [
    `${CLUSTER}    environment: '${value}'`,
    4,
    'environment has an unknown placeholder',
  ]),
  [`${CLUSTER}    runs-on: [a, '{region}']`, 4, 'runs-on has an unknown placeholder'],
  [`${CLUSTER}    secrets: { kubeconfig: 'K_{region}' }`, 4, 'kubeconfig has an unknown placeholder'],
  [`${CLUSTER}    labels: { a: '{region}' }`, 4, 'labels.a has an unknown placeholder'],
  [`${CLUSTER}waves:\n- name: w\n  with: { cluster-outputs-path: '{cluster}.json' }`, 6, 'unknown placeholder'],
  [`${CLUSTER}waves:\n- name: w\n  soak: 30`, 6, 'waves[0].soak is not a duration'],
  [`${CLUSTER}waves:\n- name: w\n  soak: 6h`, 6, 'of at most 5 h'],
  [`${CLUSTER}waves:\n- name: w\n  saok: 1m`, 6, 'waves[0].saok is not a known key'],
  [`${CLUSTER}waves:\n- name: w\n  with: { kubeconfig: hunter2 }`, 6, 'is a secret'],
  [`${CLUSTER}waves:\n- soak: 1m`, 5, 'waves[0].name is missing'],
  [`${CLUSTER}waves: [../w]`, 4, 'waves[0] must be up to 63 letters'],
  [`${CLUSTER}    after: ci/../../x.sh`, 4, 'inside the repository'],
  [`${CLUSTER}    before: /bin/true`, 4, 'inside the repository'],
  [`${CLUSTER}    with: { gitops-bridge-labels: { a: 'not a label' } }`, 4, 'not a label value'],
  [`${CLUSTER}    with: { gitops-bridge-annotations: { a: "b\\nc=d" } }`, 4, 'gitops-bridge-annotations'],
  [`${CLUSTER}    with: *hunter2`, 4, 'has no anchor'],
])('%j is refused at line %d: %s', (text, line, cause) => {
  const problems = problemsOf(text)
  expect(problems).toMatchObject([{ code: 'FLEET_INVALID', object: `fleet.yaml:${line}` }])
  expect(problems[0].cause).toContain(cause)
  expect(JSON.stringify(problems)).not.toContain('hunter2')
})

test.each([`${CLUSTER}---\n`, `---\n${CLUSTER}---\n# end\n`, CLUSTER.replace('1', '"1"'), `${CLUSTER.trim()}\u00a0`])(
  '%j is read',
  (text) => expect(parseFleet(text, 'fleet.yaml')).toEqual(parseFleet(CLUSTER, 'fleet.yaml')),
)

test.each(['git@a.test:b/c.git', 'ssh://git@a.test/b', 'https://org@dev.azure.com/org/a/_git/b', 'org/{name}'])(
  'the user name in %s is no credential',
  (repo) => expect(problemsOf(`${CLUSTER}    with: { gitops-repo: '${repo}' }`)).toEqual([]),
)

test('each of 2,000 clusters may use one anchor', () => {
  const others = Array.from({ length: 2000 }, (_, index) => `  - { name: c${index}, with: *shared }\n`)
  const { clusters } = parseFleet(`${CLUSTER}    with: &shared { profile: p }\n${others.join('')}`, 'fleet.yaml')
  expect(clusters[2000].with).toEqual({ profile: 'p' })
})

test('a tag that does not fit is no crash', () => {
  expect(problemsOf(`${CLUSTER}    with: { !!merge a: b }`)).toMatchObject([{ code: 'FLEET_INVALID' }])
})

test('all faults are reported together', () => {
  const problems = problemsOf(`${CLUSTER}    one: 1\n  - name: b\n    two: 2`)
  expect(problems.map(({ object }) => object)).toEqual(['fleet.yaml:4', 'fleet.yaml:6'])
})

test('the published schema is current; if not, run `node scripts/fleet-schema.ts`', () => {
  expect(JSON.parse(read('fleet/fleet.schema.json'))).toEqual(jsonSchema())
})

test('the example in the manual is valid', () => {
  const [, example] = /```yaml\n(# yaml-language-server[^]*?)```/.exec(read('docs/fleet.md'))
  expect(parseFleet(example, 'fleet.yaml').waves).toEqual(['canary', 'prod'])
})
