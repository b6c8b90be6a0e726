# What Flux syncs on the guest.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - https://github.com/org/aro-gitops-bootstrap//gitops/flux/bootstrap?ref=v1.1.0&submodules=false
  - apps-repository.yaml
  - layers.yaml
