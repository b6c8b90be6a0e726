import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { describe, expect, test } from '@jest/globals'
import { parse } from 'yaml'
import { outputsOf } from '../../../src/report/outputs.ts'
import { INPUT_NAMES } from '../../../src/inputs/names.ts'
import { readReportSettings } from '../../../src/inputs/report-settings.ts'
import { stepInputs } from '../../../src/inputs/step-inputs.ts'
import { emptyResult } from '../../../src/core/result.ts'
import { KUBECONFIG, PASSWORD, PULL_SECRET, TOKEN } from './samples.ts'
import { base64, inStep, read, refusalsOf, settingsOf, writeFile } from './step.ts'

const ROOT = resolve(import.meta.dirname, '../../..')
const action = parse(readFileSync(resolve(ROOT, 'action.yml'), 'utf8'))
const DEFAULTS = Object.fromEntries(Object.entries(action.inputs).map(([name, input]) => [name, input.default ?? '']))
const AGE_KEY = `AGE-SECRET-KEY-1${'Q'.repeat(58)}`

describe('action.yml', () => {
  test('declares the inputs that the code knows', () => {
    expect(Object.keys(action.inputs)).toEqual([...INPUT_NAMES])
  })

  test('declares the outputs that the code sets', () => {
    const known = { cluster: { name: 'a', apiUrl: 'a' }, overlay: 'a', argocdUrl: 'a', ssoStatus: 'off' }
    const sync = { status: 'a', health: 'a', revision: 'a' }
    const result = {
      ...emptyResult(new Date()),
      ...known,
      consoleUrl: 'a',
      consoleStatus: 'skipped',
      sync,
      problems: [{ code: 'DRIFT' }],
    }
    const declared = Object.keys(action.outputs).filter((name) => !name.endsWith('-path'))
    expect(declared.sort()).toEqual(Object.keys(outputsOf(result)).sort())
  })

  test('has the defaults that an empty input has', () => {
    expect(settingsOf(DEFAULTS)).toEqual(settingsOf({}))
    expect(settingsOf({})).toMatchObject({ mode: 'apply', dryRun: false, wait: true, timeoutMs: 2_700_000 })
  })

  test.each(INPUT_NAMES.filter((name) => name !== 'github-token'))('%s is checked', (name) => {
    expect(read({ [name]: '[\u0007' }).problems).toContainEqual(expect.objectContaining({ object: `input ${name}` }))
  })
})

describe('settings', () => {
  test('are frozen all the way down', () => {
    const { argocd } = settingsOf({ 'argocd-admin-users': 'a' })
    expect(() => argocd.adminUsers.push('b')).toThrow('not extensible')
  })

  test('know the folder of the action', () => {
    expect(settingsOf({}, { RUNNER_TEMP: '/scratch' }).runner).toEqual({ actionRoot: ROOT, temp: '/scratch' })
  })

  test('take any letter case and white space', () => {
    expect(settingsOf({ mode: ' Plan\n', 'dry-run': '1', wait: 'FALSE', engine: 'Flux' })).toMatchObject({
      mode: 'plan',
      dryRun: true,
      wait: false,
      engine: 'flux',
    })
  })

  test.each([
    ['90s', 90],
    ['1h30m', 5400],
    ['1H 30M', 5400],
    ['1.5h', 5400],
  ])('timeout %s', (timeout, seconds) => {
    expect(settingsOf({ timeout }).timeoutMs).toBe(seconds * 1000)
  })

  test.each([
    ['45', 'no unit'],
    ['500ms', 'not a duration'],
    ['-1m', 'not a duration'],
    ['0s', 'between'],
    ['25h', 'between'],
  ])('timeout %s is refused', (timeout, cause) =>
    expect(refusalsOf({ timeout })).toEqual([expect.stringContaining(cause)]),
  )

  test('every bad input is reported at once, after the secrets are masked', () => {
    const { problems, masks } = read({
      mode: 'destroy',
      'job-summary': 'maybe',
      kubeconfig: KUBECONFIG,
      'kubeconfig-path': writeFile('other', KUBECONFIG.replace(TOKEN, 'planted-second-token')),
      'pull-secret': PULL_SECRET.replace('}}}', '},"quay.io":{"auth":"?"}}}'),
      'sops-age-key': AGE_KEY,
    })
    expect(problems.map(({ object }) => object)).toEqual(
      ['mode', 'kubeconfig', 'pull-secret', 'job-summary', 'sops-age-key'].map((name) => `input ${name}`),
    )
    expect(masks).toEqual(expect.arrayContaining([TOKEN, 'planted-second-token', PASSWORD, AGE_KEY]))
  })

  test('the report settings survive bad values', () => {
    const report = (inputs) => inStep(inputs, {}, () => readReportSettings(stepInputs()))
    expect(report({ 'job-summary': 'maybe', 'pr-comment': 'maybe', mode: 'maybe' })).toEqual({
      mode: 'apply',
      jobSummary: true,
      prComment: false,
    })
    expect(report({ 'job-summary': 'False', 'pr-comment': 'true', 'github-token': 't' })).toEqual({
      mode: 'apply',
      jobSummary: false,
      prComment: true,
      githubToken: 't',
    })
  })

  test('a pull secret without registry.redhat.io gets a warning', () => {
    expect(read({ 'pull-secret': PULL_SECRET }).warnings).toEqual([])
    const { warnings } = read({ 'pull-secret': PULL_SECRET.replace('registry.redhat.io', 'quay.io') })
    expect(warnings).toEqual([expect.stringContaining('no credential for registry.redhat.io')])
  })

  test('pull_request_target allows only a dry run', () => {
    const env = { GITHUB_EVENT_NAME: 'pull_request_target' }
    expect(read({ mode: 'plan' }, env).problems).toMatchObject([{ code: 'EVENT_UNSAFE' }])
    expect(read({ 'dry-run': 'true' }, env).problems).toEqual([])
  })
})

describe('unknown inputs', () => {
  test.each(
    Object.entries({
      dry_run: 'dry-run',
      dryRun: 'dry-run',
      'dyr-run': 'dry-run',
      'dry-runs': 'dry-run',
      GITOPS_DRY_RUN: 'dry-run',
      mod: 'mode',
      'kube-config': 'kubeconfig',
      'kubeconfig-file': 'kubeconfig-path',
      overlay: 'gitops-overlay',
      'git-repo': 'gitops-repo',
      'azure-tenant-id': 'tenant-id',
      'argocd-admin-group': 'argocd-admin-groups',
    }),
  )('%s suggests %s', (given, meant) => {
    expect(read({ [given]: 'true' }).problems).toMatchObject([{ code: 'INPUT_UNKNOWN', fix: `Rename it to ${meant}.` }])
  })

  test("a job's own INPUT_ variables are left alone", () => {
    expect(refusalsOf({ environment: 'a', clusters: 'a', 'fleet-file': 'a', path: 'a', shard: 'a' })).toEqual([])
  })
})

describe('engines', () => {
  test('Flux takes the defaults of the inputs for Argo CD, and nothing else', () => {
    expect(refusalsOf({ ...DEFAULTS, engine: 'flux' })).toEqual([])
    expect(refusalsOf({ sso: 'required', 'cluster-admin-groups': 'a', engine: 'flux' })).toEqual([])
    const inputs = { 'argocd-admin-groups': 'a', 'argocd-admin-users': 'a', 'gitops-bridge': 'true' }
    expect(refusalsOf({ ...inputs, engine: 'flux' })).toEqual(
      Object.keys(inputs).map((name) => `input ${name}: only Argo CD has it, and the engine is flux`),
    )
  })

  test('an age key may come bare, with its comments or in base64', () => {
    const file = `# created: 2026-01-01\r\n# public key: age1abc\r\n${AGE_KEY}\r\n`
    for (const key of [AGE_KEY, file, base64(file)]) {
      expect(read({ engine: 'flux', 'sops-age-key': key })).toMatchObject({
        settings: { sopsAgeKey: `${AGE_KEY}\n` },
        masks: [AGE_KEY],
      })
    }
    expect(refusalsOf({ engine: 'flux', 'sops-age-key': 'age1abc' })).toEqual([
      expect.stringContaining('no secret key'),
    ])
  })
})
