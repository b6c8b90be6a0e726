# By default Argo CD may not write a KlusterletAddonConfig. This grants that, and no right to delete one.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argocd-klusterlet-addons
  namespace: guest
rules:
  - apiGroups: [agent.open-cluster-management.io]
    resources: [klusterletaddonconfigs]
    verbs: [create]
  - apiGroups: [agent.open-cluster-management.io]
    resources: [klusterletaddonconfigs]
    resourceNames: [guest]
    verbs: [update, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: argocd-klusterlet-addons
  namespace: guest
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: argocd-klusterlet-addons
subjects:
  - kind: ServiceAccount
    name: openshift-gitops-argocd-application-controller
    namespace: openshift-gitops
