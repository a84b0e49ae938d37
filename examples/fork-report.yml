# The second half: it can write, and runs none of the fork's code. It works once it is on the
# default branch.
name: Report profiles

on:
  workflow_run:
    workflows: [Profile]
    types: [completed]

permissions: {}

jobs:
  report:
    if: github.event.workflow_run.event == 'pull_request'
    runs-on: ubuntu-24.04
    permissions:
      actions: read
      pull-requests: write
    steps:
      - uses: org/flame-action/report@v1
