# A pytest suite, from each test function down through the C, C++ or Rust code that it calls. The
# suite runs once, and is compared with a profile that the default branch left.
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
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # An editable install leaves your files in the checkout, where they count as your code.
      - run: pip install pytest --editable .
      - uses: org/flame-action@v1
        env:
          PYTHONHASHSEED: "0" # equal runs then do equal work
        with:
          name: pytest
          run: pytest
          python: true
