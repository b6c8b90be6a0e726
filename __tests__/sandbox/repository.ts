import { execFileSync } from 'node:child_process'
import { mkdirSync } from 'node:fs'
import { tool } from './run-folder.ts'

// Fixed, so that the same commits have the same IDs on every cluster.
const authorAt = (seconds = 0) => `Sandbox <sandbox@example.com> ${1767225600 + seconds} +0000`

/** A file is its text, null to delete it, or `{ submodule }` with a commit. */
function changeOf(path, file) {
  if (file === null) return `D ${path}`
  return file.submodule ? `M 160000 ${file.submodule} ${path}` : `M 100644 inline ${path}\n${data(file)}`
}

/** A real bare git repository. */
export class Repository {
  /** Any of `runner` and `argocd`, which stands for Flux too. */
  hiddenFrom = []
  #onChange

  constructor(url, path, onChange = () => {}) {
    Object.assign(this, { url, path })
    this.#onChange = onChange
  }

  init() {
    mkdirSync(this.path, { recursive: true })
    this.#git(['init', '--bare', '--template=', '--initial-branch=main'])
    return this
  }

  head = (ref = 'main') => this.#git(['rev-parse', `${ref}^{commit}`]).trim()
  read = (path, ref = 'main') => this.#git(['show', `${ref}:${path}`])

  /** `files` maps a path to its text, or to null to delete it. A new branch starts from main. `seconds` makes its date later. */
  commit(files, branch = 'main', seconds = 0) {
    const branches = this.#git(['branch', '--format=%(refname:short)']).split('\n')
    const parent = [branch, 'main'].find((name) => branches.includes(name))
    const changes = Object.entries(files).map(([path, text]) => changeOf(path, text))
    const header = [`commit refs/heads/${branch}`, `committer ${authorAt(seconds)}`, data('Change the configuration')]
    this.#import([...header, ...(parent ? [`from refs/heads/${parent}^0`] : []), ...changes])
    return this.head(branch)
  }

  /** Makes or moves an annotated tag. */
  tag(name, ref = 'main') {
    this.#import([`tag ${name}`, `from ${this.head(ref)}`, `tagger ${authorAt()}`, data(name)])
  }

  /** With no argument, everybody reaches it again. */
  unreachableFor(...who) {
    this.hiddenFrom = who
    this.#onChange()
  }

  #import(lines) {
    this.#git(['fast-import', '--quiet', '--force'], `${lines.join('\n')}\n`)
  }

  #git(args, input = '') {
    const env = { GIT_DIR: this.path, GIT_CONFIG_NOSYSTEM: '1' }
    return execFileSync(tool('git'), args, { env, input, encoding: 'utf8', stdio: 'pipe' })
  }
}

const data = (text) => `data ${Buffer.byteLength(text)}\n${text}`
