# One folder like this for each guest.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - guest.yaml
components:
  - https://github.com/org/aro-gitops-bootstrap//gitops/hub/hosted-cluster?ref=v1.1.0&submodules=false
  # These two are optional.
  - https://github.com/org/aro-gitops-bootstrap//gitops/hub/managed-cluster?ref=v1.1.0&submodules=false
  - https://github.com/org/aro-gitops-bootstrap//gitops/hub/klusterlet-addons?ref=v1.1.0&submodules=false
