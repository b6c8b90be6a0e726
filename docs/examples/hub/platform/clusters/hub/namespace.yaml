# Every guest needs the Secret pull-secret in this namespace. It is not in git.
apiVersion: v1
kind: Namespace
metadata:
  name: clusters
  annotations:
    # Deleting this namespace destroys every guest.
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
