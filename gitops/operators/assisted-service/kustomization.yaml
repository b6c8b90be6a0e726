# Optional, and only for a hub that has Hive and the ManagedCluster CRD. docs/examples/hub includes it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - operatorgroup.yaml
  - subscription.yaml
  - argocd-rbac.yaml
  - agentserviceconfig.yaml
