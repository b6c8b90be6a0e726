# Commit the Secret shop/database beside this file, encrypted for the key in sops-age-key:
#   sops encrypt --age <public key> --encrypted-regex '^(data|stringData)$' database.yaml > database.sops.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
  namespace: shop
spec:
  replicas: 1
  selector:
    matchLabels: { app: shop }
  template:
    metadata:
      labels: { app: shop }
    spec:
      containers:
        - name: shop
          image: example.com/shop:1.0.0
          envFrom:
            - secretRef: { name: database }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            runAsNonRoot: true
            seccompProfile: { type: RuntimeDefault }
