# Runs the fleet by hand. To use it in your own repository, copy it and change the `uses:` line as its comment says.
name: Bootstrap
run-name: ${{ inputs.mode }} ${{ inputs.clusters || 'all clusters' }}

on:
  workflow_dispatch:
    inputs:
      clusters:
        description: Names, globs and label=value, with commas between them. A leading ! excludes. Empty means all.
        type: string
      mode:
        description: Only apply writes.
        type: choice
        options: [plan, apply, verify]
        default: plan
      gitops-repo:
        description: The repository to sync from, if not the fleet file's.
        type: string
      gitops-revision:
        description: The branch, tag or commit, if not the fleet file's.
        type: string
      gitops-overlay:
        description: The overlay, if not the fleet file's.
        type: string

permissions: {}

# A rollout that soaks holds no cluster's lock, and could undo a newer one that overtook it.
concurrency:
  group: fleet-${{ inputs.mode }}
  queue: max

jobs:
  fleet:
    # In your repository: org/aro-gitops-bootstrap/.github/workflows/fleet.yml@v1
    uses: ./.github/workflows/fleet.yml # zizmor: ignore[secrets-inherit] The fleet file says which secrets it needs.
    permissions:
      contents: read
      id-token: write # Signs in to Azure.
    with:
      fleet-file: fleet.yaml
      clusters: ${{ inputs.clusters }}
      mode: ${{ inputs.mode }}
      gitops-repo: ${{ inputs.gitops-repo }}
      gitops-revision: ${{ inputs.gitops-revision }}
      gitops-overlay: ${{ inputs.gitops-overlay }}
    secrets: inherit
