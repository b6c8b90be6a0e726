# The hub would create this namespace too, but only after the sync that needs it.
apiVersion: v1
kind: Namespace
metadata:
  name: guest
  annotations:
    # Argo CD may delete any namespace, and this one holds all that the hub knows of the guest.
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
