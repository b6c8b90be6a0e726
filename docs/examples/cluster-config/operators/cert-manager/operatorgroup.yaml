apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata:
  name: cert-manager-operator
  namespace: cert-manager-operator
spec:
  # Leave this out for an operator that watches all namespaces.
  targetNamespaces:
    - cert-manager-operator
