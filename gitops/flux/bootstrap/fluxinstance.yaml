# There is no `sync` here: it always prunes and cannot name a commit. The action writes the root objects instead.
apiVersion: fluxcd.controlplane.io/v1
kind: FluxInstance
metadata:
  # The only name that the operator accepts.
  name: flux
  namespace: flux-system
spec:
  distribution:
    # Exact, so that a newer operator does not bring a newer Flux.
    version: 2.8.8
    registry: ghcr.io/fluxcd
  components:
    - source-controller
    - kustomize-controller
    - helm-controller
    - notification-controller
  cluster:
    # Leaves the pods' user and group to the security context constraints.
    type: openshift
    networkPolicy: true
  kustomize:
    patches:
      # Without it, the commit that mends a bad one waits until the bad one's health check times out.
      - target: { kind: Deployment, name: kustomize-controller }
        patch: |
          - op: add
            path: /spec/template/spec/containers/0/args/-
            value: --feature-gates=CancelHealthCheckOnNewRevision=true
      # Without it, a field that the action applied first stays on the cluster when git drops it.
      - target: { kind: Deployment, name: kustomize-controller }
        patch: |
          - op: add
            path: /spec/template/spec/containers/0/args/-
            value: --override-manager=aro-gitops-bootstrap
      # By default, the pause between failed fetches grows to 15 minutes, and so outlasts a git outage.
      - target: { kind: Deployment, name: source-controller }
        patch: |
          - op: add
            path: /spec/template/spec/containers/0/args/-
            value: --max-retry-delay=1m
