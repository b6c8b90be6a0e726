# Copy this to .github/workflows/ of the platform repository.
name: Hub and guest
on:
  push:
    branches: [main]

permissions: {}

jobs:
  bootstrap:
    runs-on: ubuntu-latest
    environment: hub
    steps:
      - name: The hub syncs the guest's definition
        uses: org/aro-gitops-bootstrap@v1
        with:
          kubeconfig: ${{ secrets.HUB_KUBECONFIG }}
          gitops-repo: org/platform
          gitops-source-root: clusters
          gitops-overlay: hub
      - name: The guest syncs its layers
        uses: org/aro-gitops-bootstrap@v1
        with:
          kubeconfig: ${{ secrets.HUB_KUBECONFIG }}
          hosted-cluster: clusters/guest-1
          engine: flux
          gitops-repo: org/platform
          gitops-source-root: clusters
          gitops-overlay: guest-1
          sops-age-key: ${{ secrets.SOPS_AGE_KEY }}
