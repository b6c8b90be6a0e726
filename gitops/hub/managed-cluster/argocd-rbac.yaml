# By default Argo CD may not write a ManagedCluster. This grants that, and no right to delete one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: argocd-managed-cluster:guest
rules:
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclusters]
    verbs: [create]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclusters]
    resourceNames: [guest]
    verbs: [update, patch]
  # The hub's webhook asks for these two: one for hubAcceptsClient, and one for the set that it puts a cluster in.
  - apiGroups: [register.open-cluster-management.io]
    resources: [managedclusters/accept]
    resourceNames: [guest]
    verbs: [update]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclustersets/join]
    resourceNames: [default]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: argocd-managed-cluster:guest
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: argocd-managed-cluster:guest
subjects:
  - kind: ServiceAccount
    name: openshift-gitops-argocd-application-controller
    namespace: openshift-gitops
