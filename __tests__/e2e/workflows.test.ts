import { describe, expect, test } from '@jest/globals'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'yaml'
import { FILE_INPUTS, FILE_SECRETS, MOST_WAVES } from '../../src/fleet/schema.ts'
import { execute } from '../sandbox/execute.ts'
import { PROJECT, scratch } from '../sandbox/run-folder.ts'

const read = (path) => readFileSync(join(PROJECT, path), 'utf8')

test.each(readdirSync(join(PROJECT, '.github/workflows')))(
  '%s pins actions, and has no expression in a script',
  (file) => {
    const { permissions, jobs } = parse(read(`.github/workflows/${file}`), { maxAliasCount: -1 })
    // Only the fleet's comment job takes the permissions of its caller.
    const unlimited = Object.keys(jobs).filter((id) => !jobs[id].permissions && JSON.stringify(permissions) !== '{}')
    expect(unlimited).toEqual(file === 'fleet.yml' ? ['comment'] : [])
    for (const { uses = './', run = '' } of Object.values(jobs).flatMap((job) => job.steps ?? job)) {
      expect(uses).toMatch(/^\.\/|@[0-9a-f]{40}$/)
      expect(run).not.toContain('${{')
    }
  },
)

describe('fleet.yml', () => {
  const { on, jobs } = parse(read('.github/workflows/fleet.yml'), { maxAliasCount: -1 })
  const inputsOf = (id) => jobs['wave-1'].steps.find((step) => step.id === id).with

  test('passes on every input and secret that a fleet file can give', () => {
    for (const name of FILE_INPUTS) expect(inputsOf('action')[name]).toContain(`steps.settings.outputs.${name} }}`)
    for (const name of FILE_SECRETS) {
      const secret = `secrets[steps.settings.outputs.secret-${name} || '${name}']`
      expect(inputsOf('action')[name]).toContain(secret)
      expect(inputsOf('check')['present-secrets']).toContain(`${name}=\${{ ${secret} != '' }}`)
      expect(on.workflow_call.secrets[name]).toEqual({ required: false })
    }
  })

  test('queues the jobs of one cluster, which act cannot show', () => {
    const locks = Object.values(jobs).flatMap(({ strategy, concurrency }) => (strategy ? [concurrency] : []))
    expect(locks).toEqual(Array(2 * MOST_WAVES - 1).fill({ group: '${{ matrix.lock }}', queue: 'max' }))
  })

  test('gives its own actions only inputs that they have', () => {
    const steps = Object.values(jobs).flatMap(({ steps }) => steps)
    for (const step of steps.filter(({ uses }) => uses?.startsWith('./'))) {
      const { inputs } = parse(read(join(step.uses.replace('.aro-gitops-bootstrap', ''), 'action.yml')))
      expect(Object.keys(inputs)).toEqual(expect.arrayContaining(Object.keys(step.with)))
    }
  })

  test('has a job for each wave, and the later ones differ from the second only in their number', () => {
    const shifted = (job, by) =>
      JSON.stringify({ ...job, steps: undefined }).replace(
        /(?<=wave[- ]|gate-|soak-|verify-|"WAVE":)\d/g,
        (n) => Number(n) + by,
      )
    for (let wave = 3; wave <= MOST_WAVES; wave++) {
      for (const [kind, first] of [
        ['wave', 2],
        ['soak', 1],
        ['verify', 1],
        ['gate', 1],
      ]) {
        const model = jobs[`${kind}-${first}`]
        expect(jobs[`${kind}-${first + wave - 2}`]).toEqual({
          ...JSON.parse(shifted(model, wave - 2)),
          steps: model.steps,
        })
      }
    }
    expect(jobs.report.needs).toContain(`wave-${MOST_WAVES}`)
  })
})

describe('the release script, with a stand-in for gh', () => {
  const GH = `#!/bin/sh\ncase "$2" in */matching-refs/*) printf "$TAGS" ;; *) echo "$*" >> calls ;; esac\n`
  const CREATE = 'release create v1.10.0 --repo org/a --target new --title v1.10.0 --generate-notes'
  const MOVE = 'api repos/org/a/git/refs/tags/v1 --silent --method PATCH -f sha=new -F force=true'

  async function release(tags, branch = 'main') {
    const cwd = scratch('release')
    writeFileSync(join(cwd, 'package.json'), '{ "version": "1.10.0" }')
    writeFileSync(join(cwd, 'gh'), GH, { mode: 0o755 })
    writeFileSync(join(cwd, 'calls'), '')
    const TAGS = tags.map((tag) => `refs/tags/${tag}\n`).join('')
    const github = { GITHUB_REPOSITORY: 'org/a', GITHUB_SHA: 'new', GITHUB_REF: `refs/heads/${branch}` }
    const env = { PATH: `${cwd}:${process.env.PATH}`, DEFAULT_BRANCH: 'main', TAGS, ...github }
    const outcome = await execute(join(PROJECT, '.github/release.sh'), [], { cwd, env })
    return { ...outcome, calls: readFileSync(join(cwd, 'calls'), 'utf8').split('\n').filter(Boolean) }
  }

  test.each([
    [[], [CREATE, 'api repos/org/a/git/refs --silent -f ref=refs/tags/v1 -f sha=new']],
    [
      ['v1 old', 'v1.9.0 old'],
      [CREATE, MOVE],
    ],
    [
      ['v1 old', 'v1.10.0 new'],
      ['release view v1.10.0 --repo org/a', MOVE],
    ],
  ])('publishes over the tags %j', async (tags, calls) => {
    expect(await release(tags)).toMatchObject({ exitCode: 0, calls })
  })

  test.each([
    [[], 'feature', 'from main only'],
    [['v1.10.0 old'], 'main', 'another commit'],
    [['v1.11.0 old'], 'main', 'must not move back'],
  ])('refuses %j on %s', async (tags, branch, cause) => {
    expect(await release(tags, branch)).toMatchObject({
      exitCode: 1,
      calls: [],
      stdout: expect.stringContaining(cause),
    })
  })
})
