apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: guest
  annotations:
    import.open-cluster-management.io/klusterlet-deploy-mode: Hosted
    # The hub's own name among its managed clusters.
    import.open-cluster-management.io/hosting-cluster-name: local-cluster
    open-cluster-management/created-via: hypershift
spec:
  hubAcceptsClient: true
