# Kustomize reads this object and leaves it out of its output, so no cluster needs to know the kind.
apiVersion: aro-gitops-bootstrap/v1
kind: Guest
metadata:
  name: guest-1
  annotations:
    config.kubernetes.io/local-config: 'true'
spec:
  releaseImage: quay.io/openshift-release-dev/ocp-release:4.20.8-multi
  workers: 3
