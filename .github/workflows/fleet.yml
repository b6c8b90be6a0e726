# Runs the action on every cluster of a fleet file, wave by wave. docs/fleet.md is its manual.
name: Fleet

on:
  workflow_call:
    inputs:
      fleet-file:
        description: The path of the fleet file in the calling repository.
        type: string
        default: fleet.yaml
      mode:
        description: apply, plan or verify.
        type: string
        default: apply
      dry-run:
        description: Only print the manifests. Overrides mode.
        type: boolean
        default: false
      clusters:
        description: Names, globs and label=value, with commas between them. A leading ! excludes. Empty means all.
        type: string
      max-parallel:
        description: How many clusters of one wave run at the same time.
        type: number
        default: 20
      max-failures:
        description: How many clusters of one wave may fail before an apply holds the later waves back.
        type: number
        default: 0
      shard:
        description: Such as 2/4, for a selection of more than 256 clusters.
        type: string
      outputs-artifact:
        description: An artifact of this run, which each cluster's job unpacks into outputs/.
        type: string
      pr-comment:
        description: 'Keep the report as one comment on the pull request. Needs `pull-requests: write`.'
        type: boolean
        default: false
      gitops-repo:
        description: Beats the fleet file's value.
        type: string
      gitops-revision:
        description: Beats the fleet file's value.
        type: string
      gitops-overlay:
        description: Beats the fleet file's value.
        type: string
    secrets:
      action-repo-token:
        description: Reads the repository of this workflow, if that is private and not the caller's.
        required: false
      ACTION_REPO_TOKEN:
        description: 'The same for `secrets: inherit`, since the name of a stored secret cannot have a hyphen.'
        required: false
      # The action's secret inputs, for each cluster that names no secret of its own.
      github-token:
        required: false
      kubeconfig:
        required: false
      pull-secret:
        required: false
      gitops-repo-token:
        required: false
      gitops-repo-ssh-key:
        required: false
      gitops-repo-app-private-key:
        required: false
      sops-age-key:
        required: false
      api-proxy-url:
        required: false
    outputs:
      status:
        description: succeeded, failed or cancelled.
        value: ${{ fromJSON(fromJSON(jobs.report.outputs.all || '"{}"')).status || 'failed' }}
      changed:
        description: true if any cluster was changed, or would be.
        value: ${{ fromJSON(fromJSON(jobs.report.outputs.all || '"{}"')).changed }}
      failed-clusters:
        description: Their names, in the form that the clusters input takes.
        value: ${{ fromJSON(fromJSON(jobs.report.outputs.all || '"{}"')).failed-clusters }}
      not-run-clusters:
        description: Likewise, the clusters of the waves that were held back.
        value: ${{ fromJSON(fromJSON(jobs.report.outputs.all || '"{}"')).not-run-clusters }}

# Each job but `comment` sets its own permissions. A setting here would keep the caller's from reaching that one.

# The runner drops a job output that contains a secret, or one line of a secret. So jobs pass on only what GitHub needs
# in order to start the next ones, as JSON inside a JSON string in which every character is escaped.
jobs:
  select:
    name: Select clusters
    runs-on: ubuntu-latest
    permissions: &read
      contents: read
    outputs:
      wave-1: ${{ steps.matrix.outputs.wave-1 }}
      wave-2: ${{ steps.matrix.outputs.wave-2 }}
      wave-3: ${{ steps.matrix.outputs.wave-3 }}
      wave-4: ${{ steps.matrix.outputs.wave-4 }}
    steps:
      - &check-out-caller
        name: Check out the calling repository
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # In a called workflow, ./ is the caller's repository. The detour through JSON is for actionlint,
      # which does not know these two properties of the job.
      - &check-out-action
        name: Check out the action at the commit of this workflow
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ fromJSON(toJSON(job)).workflow_repository }}
          ref: ${{ fromJSON(toJSON(job)).workflow_sha }}
          token: ${{ secrets.action-repo-token || secrets.ACTION_REPO_TOKEN || github.token }} # zizmor: ignore[secrets-outside-env] It only reads this repository.
          path: .aro-gitops-bootstrap
          persist-credentials: false
      - name: Read the fleet file
        id: matrix
        uses: ./.aro-gitops-bootstrap/fleet
        with:
          task: select
          request: ${{ toJSON(inputs) }}

  wave-1:
    name: ${{ matrix.name }}
    needs: select
    if: needs.select.outputs.wave-1 != ''
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix:
        include: ${{ fromJSON(fromJSON(needs.select.outputs.wave-1 || '"[]"')) }}
    runs-on: ${{ matrix.runs-on }}
    environment: ${{ matrix.environment }}
    concurrency: &lock
      group: ${{ matrix.lock }}
      queue: max
    permissions: &read-and-sign-in
      contents: read
      id-token: write # Signs in to Azure.
    steps: &cluster-steps
      - *check-out-caller
      - *check-out-action
      - name: Read the cluster's settings
        id: settings
        uses: ./.aro-gitops-bootstrap/fleet
        with:
          task: settings
          request: ${{ toJSON(inputs) }}
          cluster: ${{ matrix.name }}
          after-soak: ${{ env.AFTER_SOAK }}
      - name: Download the Terraform outputs
        if: inputs.outputs-artifact
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: ${{ inputs.outputs-artifact }}
          path: outputs
      - name: Check the named secrets
        id: check
        uses: ./.aro-gitops-bootstrap/fleet
        with:
          task: check-secrets
          cluster: ${{ matrix.name }}
          secrets: ${{ steps.settings.outputs.secrets }}
          present-secrets: |
            github-token=${{ secrets[steps.settings.outputs.secret-github-token || 'github-token'] != '' }}
            kubeconfig=${{ secrets[steps.settings.outputs.secret-kubeconfig || 'kubeconfig'] != '' }}
            pull-secret=${{ secrets[steps.settings.outputs.secret-pull-secret || 'pull-secret'] != '' }}
            gitops-repo-token=${{ secrets[steps.settings.outputs.secret-gitops-repo-token || 'gitops-repo-token'] != '' }}
            gitops-repo-ssh-key=${{ secrets[steps.settings.outputs.secret-gitops-repo-ssh-key || 'gitops-repo-ssh-key'] != '' }}
            gitops-repo-app-private-key=${{ secrets[steps.settings.outputs.secret-gitops-repo-app-private-key || 'gitops-repo-app-private-key'] != '' }}
            sops-age-key=${{ secrets[steps.settings.outputs.secret-sops-age-key || 'sops-age-key'] != '' }}
            api-proxy-url=${{ secrets[steps.settings.outputs.secret-api-proxy-url || 'api-proxy-url'] != '' }}
            script=${{ secrets[steps.settings.outputs.secret-script || 'no-secret'] != '' }}
      # No secret can have the name no-secret, so a script gets one only if the fleet file names it.
      - name: Run the before script
        id: before
        if: steps.settings.outputs.before
        shell: bash
        env:
          FLEET_SCRIPT: ${{ steps.settings.outputs.before }}
          FLEET_CLUSTER: ${{ matrix.name }}
          FLEET_WAVE: ${{ steps.settings.outputs.wave }}
          FLEET_MODE: ${{ steps.settings.outputs.mode }}
          FLEET_SECRET: ${{ secrets[steps.settings.outputs.secret-script || 'no-secret'] }}
        run: '"./$FLEET_SCRIPT"'
      - name: Run the action
        id: action
        uses: ./.aro-gitops-bootstrap
        with:
          mode: ${{ steps.settings.outputs.mode }}
          dry-run: ${{ inputs.dry-run }}
          export-kubeconfig: ${{ steps.settings.outputs.export-kubeconfig }}
          wait: ${{ steps.settings.outputs.wait }}
          timeout: ${{ steps.settings.outputs.timeout }}
          ignore-health: ${{ steps.settings.outputs.ignore-health }}
          job-summary: ${{ steps.settings.outputs.job-summary }}
          pr-comment: ${{ steps.settings.outputs.pr-comment }}
          cluster-outputs-path: ${{ steps.settings.outputs.cluster-outputs-path }}
          cluster-outputs: ${{ steps.settings.outputs.cluster-outputs }}
          cluster-name: ${{ steps.settings.outputs.cluster-name }}
          cluster-id: ${{ steps.settings.outputs.cluster-id }}
          api-url: ${{ steps.settings.outputs.api-url }}
          api-visibility: ${{ steps.settings.outputs.api-visibility }}
          tenant-id: ${{ steps.settings.outputs.tenant-id }}
          key-vault-name: ${{ steps.settings.outputs.key-vault-name }}
          key-vault-uri: ${{ steps.settings.outputs.key-vault-uri }}
          eso-client-id: ${{ steps.settings.outputs.eso-client-id }}
          entra-client-id: ${{ steps.settings.outputs.entra-client-id }}
          entra-client-secret-name: ${{ steps.settings.outputs.entra-client-secret-name }}
          pull-secret-key-vault-secret-name: ${{ steps.settings.outputs.pull-secret-key-vault-secret-name }}
          kubeconfig-path: ${{ steps.settings.outputs.kubeconfig-path }}
          kube-context: ${{ steps.settings.outputs.kube-context }}
          hosted-cluster: ${{ steps.settings.outputs.hosted-cluster }}
          azure-client-id: ${{ steps.settings.outputs.azure-client-id }}
          pull-secret-path: ${{ steps.settings.outputs.pull-secret-path }}
          gitops-repo: ${{ steps.settings.outputs.gitops-repo }}
          gitops-revision: ${{ steps.settings.outputs.gitops-revision }}
          gitops-source-root: ${{ steps.settings.outputs.gitops-source-root }}
          gitops-overlay: ${{ steps.settings.outputs.gitops-overlay }}
          profile: ${{ steps.settings.outputs.profile }}
          overlays-path: ${{ steps.settings.outputs.overlays-path }}
          gitops-repo-username: ${{ steps.settings.outputs.gitops-repo-username }}
          gitops-repo-app-id: ${{ steps.settings.outputs.gitops-repo-app-id }}
          gitops-repo-app-installation-id: ${{ steps.settings.outputs.gitops-repo-app-installation-id }}
          gitops-repo-ca: ${{ steps.settings.outputs.gitops-repo-ca }}
          gitops-repo-known-hosts: ${{ steps.settings.outputs.gitops-repo-known-hosts }}
          operator-channels: ${{ steps.settings.outputs.operator-channels }}
          skip-operators: ${{ steps.settings.outputs.skip-operators }}
          approve-install-plans: ${{ steps.settings.outputs.approve-install-plans }}
          engine: ${{ steps.settings.outputs.engine }}
          sso: ${{ steps.settings.outputs.sso }}
          cluster-admin-groups: ${{ steps.settings.outputs.cluster-admin-groups }}
          cluster-admin-users: ${{ steps.settings.outputs.cluster-admin-users }}
          argocd-admin-groups: ${{ steps.settings.outputs.argocd-admin-groups }}
          argocd-admin-users: ${{ steps.settings.outputs.argocd-admin-users }}
          gitops-bridge: ${{ steps.settings.outputs.gitops-bridge }}
          gitops-bridge-labels: ${{ steps.settings.outputs.gitops-bridge-labels }}
          gitops-bridge-annotations: ${{ steps.settings.outputs.gitops-bridge-annotations }}
          github-token: ${{ secrets[steps.settings.outputs.secret-github-token || 'github-token'] || github.token }}
          kubeconfig: ${{ secrets[steps.settings.outputs.secret-kubeconfig || 'kubeconfig'] }}
          pull-secret: ${{ secrets[steps.settings.outputs.secret-pull-secret || 'pull-secret'] }}
          gitops-repo-token: ${{ secrets[steps.settings.outputs.secret-gitops-repo-token || 'gitops-repo-token'] }}
          gitops-repo-ssh-key: ${{ secrets[steps.settings.outputs.secret-gitops-repo-ssh-key || 'gitops-repo-ssh-key'] }}
          gitops-repo-app-private-key: ${{ secrets[steps.settings.outputs.secret-gitops-repo-app-private-key || 'gitops-repo-app-private-key'] }}
          sops-age-key: ${{ secrets[steps.settings.outputs.secret-sops-age-key || 'sops-age-key'] }}
          api-proxy-url: ${{ secrets[steps.settings.outputs.secret-api-proxy-url || 'api-proxy-url'] || steps.settings.outputs.api-proxy-url }}
      - name: Run the after script
        id: after
        if: steps.settings.outputs.after
        shell: bash
        env:
          FLEET_SCRIPT: ${{ steps.settings.outputs.after }}
          FLEET_CLUSTER: ${{ matrix.name }}
          FLEET_WAVE: ${{ steps.settings.outputs.wave }}
          FLEET_MODE: ${{ steps.settings.outputs.mode }}
          FLEET_SECRET: ${{ secrets[steps.settings.outputs.secret-script || 'no-secret'] }}
        run: '"./$FLEET_SCRIPT"'
      - name: Record the result
        id: record
        if: always()
        uses: ./.aro-gitops-bootstrap/fleet
        with:
          task: record
          cluster: ${{ matrix.name }}
          result-path: ${{ steps.action.outputs.result-path }}
          after-soak: ${{ env.AFTER_SOAK }}
          problems: ${{ steps.settings.outputs.problems || steps.check.outputs.problems }}
          failed-script: >-
            ${{ (steps.before.outcome == 'failure' || steps.before.outcome == 'cancelled') && steps.settings.outputs.before
            || (steps.after.outcome == 'failure' || steps.after.outcome == 'cancelled') && steps.settings.outputs.after || '' }}
      - name: Upload the record
        if: always() && steps.record.outputs.record-path
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: fleet-${{ matrix.id }}-${{ steps.record.outputs.record-name }}
          path: ${{ steps.record.outputs.record-path }}
          if-no-files-found: error
          overwrite: true # A re-run replaces the record of the attempt before it.
      - name: Upload the diagnostics
        if: always() && steps.action.outputs.diagnostics-path
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: diagnostics-${{ steps.record.outputs.record-name }}-${{ matrix.id }}
          path: ${{ steps.action.outputs.diagnostics-path }}
          overwrite: true
          retention-days: 7

  # Between two waves, `soak` and `verify` run only for a wave with a soak, and `gate` only after a failure.
  # So a healthy rollout without a soak waits for none of them.
  soak-1:
    name: Soak of wave 1
    needs: [select, wave-1]
    if: >-
      !cancelled() && needs.wave-1.result != 'skipped'
      && fromJSON(fromJSON(needs.select.outputs.wave-1 || '"[{}]"'))[0].soaks
    runs-on: ubuntu-latest
    permissions: *read
    env:
      TASK: soak
      WAVE: 1
      WAVE_JOBS: true ${{ needs.wave-1.result }}
    steps: &judging-steps
      - *check-out-caller
      - *check-out-action
      - name: Download the records of the clusters
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: >-
            fleet-${{ fromJSON(fromJSON(needs.select.outputs.wave-1 || needs.select.outputs.wave-2
            || needs.select.outputs.wave-3 || needs.select.outputs.wave-4 || '"[{}]"'))[0].id }}-*
          merge-multiple: true
          path: ${{ runner.temp }}/fleet-records
      - name: Judge the records
        id: judge
        uses: ./.aro-gitops-bootstrap/fleet
        with:
          task: ${{ env.TASK }}
          request: ${{ toJSON(inputs) }}
          wave: ${{ env.WAVE }}
          wave-jobs: ${{ env.WAVE_JOBS }}
          records-path: ${{ runner.temp }}/fleet-records
          select-result: ${{ needs.select.result }}
          github-token: ${{ env.TASK == 'comment' && (secrets.github-token || github.token) || '' }} # zizmor: ignore[secrets-outside-env] It only comments.

  verify-1:
    name: ${{ matrix.name }} after the soak
    needs: [select, soak-1]
    if: ${{ !cancelled() && needs.soak-1.result == 'success' }}
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix:
        include: ${{ fromJSON(fromJSON(needs.select.outputs.wave-1 || '"[]"')) }}
    runs-on: ${{ matrix.runs-on }}
    environment: ${{ matrix.environment }}
    concurrency: *lock
    permissions: *read-and-sign-in
    env:
      AFTER_SOAK: true
    steps: *cluster-steps

  gate-1:
    name: Failure budget of wave 1
    needs: [select, wave-1, soak-1, verify-1]
    if: >-
      !cancelled() && needs.select.outputs.wave-2 != '' && !(inputs.dry-run || inputs.mode == 'plan' || inputs.mode == 'verify')
      && (needs.soak-1.result == 'success' || needs.soak-1.result == 'skipped')
      && (contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled'))
    runs-on: ubuntu-latest
    permissions: *read
    env:
      TASK: gate
      WAVE: 1
      WAVE_JOBS: true ${{ needs.wave-1.result }} ${{ needs.soak-1.result }} ${{ needs.verify-1.result }}
    steps: *judging-steps

  wave-2:
    name: ${{ matrix.name }}
    needs: [select, wave-1, soak-1, verify-1, gate-1]
    if: >-
      !cancelled() && needs.select.outputs.wave-2 != ''
      && (inputs.dry-run || inputs.mode == 'plan' || inputs.mode == 'verify' || needs.gate-1.result == 'success'
      || (needs.wave-1.result == 'success' && (needs.soak-1.result == 'skipped' || needs.verify-1.result == 'success')))
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix:
        include: ${{ fromJSON(fromJSON(needs.select.outputs.wave-2 || '"[]"')) }}
    runs-on: ${{ matrix.runs-on }}
    environment: ${{ matrix.environment }}
    concurrency: *lock
    permissions: *read-and-sign-in
    steps: *cluster-steps

  soak-2:
    name: Soak of wave 2
    needs: [select, wave-2]
    if: >-
      !cancelled() && needs.wave-2.result != 'skipped'
      && fromJSON(fromJSON(needs.select.outputs.wave-2 || '"[{}]"'))[0].soaks
    runs-on: ubuntu-latest
    permissions: *read
    env:
      TASK: soak
      WAVE: 2
      WAVE_JOBS: true ${{ needs.wave-2.result }}
    steps: *judging-steps

  verify-2:
    name: ${{ matrix.name }} after the soak
    needs: [select, soak-2]
    if: ${{ !cancelled() && needs.soak-2.result == 'success' }}
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix:
        include: ${{ fromJSON(fromJSON(needs.select.outputs.wave-2 || '"[]"')) }}
    runs-on: ${{ matrix.runs-on }}
    environment: ${{ matrix.environment }}
    concurrency: *lock
    permissions: *read-and-sign-in
    env:
      AFTER_SOAK: true
    steps: *cluster-steps

  gate-2:
    name: Failure budget of wave 2
    needs: [select, wave-2, soak-2, verify-2]
    if: >-
      !cancelled() && needs.select.outputs.wave-3 != '' && !(inputs.dry-run || inputs.mode == 'plan' || inputs.mode == 'verify')
      && (needs.soak-2.result == 'success' || needs.soak-2.result == 'skipped')
      && (contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled'))
    runs-on: ubuntu-latest
    permissions: *read
    env:
      TASK: gate
      WAVE: 2
      WAVE_JOBS: true ${{ needs.wave-2.result }} ${{ needs.soak-2.result }} ${{ needs.verify-2.result }}
    steps: *judging-steps

  wave-3:
    name: ${{ matrix.name }}
    needs: [select, wave-2, soak-2, verify-2, gate-2]
    if: >-
      !cancelled() && needs.select.outputs.wave-3 != ''
      && (inputs.dry-run || inputs.mode == 'plan' || inputs.mode == 'verify' || needs.gate-2.result == 'success'
      || (needs.wave-2.result == 'success' && (needs.soak-2.result == 'skipped' || needs.verify-2.result == 'success')))
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix:
        include: ${{ fromJSON(fromJSON(needs.select.outputs.wave-3 || '"[]"')) }}
    runs-on: ${{ matrix.runs-on }}
    environment: ${{ matrix.environment }}
    concurrency: *lock
    permissions: *read-and-sign-in
    steps: *cluster-steps

  soak-3:
    name: Soak of wave 3
    needs: [select, wave-3]
    if: >-
      !cancelled() && needs.wave-3.result != 'skipped'
      && fromJSON(fromJSON(needs.select.outputs.wave-3 || '"[{}]"'))[0].soaks
    runs-on: ubuntu-latest
    permissions: *read
    env:
      TASK: soak
      WAVE: 3
      WAVE_JOBS: true ${{ needs.wave-3.result }}
    steps: *judging-steps

  verify-3:
    name: ${{ matrix.name }} after the soak
    needs: [select, soak-3]
    if: ${{ !cancelled() && needs.soak-3.result == 'success' }}
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix:
        include: ${{ fromJSON(fromJSON(needs.select.outputs.wave-3 || '"[]"')) }}
    runs-on: ${{ matrix.runs-on }}
    environment: ${{ matrix.environment }}
    concurrency: *lock
    permissions: *read-and-sign-in
    env:
      AFTER_SOAK: true
    steps: *cluster-steps

  gate-3:
    name: Failure budget of wave 3
    needs: [select, wave-3, soak-3, verify-3]
    if: >-
      !cancelled() && needs.select.outputs.wave-4 != '' && !(inputs.dry-run || inputs.mode == 'plan' || inputs.mode == 'verify')
      && (needs.soak-3.result == 'success' || needs.soak-3.result == 'skipped')
      && (contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled'))
    runs-on: ubuntu-latest
    permissions: *read
    env:
      TASK: gate
      WAVE: 3
      WAVE_JOBS: true ${{ needs.wave-3.result }} ${{ needs.soak-3.result }} ${{ needs.verify-3.result }}
    steps: *judging-steps

  wave-4:
    name: ${{ matrix.name }}
    needs: [select, wave-3, soak-3, verify-3, gate-3]
    if: >-
      !cancelled() && needs.select.outputs.wave-4 != ''
      && (inputs.dry-run || inputs.mode == 'plan' || inputs.mode == 'verify' || needs.gate-3.result == 'success'
      || (needs.wave-3.result == 'success' && (needs.soak-3.result == 'skipped' || needs.verify-3.result == 'success')))
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix:
        include: ${{ fromJSON(fromJSON(needs.select.outputs.wave-4 || '"[]"')) }}
    runs-on: ${{ matrix.runs-on }}
    environment: ${{ matrix.environment }}
    concurrency: *lock
    permissions: *read-and-sign-in
    steps: *cluster-steps

  report:
    name: Report
    needs: &all-waves [select, wave-1, soak-1, verify-1, wave-2, soak-2, verify-2, wave-3, soak-3, verify-3, wave-4]
    if: always()
    runs-on: ubuntu-latest
    permissions: *read
    outputs:
      # As one value, because after a re-run an empty output would keep the value of the attempt before.
      all: ${{ steps.judge.outputs.all }}
    env:
      TASK: report
      WAVE_JOBS: &all-wave-jobs |
        ${{ needs.select.outputs.wave-1 != '' }} ${{ needs.wave-1.result }} ${{ needs.soak-1.result }} ${{ needs.verify-1.result }}
        ${{ needs.select.outputs.wave-2 != '' }} ${{ needs.wave-2.result }} ${{ needs.soak-2.result }} ${{ needs.verify-2.result }}
        ${{ needs.select.outputs.wave-3 != '' }} ${{ needs.wave-3.result }} ${{ needs.soak-3.result }} ${{ needs.verify-3.result }}
        ${{ needs.select.outputs.wave-4 != '' }} ${{ needs.wave-4.result }}
    steps: *judging-steps

  # This job takes the caller's permissions. Asking for `pull-requests: write` would fail every caller that lacks it.
  comment: # zizmor: ignore[excessive-permissions]
    name: Comment
    needs: *all-waves
    if: ${{ !cancelled() && inputs.pr-comment }}
    runs-on: ubuntu-latest
    env:
      TASK: comment
      WAVE_JOBS: *all-wave-jobs
    steps: *judging-steps
