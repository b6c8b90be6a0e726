# Optional, after hosted-cluster: imports the guest into multicluster engine from git. A hub does that by itself unless
# its automatic import is off.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - managedcluster.yaml
  - argocd-rbac.yaml
replacements:
  - source: { kind: Guest, fieldPath: metadata.name }
    targets:
      - select: { kind: ManagedCluster }
        fieldPaths: [metadata.name]
      - select: { kind: ClusterRole, name: 'argocd-managed-cluster:guest' }
        fieldPaths: [rules.1.resourceNames.0, rules.2.resourceNames.0]
      - select: { kind: ClusterRoleBinding, name: 'argocd-managed-cluster:guest' }
        fieldPaths: [roleRef.name]
        options: { delimiter: ':', index: 1 }
      - select: { name: 'argocd-managed-cluster:guest' }
        fieldPaths: [metadata.name]
        options: { delimiter: ':', index: 1 }
