# A container job. It needs neither bash nor sudo.
name: Flame graph

on:
  pull_request:
  push:
    branches: [main] # leaves the baselines

permissions: {}

jobs:
  profile:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      actions: read # baselines
      pull-requests: write # the comment
    container:
      image: alpine:3
      # Allows perf events. Without it, the action samples through ptrace at a lower rate.
      options: --cap-add PERFMON
    steps:
      - run: apk add build-base git # git is for the links to source lines
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: make CFLAGS='-O2 -g' all
      - uses: org/flame-action@v1
        with:
          run: make check
          split: command # a row for each test program; this shows their command lines
