#!/usr/bin/env bash
# The sequence as people script it: one kubectl process per call, GitOps before the other operators, and polling.
# Needs KUBECONFIG, PULL_SECRET_PATH, TENANT_ID, ESO_CLIENT_ID, KEY_VAULT_URI and ENTRA_CLIENT_ID.
set -euo pipefail
gitops="$(dirname "$0")/../../gitops"
argo() { kubectl --namespace openshift-gitops "$@"; }

poll() {
  local seconds=$1
  shift
  until "$@" >/dev/null 2>&1; do sleep "$seconds"; done
}

gitops_runs() {
  local csv namespace=openshift-gitops-operator
  csv=$(kubectl get subscription openshift-gitops-operator -n $namespace -o 'jsonpath={.status.installedCSV}')
  [[ $csv && $(kubectl get clusterserviceversion "$csv" -n $namespace -o 'jsonpath={.status.phase}') == Succeeded ]]
}

argocd_runs() {
  [[ $(argo get argocd openshift-gitops -o 'jsonpath={.status.server}') == Running ]]
}

has_sign_in() {
  [[ $(argo get configmap argocd-cm -o 'jsonpath={.data.oidc\.config}') ]]
}

kubectl create secret generic additional-pull-secret -n kube-system --type kubernetes.io/dockerconfigjson \
  --from-file ".dockerconfigjson=$PULL_SECRET_PATH"
poll 5 kubectl get secret global-pull-secret -n kube-system

kubectl apply -k "$gitops/bootstrap"
poll 10 gitops_runs
poll 10 argocd_runs

argo create configmap aro-platform-metadata --from-literal "esoClientId=$ESO_CLIENT_ID" \
  --from-literal "azureTenantId=$TENANT_ID" --from-literal "keyVaultUri=$KEY_VAULT_URI"
kubectl apply -k "$gitops/overlays/public"

secret=$(kubectl get secret entra-console-openshift-console -n openshift-config -o 'jsonpath={.data.clientSecret}')
argo patch secret argocd-secret --type merge --patch-file /dev/stdin <<<"data: { oidc.entra.clientSecret: $secret }"
argo patch argocd openshift-gitops --type merge --patch-file /dev/stdin <<EOF
spec:
  sso: null
  oidcConfig: |
    issuer: https://login.microsoftonline.com/$TENANT_ID/v2.0
    clientID: $ENTRA_CLIENT_ID
    clientSecret: \$oidc.entra.clientSecret
EOF
# A server that restarts before the operator has written the settings keeps the old ones.
poll 1 has_sign_in
argo rollout restart deployment openshift-gitops-server
kubectl apply -f "$gitops/argocd/root-application.yaml"
