# By default Argo CD may not write these kinds. This lets it create a guest and change this one, but not delete any.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argocd-hosted-cluster:guest
  namespace: clusters
rules:
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedclusters, nodepools]
    verbs: [create]
  - apiGroups: [hypershift.openshift.io]
    resources: [hostedclusters, nodepools]
    resourceNames: [guest]
    verbs: [update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: argocd-hosted-cluster:guest
  namespace: clusters
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: argocd-hosted-cluster:guest
subjects:
  - kind: ServiceAccount
    name: openshift-gitops-argocd-application-controller
    namespace: openshift-gitops
