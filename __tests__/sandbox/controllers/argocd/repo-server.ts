// Clones with real git and renders with real kustomize and Helm.
import fs from 'node:fs'
import { join } from 'node:path'
import { parse, parseAllDocuments, stringify } from 'yaml'
import { output } from '../../execute.ts'
import { scratch, tool } from '../../run-folder.ts'

const CREDENTIAL_HELPER = `!f() { printf 'username=%s\\npassword=%s\\n' "$USERNAME" "$PASSWORD"; }; f`

/**
 * Resolves `{sha, tag, objects, folders}`. An error has `stage`: clone, revision, path or build.
 * `pickTag` gets the tags, the one with the latest commit first, and may choose one in place of `revision`.
 */
export async function renderSource(source, baseEnv, signal) {
  const { url, revision = 'HEAD', path = '.', credentials = {}, patches = [], generatesKustomization } = source
  const { pickTag, followsRedirects = true } = source
  const folder = scratch('clone')
  const tree = join(folder, 'tree')
  const env = { ...baseEnv, ...credentialEnv(credentials, folder), HOME: folder, GIT_TERMINAL_PROMPT: '0' }
  const run = (program, ...args) => output(tool(program), args, { cwd: folder, env, signal })
  let stage = 'clone'
  try {
    const redirects = `http.followRedirects=${followsRedirects}`
    await run('git', '-c', redirects, 'clone', '--quiet', '--template=', '--no-checkout', '--', url, tree)
    stage = 'revision'
    const resolve = (name) => run('git', '-C', tree, 'rev-parse', '--verify', `${name}^{commit}`)
    const branch = `origin/${revision.replace('refs/heads/', '')}`
    const tag = pickTag?.((await run('git', '-C', tree, 'tag', '--sort=-*committerdate')).split('\n').filter(Boolean))
    const sha = (await (tag ? resolve(`refs/tags/${tag}`) : resolve(branch).catch(() => resolve(revision)))).trim()
    await run('git', '-C', tree, 'checkout', '--quiet', sha)
    stage = 'path'
    const entries = fs.readdirSync(join(tree, path), { withFileTypes: true })
    const names = entries.map(({ name }) => name)
    const folders = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name)
    stage = 'build'
    const plainFiles = names.filter((name) => /\.(ya?ml|json)$/.test(name))
    const kustomization = names.find((name) => /^kustomization(\.ya?ml)?$/i.test(name))
    if (patches.length > 0) {
      if (!kustomization && !generatesKustomization) throw new Error('kustomization file not found in the path')
      appendPatches(join(tree, path, kustomization ?? 'kustomization.yaml'), patches, plainFiles)
    }
    if (source.release && !kustomization && patches.length === 0 && names.includes('Chart.yaml')) {
      const { name, namespace = 'default', values = {} } = source.release
      fs.writeFileSync(join(folder, 'values.json'), JSON.stringify(values))
      const flags = ['--name-template', name, '--namespace', namespace, '--values', 'values.json', '--include-crds']
      return { sha, objects: objectsIn([await run('helm', 'template', join(tree, path), ...flags)]), folders }
    }
    const texts =
      kustomization || patches.length > 0
        ? [await run('kustomize', 'build', join(tree, path))]
        : plainFiles.map((name) => fs.readFileSync(join(tree, path, name), 'utf8'))
    return { sha, tag, objects: objectsIn(texts), folders }
  } catch (error) {
    throw Object.assign(new Error(error.message.replaceAll(tree, '<path to cached source>')), { stage })
  } finally {
    fs.rmSync(folder, { recursive: true, force: true })
  }
}

const objectsIn = (texts) =>
  texts.flatMap((text) => parseAllDocuments(text).map((document) => document.toJS())).filter(Boolean)

/** Both engines add the root's patches to its kustomization. Only Flux writes one for a folder that has none. */
function appendPatches(file, patches, resources) {
  const kustomization = fs.existsSync(file) ? parse(fs.readFileSync(file, 'utf8')) : { resources }
  fs.writeFileSync(file, stringify({ ...kustomization, patches: [...(kustomization.patches ?? []), ...patches] }))
}

function credentialEnv({ username = 'git', password, sshKey, ca, knownHosts = '' }, folder) {
  const save = (name, content) => {
    fs.writeFileSync(join(folder, name), `${content.trim()}\n`, { mode: 0o600 })
    return join(folder, name)
  }
  const ssh = [
    'ssh -F /dev/null -o BatchMode=yes -o StrictHostKeyChecking=yes -o IdentitiesOnly=yes',
    `-o GlobalKnownHostsFile=/dev/null -o UserKnownHostsFile=${save('known_hosts', knownHosts)}`,
    `-o IdentityFile=${sshKey ? save('key', sshKey) : 'none'}`,
  ]
  const helper = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'credential.helper', GIT_CONFIG_VALUE_0: CREDENTIAL_HELPER }
  return {
    GIT_SSH_COMMAND: ssh.join(' '),
    ...(ca && { GIT_SSL_CAINFO: save('ca.pem', ca) }),
    ...(password && { ...helper, USERNAME: username, PASSWORD: password }),
  }
}
