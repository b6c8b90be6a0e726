# Publishes the version in package.json and moves the major tag to it. docs/contributing.md is its manual.
name: Release

on:
  workflow_dispatch:

permissions: {}

concurrency: release

jobs:
  # Among other things, this proves that dist/ was built from this commit's source.
  ci:
    uses: ./.github/workflows/ci.yml
    permissions:
      contents: read

  publish:
    name: Publish
    needs: ci
    runs-on: ubuntu-latest
    timeout-minutes: 10
    environment: release
    permissions:
      contents: write # Creates the release and moves the major tag.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: .github/release.sh
        env:
          GH_TOKEN: ${{ github.token }}
          DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
