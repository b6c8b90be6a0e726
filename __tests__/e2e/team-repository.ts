// A repository of a platform team, and runs that point a cluster at it.
import { stringify } from 'yaml'
import { withInputs } from './operator-story.ts'

export const yamlOf = (...objects) => objects.map((object) => stringify(object)).join('---\n')

/** Each call of `run` commits the files to a new repository, and runs on its folder `clusters/prod`. */
export function teamRepositories(cluster) {
  let count = 0
  const create = (files) => cluster.git.create(`team/config-${++count}`, files)
  const runOn = (repository, inputs = {}, { tools = ['kustomize', 'helm'], ...options } = {}) => {
    const source = { 'gitops-repo': repository.url, 'gitops-source-root': 'clusters', 'gitops-overlay': 'prod' }
    return cluster.run({ ...withInputs({ ...source, ...inputs }), tools, ...options })
  }
  return {
    create,
    runOn,
    /** `files` may be a function of the repository's URL. */
    run(files, inputs = {}, options = {}) {
      const repository = create(undefined)
      repository.commit(typeof files === 'function' ? files(repository.url) : files)
      return runOn(repository, inputs, options)
    },
  }
}

/** The objects that a run has installed, or would, ahead of the sync. */
export const createdBy = (run) =>
  run.result.changes.flatMap(({ object, action }) => (action === 'created' ? object : []))
