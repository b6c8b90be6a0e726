import { expect, test } from '@jest/globals'
import { KUBECONFIG, PULL_SECRET } from './samples.ts'
import { base64, refusalsOf, settingsOf } from './step.ts'

const fenced = (text, language = '') => `\`\`\`${language}\n${text.trimEnd()}\n\`\`\`\n`
const PRETTY_PULL_SECRET = JSON.stringify(JSON.parse(PULL_SECRET), null, 2)

test.each([
  ['cluster-outputs', fenced('{"cluster_name": "a"}', 'json'), 'line 1 is a Markdown code fence'],
  ['cluster-outputs', fenced('cluster_name = "a"', 'hcl'), 'line 1 is a Markdown code fence'],
  ['cluster-outputs', 'cluster_name = "a"\n```', 'line 2 is a Markdown code fence'],
  ['cluster-outputs', '~~~\ncluster_name: a\n~~~', 'line 1 is a Markdown code fence'],
  ['kubeconfig', `\n${fenced(KUBECONFIG, 'yaml')}`, 'line 2 is a Markdown code fence'],
  ['kubeconfig', `${KUBECONFIG}\`\`\``, 'line 13 is a Markdown code fence'],
  ['kubeconfig', fenced(base64(KUBECONFIG)), 'line 1 is a Markdown code fence'],
  ['pull-secret', fenced(PULL_SECRET), 'line 1 is a Markdown code fence'],
  ['argocd-admin-groups', fenced('admins'), 'line 1 is a Markdown code fence'],

  ['cluster-outputs', 'cluster_name: a\napi_url:\u00a0https://a.test', 'line 2 has a no-break space'],
  ['cluster-outputs', 'cluster_name: a\napi_url\u00a0: https://a.test', 'line 2 has a no-break space'],
  ['cluster-outputs', '{"cluster_name": "a",\n\u00a0"api_url": "https://a.test"}', 'line 2 has a no-break space'],
  ['cluster-outputs', '{\n"cluster_name":\u00a0"a"}', 'line 2 has a no-break space'],
  ['cluster-outputs', '{\n"cluster_name"\u202f: "a"}', 'line 2 has a no-break space'],
  ['cluster-outputs', 'cluster_name\u00a0= "a"', 'line 1 has a no-break space'],
  ['cluster-outputs', 'location = "b"\ncluster_name =\u00a0"a"', 'line 2 has a no-break space'],
  ['kubeconfig', KUBECONFIG.replace('    user:', '\u00a0\u00a0\u00a0\u00a0user:'), 'line 12 has a no-break space'],
  ['kubeconfig', KUBECONFIG.replace('- name: admin', '-\u00a0name: admin'), 'line 8 has a no-break space'],
  ['kubeconfig', KUBECONFIG.replace('token: ', 'token:\u00a0'), 'line 12 has a no-break space'],
  ['pull-secret', PRETTY_PULL_SECRET.replace('  "email"', '\u00a0 "email"'), 'line 5 has a no-break space'],
  ['argocd-admin-groups', 'admins\nPlatform\u00a0Team', 'line 2 has a no-break space'],

  ['cluster-outputs', '{"cluster_name": "a",\n"x": {"cluster_name": "}\\""},\n"cluster_name": "b"}', 'line 3 repeats'],
  ['cluster-outputs', '{"cluster_name": "a",\n"cluster\\u005fname": "b"}', 'line 2 repeats a key'],
  ['cluster-outputs', 'cluster_name: a\ncluster_name: b', 'line 2 repeats a key'],
  ['cluster-outputs', 'CLUSTER_NAME=a\n\nCLUSTER_NAME=b', 'line 3 repeats a key'],
  ['kubeconfig', '{"clusters": [{"name": "a",\n"name": "b"}]}', 'line 2 repeats a key'],
  ['pull-secret', PULL_SECRET.replace('}}}', '},\n"registry.redhat.io": {}}}'), 'line 2 repeats a key'],
])('%s %j: %s', (input, text, cause) => {
  expect(refusalsOf({ [input]: text })).toEqual([expect.stringContaining(`input ${input}: ${cause}`)])
})

test.each([
  '# a:\u00a0b\ncluster_name: a\nnote: "b:\u00a0c"\nprice: 5\u00a0EUR\nsteps: |\n  ```\n  \u00a0d\n  ```',
  'cluster_name: \u00a0a\u00a0',
  'CLUSTER_NAME=a\nOTHER=1\nOTHER=2',
  'CLUSTER_NAME=\u00a0a\u00a0\nCLUSTER_NAME=\u00a0a',
  'cluster_name = "a"\nsteps = <<EOT\n```\nb\u00a0= c\n```\nEOT',
  '{"cluster_name": "a", "list": [{"b": "b"}, {"b": ["b", "b"]}], "b": "\u00a0"}',
])('they do no harm in %j', (text) => {
  expect(settingsOf({ 'cluster-outputs': text }).cluster.name).toBe('a')
})
