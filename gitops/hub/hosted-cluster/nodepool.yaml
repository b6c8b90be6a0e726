apiVersion: hypershift.openshift.io/v1beta1
kind: NodePool
metadata:
  name: guest
  namespace: clusters
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  clusterName: guest
  replicas: 2
  release:
    image: set-by-the-guest
  management:
    upgradeType: Replace
  platform:
    type: KubeVirt
    kubevirt:
      compute:
        cores: 4
        memory: 16Gi
      rootVolume:
        type: Persistent
        persistent:
          size: 64Gi
