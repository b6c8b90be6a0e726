# One KubeVirt guest of a HyperShift hub, in the namespace `clusters`. The kustomization that includes this component
# lists one local object of the kind Guest, which names the guest: docs/examples/hub shows it. Patch anything else.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - hostedcluster.yaml
  - nodepool.yaml
  - argocd-rbac.yaml
replacements:
  - source: { kind: Guest, fieldPath: metadata.name }
    targets:
      - select: { kind: HostedCluster }
        fieldPaths: [metadata.name]
      - select: { kind: NodePool }
        fieldPaths: [metadata.name, spec.clusterName]
      - select: { kind: Role, name: 'argocd-hosted-cluster:guest' }
        fieldPaths: [rules.1.resourceNames.0]
      - select: { kind: RoleBinding, name: 'argocd-hosted-cluster:guest' }
        fieldPaths: [roleRef.name]
        options: { delimiter: ':', index: 1 }
      - select: { name: 'argocd-hosted-cluster:guest' }
        fieldPaths: [metadata.name]
        options: { delimiter: ':', index: 1 }
  - source: { kind: Guest, fieldPath: spec.releaseImage }
    targets:
      - select: { kind: HostedCluster }
        fieldPaths: [spec.release.image]
      - select: { kind: NodePool }
        fieldPaths: [spec.release.image]
  - source: { kind: Guest, fieldPath: spec.workers }
    targets:
      - select: { kind: NodePool }
        fieldPaths: [spec.replicas]
