# Programs for the tests, the demo and the benchmark. scripts/toolchain.mjs installs them into .tools/.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nodejs=24
  - kubernetes-server=1.34
  - kubernetes-client=1.34
  - etcd=3.4
  - kustomize=5.8
  - kubernetes-helm=4.2
  - flux=2.8
  - terraform=1.15
  - terraform-provider-azurerm=4.74
  - jq
  - act=0.2.87
  - actionlint=1.7.12
  - zizmor=1.23
  - shellcheck=0.11
  - git
  - openssh
  - openssl
