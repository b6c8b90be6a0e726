# For a private repository, add a secretRef, and commit that Secret beside this file, encrypted with SOPS.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: apps
  namespace: flux-system
spec:
  url: https://github.com/org/apps.git
  ref:
    branch: main
  interval: 1m
