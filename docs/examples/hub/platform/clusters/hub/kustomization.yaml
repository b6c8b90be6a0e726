# What Argo CD syncs on the hub.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - https://github.com/org/aro-gitops-bootstrap//gitops/bootstrap?ref=v1.1.0&submodules=false
  # For guests on bare metal. Leave it out if all of yours are virtual.
  - https://github.com/org/aro-gitops-bootstrap//gitops/operators/assisted-service?ref=v1.1.0&submodules=false
  - namespace.yaml
  - ../../guests/guest-1
