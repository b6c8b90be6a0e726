# One more operator for one kind of cluster. Choose it with `gitops-overlay: cert-manager`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../private
  - ../../operators/cert-manager
