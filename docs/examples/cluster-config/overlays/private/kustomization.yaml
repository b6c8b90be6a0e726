apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  # An exact release, so that the baseline changes only by a commit here.
  - https://github.com/org/aro-gitops-bootstrap//gitops/overlays/private?ref=v1.1.0&submodules=false
components:
  - ../../policy
