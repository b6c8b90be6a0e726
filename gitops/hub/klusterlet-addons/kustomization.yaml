# Optional, after managed-cluster, and only under Advanced Cluster Management: the guest's add-ons.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - namespace.yaml
  - klusterletaddonconfig.yaml
  - argocd-rbac.yaml
replacements:
  - source: { kind: Guest, fieldPath: metadata.name }
    targets:
      - select: { kind: Namespace, name: guest }
        fieldPaths: [metadata.name]
      - select: { namespace: guest }
        fieldPaths: [metadata.namespace]
      - select: { kind: KlusterletAddonConfig }
        fieldPaths: [metadata.name]
      - select: { kind: Role, name: argocd-klusterlet-addons }
        fieldPaths: [rules.1.resourceNames.0]
