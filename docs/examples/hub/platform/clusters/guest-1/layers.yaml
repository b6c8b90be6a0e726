# The action makes the GitRepository cluster-config for this repository, and the age key's Secret from sops-age-key.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: controllers
  namespace: flux-system
spec:
  sourceRef: { kind: GitRepository, name: cluster-config }
  path: layers/controllers
  interval: 10m
  retryInterval: 15s
  prune: true
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: configs
  namespace: flux-system
spec:
  dependsOn: [{ name: controllers }]
  sourceRef: { kind: GitRepository, name: cluster-config }
  path: layers/configs
  interval: 10m
  retryInterval: 15s
  prune: true
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: apps
  namespace: flux-system
spec:
  dependsOn: [{ name: configs }]
  sourceRef: { kind: GitRepository, name: apps }
  path: shop
  interval: 10m
  retryInterval: 15s
  prune: true
  wait: true
  decryption:
    provider: sops
    secretRef: { name: aro-gitops-sops-age }
