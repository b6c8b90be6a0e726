name: Stand-in for actions/checkout
description: >-
  act checks the caller out by itself, so this serves only the step that checks out the workflow's own repository.
  act has no job.workflow_repository and job.workflow_sha, so it knows the answers without them.
inputs:
  path:
    description: Where to put it.
  token:
    description: If SANDBOX_ACTION_TOKEN is set, the repository is private, and only that token reads it.
runs:
  using: composite
  steps:
    - shell: bash
      env:
        TARGET: ${{ inputs.path }}
        TOKEN: ${{ inputs.token }}
      run: |
        if [ -n "$SANDBOX_ACTION_TOKEN" ] && [ "$TOKEN" != "$SANDBOX_ACTION_TOKEN" ]; then
          echo 'remote: Repository not found.' && exit 1
        fi
        git clone --quiet "https://github.com/$SANDBOX_OWN_REPOSITORY" "$TARGET"
        git -C "$TARGET" checkout --quiet --detach v1
        cp -r "$SANDBOX_ACTION"/{action.yml,dist,fleet} "$TARGET"
