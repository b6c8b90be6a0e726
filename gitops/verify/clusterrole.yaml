# All that mode verify reads, apart from Secrets. No overlay includes it: see docs/recipes.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aro-gitops-bootstrap-verify
  labels:
    app.kubernetes.io/part-of: aro-gitops-bootstrap
rules:
  - apiGroups: ['']
    resources: [configmaps, events, namespaces, nodes, persistentvolumeclaims, pods, serviceaccounts]
    verbs: [get, list, watch]
  # The diagnostics file has the ends of failing containers' logs. Nothing else needs this rule.
  - apiGroups: ['']
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings, clusterroles, rolebindings, roles]
    verbs: [get, list, watch]

  - apiGroups: [config.openshift.io]
    resources: [authentications, clusterversions, consoles, infrastructures, operatorhubs]
    verbs: [get, list, watch]
  # Other Routes may hold a TLS key.
  - apiGroups: [route.openshift.io]
    resources: [routes]
    resourceNames: [openshift-gitops-server]
    verbs: [get, list, watch]
  - apiGroups: [operators.coreos.com]
    resources: [catalogsources, clusterserviceversions, installplans, operatorgroups, subscriptions]
    verbs: [get, list, watch]
  - apiGroups: [packages.operators.coreos.com]
    resources: [packagemanifests]
    verbs: [get, list, watch]

  - apiGroups: [argoproj.io]
    resources: [applications, applicationsets, appprojects, argocds]
    verbs: [get, list, watch]
  - apiGroups: [fluxcd.controlplane.io]
    resources: [fluxinstances, resourcesets]
    verbs: [get, list, watch]
  - apiGroups:
      - helm.toolkit.fluxcd.io
      - image.toolkit.fluxcd.io
      - kustomize.toolkit.fluxcd.io
      - notification.toolkit.fluxcd.io
      - source.toolkit.fluxcd.io
    resources: ['*']
    verbs: [get, list, watch]

  - apiGroups: [external-secrets.io]
    resources: [clustersecretstores, externalsecrets, secretstores]
    verbs: [get, list, watch]
  - apiGroups: [operator.openshift.io]
    resources: [externalsecretsconfigs]
    verbs: [get, list, watch]
  # For the optional component assisted-service.
  - apiGroups: [agent-install.openshift.io]
    resources: [agentserviceconfigs]
    verbs: [get, list, watch]
