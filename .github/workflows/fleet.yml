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
        description: Names, globs and label=value, with commas between them. Empty means all.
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
        value: ${{ fromJSON(jobs.report.outputs.all || '{}').status || 'failed' }}
      changed:
        description: true if any cluster was changed, or would be.
        value: ${{ fromJSON(jobs.report.outputs.all || '{}').changed }}
      failed-clusters:
        description: Their names, in the form that the clusters input takes.
        value: ${{ fromJSON(jobs.report.outputs.all || '{}').failed-clusters }}
      not-run-clusters:
        description: Likewise, the clusters of the waves that were held back.
        value: ${{ fromJSON(jobs.report.outputs.all || '{}').not-run-clusters }}

permissions: {}

jobs:
  select:
    name: Select clusters
    runs-on: ubuntu-latest
    permissions: &read
      contents: read
    outputs:
      id: ${{ steps.matrix.outputs.id }}
      gated: ${{ steps.matrix.outputs.gated }}
      roster: ${{ steps.matrix.outputs.roster }}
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
          token: ${{ secrets.action-repo-token || github.token }} # zizmor: ignore[secrets-outside-env] It only reads this repository.
          path: .aro-gitops-bootstrap
          persist-credentials: false
      - name: Read the fleet file
        id: matrix
        uses: ./.aro-gitops-bootstrap/fleet/matrix
        with:
          fleet-file: ${{ inputs.fleet-file }}
          mode: ${{ inputs.mode }}
          dry-run: ${{ inputs.dry-run }}
          clusters: ${{ inputs.clusters }}
          shard: ${{ inputs.shard }}
          max-parallel: ${{ inputs.max-parallel }}
          max-failures: ${{ inputs.max-failures }}
          gitops-repo: ${{ inputs.gitops-repo }}
          gitops-revision: ${{ inputs.gitops-revision }}
          gitops-overlay: ${{ inputs.gitops-overlay }}

  wave-1:
    name: ${{ matrix.name }}
    needs: select
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix:
        include: ${{ fromJSON(needs.select.outputs.wave-1 || '[]') }}
    runs-on: ${{ matrix.runs-on }}
    environment: ${{ matrix.environment }}
    concurrency: ${{ matrix.lock }}
    permissions: &read-and-sign-in
      contents: read
      id-token: write # Signs in to Azure.
    steps: &cluster-steps
      - *check-out-caller
      - *check-out-action
      - name: Download the Terraform outputs
        if: inputs.outputs-artifact
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: ${{ inputs.outputs-artifact }}
          path: outputs
      - name: Check the named secrets
        id: check
        uses: ./.aro-gitops-bootstrap/fleet/matrix
        with:
          task: check
          job: ${{ toJSON(matrix) }}
          present-secrets: |
            github-token=${{ secrets[matrix.secrets.github-token || 'github-token'] != '' }}
            kubeconfig=${{ secrets[matrix.secrets.kubeconfig || 'kubeconfig'] != '' }}
            pull-secret=${{ secrets[matrix.secrets.pull-secret || 'pull-secret'] != '' }}
            gitops-repo-token=${{ secrets[matrix.secrets.gitops-repo-token || 'gitops-repo-token'] != '' }}
            gitops-repo-ssh-key=${{ secrets[matrix.secrets.gitops-repo-ssh-key || 'gitops-repo-ssh-key'] != '' }}
            gitops-repo-app-private-key=${{ secrets[matrix.secrets.gitops-repo-app-private-key || 'gitops-repo-app-private-key'] != '' }}
            sops-age-key=${{ secrets[matrix.secrets.sops-age-key || 'sops-age-key'] != '' }}
            api-proxy-url=${{ secrets[matrix.secrets.api-proxy-url || 'api-proxy-url'] != '' }}
      - name: Run the action
        id: action
        uses: ./.aro-gitops-bootstrap
        with:
          mode: ${{ inputs.mode }}
          dry-run: ${{ inputs.dry-run }}
          wait: ${{ matrix.with.wait }}
          timeout: ${{ matrix.with.timeout }}
          ignore-health: ${{ matrix.with.ignore-health }}
          job-summary: ${{ matrix.with.job-summary }}
          pr-comment: ${{ matrix.with.pr-comment }}
          cluster-outputs-path: ${{ matrix.with.cluster-outputs-path }}
          cluster-outputs: ${{ matrix.with.cluster-outputs }}
          cluster-name: ${{ matrix.with.cluster-name }}
          cluster-id: ${{ matrix.with.cluster-id }}
          api-url: ${{ matrix.with.api-url }}
          api-visibility: ${{ matrix.with.api-visibility }}
          tenant-id: ${{ matrix.with.tenant-id }}
          key-vault-name: ${{ matrix.with.key-vault-name }}
          key-vault-uri: ${{ matrix.with.key-vault-uri }}
          eso-client-id: ${{ matrix.with.eso-client-id }}
          entra-client-id: ${{ matrix.with.entra-client-id }}
          entra-client-secret-name: ${{ matrix.with.entra-client-secret-name }}
          pull-secret-key-vault-secret-name: ${{ matrix.with.pull-secret-key-vault-secret-name }}
          kubeconfig-path: ${{ matrix.with.kubeconfig-path }}
          kube-context: ${{ matrix.with.kube-context }}
          hosted-cluster: ${{ matrix.with.hosted-cluster }}
          azure-client-id: ${{ matrix.with.azure-client-id }}
          pull-secret-path: ${{ matrix.with.pull-secret-path }}
          gitops-repo: ${{ matrix.with.gitops-repo }}
          gitops-revision: ${{ matrix.with.gitops-revision }}
          gitops-source-root: ${{ matrix.with.gitops-source-root }}
          gitops-overlay: ${{ matrix.with.gitops-overlay }}
          profile: ${{ matrix.with.profile }}
          overlays-path: ${{ matrix.with.overlays-path }}
          gitops-repo-username: ${{ matrix.with.gitops-repo-username }}
          gitops-repo-app-id: ${{ matrix.with.gitops-repo-app-id }}
          gitops-repo-app-installation-id: ${{ matrix.with.gitops-repo-app-installation-id }}
          gitops-repo-ca: ${{ matrix.with.gitops-repo-ca }}
          gitops-repo-known-hosts: ${{ matrix.with.gitops-repo-known-hosts }}
          operator-channels: ${{ matrix.with.operator-channels }}
          skip-operators: ${{ matrix.with.skip-operators }}
          approve-install-plans: ${{ matrix.with.approve-install-plans }}
          engine: ${{ matrix.with.engine }}
          sso: ${{ matrix.with.sso }}
          cluster-admin-groups: ${{ matrix.with.cluster-admin-groups }}
          cluster-admin-users: ${{ matrix.with.cluster-admin-users }}
          argocd-admin-groups: ${{ matrix.with.argocd-admin-groups }}
          argocd-admin-users: ${{ matrix.with.argocd-admin-users }}
          gitops-bridge: ${{ matrix.with.gitops-bridge }}
          gitops-bridge-labels: ${{ matrix.with.gitops-bridge-labels }}
          gitops-bridge-annotations: ${{ matrix.with.gitops-bridge-annotations }}
          github-token: ${{ secrets[matrix.secrets.github-token || 'github-token'] || github.token }}
          kubeconfig: ${{ secrets[matrix.secrets.kubeconfig || 'kubeconfig'] }}
          pull-secret: ${{ secrets[matrix.secrets.pull-secret || 'pull-secret'] }}
          gitops-repo-token: ${{ secrets[matrix.secrets.gitops-repo-token || 'gitops-repo-token'] }}
          gitops-repo-ssh-key: ${{ secrets[matrix.secrets.gitops-repo-ssh-key || 'gitops-repo-ssh-key'] }}
          gitops-repo-app-private-key: ${{ secrets[matrix.secrets.gitops-repo-app-private-key || 'gitops-repo-app-private-key'] }}
          sops-age-key: ${{ secrets[matrix.secrets.sops-age-key || 'sops-age-key'] }}
          api-proxy-url: ${{ secrets[matrix.secrets.api-proxy-url || 'api-proxy-url'] || matrix.with.api-proxy-url }}
      - name: Record the result
        id: record
        if: always()
        uses: ./.aro-gitops-bootstrap/fleet/report
        with:
          task: record
          cluster: ${{ matrix.name }}
          result-path: ${{ steps.action.outputs.result-path }}
          problems: ${{ steps.check.outputs.problems }}
      - name: Upload the record
        if: always() && steps.record.outputs.record-path
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: fleet-${{ needs.select.outputs.id }}-${{ matrix.name }}
          path: ${{ steps.record.outputs.record-path }}
          if-no-files-found: error
          overwrite: true # A re-run replaces the record of the attempt before it.
      - name: Upload the diagnostics
        if: always() && steps.action.outputs.diagnostics-path
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: diagnostics-${{ matrix.name }}-${{ needs.select.outputs.id }}
          path: ${{ steps.action.outputs.diagnostics-path }}
          overwrite: true
          retention-days: 7

  # A gate runs only after a failure, so a healthy rollout waits for none.
  gate-1:
    name: Failure budget of wave 1
    needs: [select, wave-1]
    if: >-
      !cancelled() && needs.select.outputs.gated == 'true' && needs.select.outputs.wave-2 != ''
      && (needs.wave-1.result == 'failure' || needs.wave-1.result == 'cancelled')
    runs-on: ubuntu-latest
    permissions: *read
    env:
      WAVE: 1
    outputs: &gate-outputs
      open: ${{ steps.gate.outputs.open }}
    steps: &gate-steps
      - *check-out-action
      - &download-records
        name: Download the records of the clusters
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: fleet-${{ needs.select.outputs.id }}-*
          merge-multiple: true
          path: ${{ runner.temp }}/fleet-records
      - name: Count the failures
        id: gate
        uses: ./.aro-gitops-bootstrap/fleet/report
        with:
          task: gate
          wave: ${{ env.WAVE }}
          roster: ${{ needs.select.outputs.roster }}
          records-path: ${{ runner.temp }}/fleet-records

  wave-2:
    name: ${{ matrix.name }}
    needs: [select, wave-1, gate-1]
    if: >-
      !cancelled() && needs.select.outputs.wave-2 != ''
      && (needs.wave-1.result == 'success' || needs.select.outputs.gated == 'false'
      || (needs.gate-1.result == 'success' && needs.gate-1.outputs.open == 'true'))
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix:
        include: ${{ fromJSON(needs.select.outputs.wave-2 || '[]') }}
    runs-on: ${{ matrix.runs-on }}
    environment: ${{ matrix.environment }}
    concurrency: ${{ matrix.lock }}
    permissions: *read-and-sign-in
    steps: *cluster-steps

  gate-2:
    name: Failure budget of wave 2
    needs: [select, wave-2]
    if: >-
      !cancelled() && needs.select.outputs.gated == 'true' && needs.select.outputs.wave-3 != ''
      && (needs.wave-2.result == 'failure' || needs.wave-2.result == 'cancelled')
    runs-on: ubuntu-latest
    permissions: *read
    env:
      WAVE: 2
    outputs: *gate-outputs
    steps: *gate-steps

  wave-3:
    name: ${{ matrix.name }}
    needs: [select, wave-2, gate-2]
    if: >-
      !cancelled() && needs.select.outputs.wave-3 != ''
      && (needs.wave-2.result == 'success' || needs.select.outputs.gated == 'false'
      || (needs.gate-2.result == 'success' && needs.gate-2.outputs.open == 'true'))
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix:
        include: ${{ fromJSON(needs.select.outputs.wave-3 || '[]') }}
    runs-on: ${{ matrix.runs-on }}
    environment: ${{ matrix.environment }}
    concurrency: ${{ matrix.lock }}
    permissions: *read-and-sign-in
    steps: *cluster-steps

  gate-3:
    name: Failure budget of wave 3
    needs: [select, wave-3]
    if: >-
      !cancelled() && needs.select.outputs.gated == 'true' && needs.select.outputs.wave-4 != ''
      && (needs.wave-3.result == 'failure' || needs.wave-3.result == 'cancelled')
    runs-on: ubuntu-latest
    permissions: *read
    env:
      WAVE: 3
    outputs: *gate-outputs
    steps: *gate-steps

  wave-4:
    name: ${{ matrix.name }}
    needs: [select, wave-3, gate-3]
    if: >-
      !cancelled() && needs.select.outputs.wave-4 != ''
      && (needs.wave-3.result == 'success' || needs.select.outputs.gated == 'false'
      || (needs.gate-3.result == 'success' && needs.gate-3.outputs.open == 'true'))
    strategy:
      fail-fast: false
      max-parallel: ${{ inputs.max-parallel }}
      matrix:
        include: ${{ fromJSON(needs.select.outputs.wave-4 || '[]') }}
    runs-on: ${{ matrix.runs-on }}
    environment: ${{ matrix.environment }}
    concurrency: ${{ matrix.lock }}
    permissions: *read-and-sign-in
    steps: *cluster-steps

  report:
    name: Report
    needs: [select, wave-1, wave-2, wave-3, wave-4]
    if: always()
    runs-on: ubuntu-latest
    permissions: *read
    outputs:
      # As one value, because after a re-run an empty output would keep the value of the attempt before.
      all: ${{ toJSON(steps.report.outputs) }}
    steps:
      - *check-out-action
      - *download-records
      - name: Report
        id: report
        uses: ./.aro-gitops-bootstrap/fleet/report
        with:
          roster: ${{ needs.select.outputs.roster }}
          records-path: ${{ runner.temp }}/fleet-records
          wave-results: ${{ needs.wave-1.result }} ${{ needs.wave-2.result }} ${{ needs.wave-3.result }} ${{ needs.wave-4.result }}
