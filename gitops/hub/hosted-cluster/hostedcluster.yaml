apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata:
  name: guest
  namespace: clusters
  annotations:
    aro-gitops-bootstrap/requires-crds: hostedclusters.hypershift.openshift.io, virtualmachines.kubevirt.io
    # Deleting this object destroys the guest.
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  release:
    image: set-by-the-guest
  pullSecret:
    name: pull-secret
  # None of the fields below can be changed once the guest exists.
  platform:
    type: KubeVirt
    kubevirt:
      baseDomainPassthrough: true
  controllerAvailabilityPolicy: HighlyAvailable
  etcd:
    managementType: Managed
    managed:
      storage:
        type: PersistentVolume
        persistentVolume:
          size: 8Gi
  # These networks must not overlap those of the hub.
  networking:
    networkType: OVNKubernetes
    clusterNetwork:
      - cidr: 10.132.0.0/14
    serviceNetwork:
      - cidr: 172.31.0.0/16
  services:
    - service: APIServer
      servicePublishingStrategy: { type: LoadBalancer }
    - service: OAuthServer
      servicePublishingStrategy: { type: Route }
    - service: Konnectivity
      servicePublishingStrategy: { type: Route }
    - service: Ignition
      servicePublishingStrategy: { type: Route }
