# The action fills in the source and applies this. It is in no overlay, or a sync would reset that source.
# It never prunes and has no finalizer, so neither a commit nor its own deletion can uninstall an operator.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: cluster-config
  namespace: openshift-gitops
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
spec:
  project: default
  source:
    repoURL: https://github.com/org/aro-gitops-bootstrap.git
    targetRevision: main
    path: gitops/overlays/public
  destination:
    server: https://kubernetes.default.svc
  ignoreDifferences:
    # OpenShift fills these in.
    - kind: ServiceAccount
      jsonPointers:
        - /imagePullSecrets
        - /secrets
    # The External Secrets wiring fills these in.
    - kind: ServiceAccount
      namespace: external-secrets-operator
      name: external-secrets-sa
      jsonPointers:
        - /metadata/annotations
  syncPolicy:
    automated:
      prune: false
      selfHeal: true
    syncOptions:
      - CreateNamespace=false
      - RespectIgnoreDifferences=true
      - ApplyOutOfSyncOnly=true
    # Finite, because a sync that retries for ever also blocks the commit that would mend it.
    retry:
      limit: 5
      backoff:
        duration: 10s
        factor: 2
        maxDuration: 3m
