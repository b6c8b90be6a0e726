apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: assisted-service-operator
  namespace: assisted-installer
  annotations:
    # The operator's bundle declares neither, so OLM would install an operator that cannot run.
    aro-gitops-bootstrap/requires-crds: clusterdeployments.hive.openshift.io, managedclusters.cluster.open-cluster-management.io
spec:
  name: assisted-service-operator
  channel: alpha
  source: community-operators
  sourceNamespace: openshift-marketplace
  installPlanApproval: Automatic
