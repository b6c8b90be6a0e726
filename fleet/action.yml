name: Fleet step
description: The steps of the fleet workflow around the action. Only that workflow uses them, at its own commit.

inputs:
  task:
    description: >-
      `select` makes a job matrix per wave. `settings`, `check-secrets` and `record` run in a cluster's job. `soak` and
      `gate` run between two waves. `report` and `comment` run at the end.
    required: true
  request:
    description: The workflow's inputs, as JSON. With them, a task reads the fleet file.
  cluster:
    description: In a cluster's job, its name in the fleet file.
  after-soak:
    description: In a cluster's job, `true` if it verifies the cluster after the soak.
  secrets:
    description: For `check-secrets`, the output `secrets` of `settings`.
  present-secrets:
    description: For `check-secrets`, one `input=true` or `input=false` per line, for each secret input.
  result-path:
    description: For `record`, the action's output. Empty if the action did not run.
  problems:
    description: For `record`, the output `problems` of an earlier task.
  failed-script:
    description: For `record`, the path of the `before` or `after` script, if it has failed.
  wave:
    description: For `soak` and `gate`, the number of the wave, from 1.
  wave-jobs:
    description: >-
      One line for each wave that the task judges: whether its matrix has arrived, and then the results of its clusters'
      jobs, of its soak and of the jobs that verify it.
  records-path:
    description: The folder that holds the records of the clusters.
  select-result:
    description: For `report` and `comment`, the result of the job that selects the clusters.
  github-token:
    description: For `comment`.

# The outputs are not declared, because `settings` has one for each input of the action that the fleet file sets.

runs:
  using: node24
  main: ../dist/fleet/index.js
