# A tag such as v1.2.3 becomes a release, and v1 moves to it. Every step can be run again.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

concurrency: release

jobs:
  build:
    runs-on: ubuntu-24.04
    # The same bytes need the same compilers, which dist/NOTICES.txt names.
    container: debian:12
    timeout-minutes: 30
    permissions:
      contents: read
    env:
      # Needed once a pinned file has left the archive; see docs/building.md.
      DEBIAN_SNAPSHOT: ${{ vars.DEBIAN_SNAPSHOT }}
    steps:
      - name: Install the compilers
        run: >-
          apt-get update && apt-get install -y --no-install-recommends ca-certificates cmake
          dpkg-dev g++ gcc gcc-aarch64-linux-gnu git libc6-dev-arm64-cross m4 make pkg-config python3
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: make verify-dist
      - name: Check that the binaries are this version's
        run: test "$(dist/flame --version)" = "flame ${GITHUB_REF_NAME#v}"
      - run: make package library-sources && cp dist/flame-linux-* build/package
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: release
          path: build/package
          overwrite: true

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      actions: read
      attestations: write
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0 # the other tags
          # GITHUB_TOKEN may not move a tag between commits whose workflow files differ.
          token: ${{ secrets.RELEASE_TOKEN || github.token }}
      - name: Fetch the files
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh run download "$GITHUB_RUN_ID" --name release --dir release
      - uses: actions/attest-build-provenance@977bb373ede98d70efdf65b84cb5f73e068dcc2a # v3
        with:
          subject-path: release/*
      # A draft until it has all its files, so that a second run completes what the first began.
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release view "$GITHUB_REF_NAME" >/dev/null ||
            gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes
          if [ "$(gh release view "$GITHUB_REF_NAME" --json isDraft --jq .isDraft)" = true ]; then
            gh release upload "$GITHUB_REF_NAME" --clobber release/*
            gh release edit "$GITHUB_REF_NAME" --draft=false
          fi
      - name: Move the major tag, unless there is a later release
        run: |
          major=${GITHUB_REF_NAME%%.*}
          latest=$(git tag --list "$major.*" --sort=version:refname | grep -v -- - | tail -1)
          if [ "$latest" = "$GITHUB_REF_NAME" ] && ! git push --force origin "HEAD:refs/tags/$major"; then
            echo "::error::cannot move $major; add the secret RELEASE_TOKEN (docs/building.md) and run this job again"
            exit 1
          fi
