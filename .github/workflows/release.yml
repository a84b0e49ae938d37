# A tag such as v1.2.3 becomes a release, and v1 moves to it.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

concurrency: release

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0 # the other tags
      - name: Check that the binaries are this version's
        run: test "$(dist/flame --version)" = "flame ${GITHUB_REF_NAME#v}"
      - run: make package
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes build/package/*
      - name: Move the major tag, unless there is a later release
        run: |
          major=${GITHUB_REF_NAME%%.*}
          latest=$(git tag --list "$major.*" --sort=version:refname | grep -v -- - | tail -1)
          if [ "$latest" = "$GITHUB_REF_NAME" ]; then
            git push --force origin "HEAD:refs/tags/$major"
          fi
