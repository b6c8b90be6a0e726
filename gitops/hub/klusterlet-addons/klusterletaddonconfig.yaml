apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata:
  name: guest
  namespace: guest
spec:
  # The guest's own GitOps engine deploys its applications.
  applicationManager: { enabled: false }
  certPolicyController: { enabled: true }
  policyController: { enabled: true }
  searchCollector: { enabled: true }
