# The pattern for adding an operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - operatorgroup.yaml
  - subscription.yaml
  - argocd-rbac.yaml
  - clusterissuer.yaml
