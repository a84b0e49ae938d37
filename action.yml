name: flame-action
description: Profile any command, draw its flame graph, compare it with the base branch and tell the pull request.
branding: { icon: activity, color: orange }

inputs:
  run:
    description: "Shell text to profile, run as a `run:` step with `shell: bash` would run it."
  build:
    description: Shell text that builds what `run` runs. The base commit is built too, in another folder, and both are run several times and compared.
  input:
    description: Instead of `run`, profiles that exist already. Paths or globs, one a line; a leading `!` excludes.
  setup-only:
    description: Only put `flame` on PATH, for scripts that call it themselves.
    default: "false"
  name:
    description: Names the row and the graph, `<name>.<sha>.svg`. The default is the job's id and matrix values.
  working-directory:
    description: Where `build` and `run` run, and where relative paths start.
    default: .
  shell:
    description: "`bash` (with `pipefail`; `sh` where there is none), `sh`, `python`, `pwsh`, or a command line that holds `{0}`."
    default: bash

  frequency:
    description: Samples a second. The default is 997, or 199 with `python` and where only ptrace is allowed.
  max-size:
    description: The profile never grows past this size; it gets coarser instead.
    default: 16M
  timeout:
    description: Stop each run of the command after this long, such as `10m`. The graph is still uploaded, and the status is 124.
  off-cpu:
    description: Show waiting too, in a graph of wall-clock time.
    default: "false"
  jit:
    description: Set the environment so that Node.js, the JVM, .NET and Python name their code. For Python, prefer `python`.
    default: "false"
  memory:
    description: Record the heap too, so that the comment says who allocates more and who holds the peak.
    default: "false"
  python:
    description: Show Python functions among the native ones, for CPython 3.10 to 3.14.
    default: "false"
  debuginfod:
    description: Download the debug files of stripped programs and libraries, after the command has ended.
    default: "false"
  pid:
    description: Sample these running processes for as long as `run` lasts, instead of `run` itself.
  all-cpus:
    description: Sample the whole machine for as long as `run` lasts, service containers included.
    default: "false"
  sudo:
    description: Use passwordless sudo, where there is one, to open the sampler. The command stays unprivileged.
    default: "true"
  root:
    description: Run the command as root.
    default: "false"
  args:
    description: More flags for `flame record`.

  process:
    description: Keep only processes whose executable's path matches one of these regular expressions, one a line.
  focus:
    description: Keep only stacks with a function that matches one of these regular expressions, one a line.
  ignore:
    description: Drop stacks with a function that matches one of these regular expressions, one a line.
  hide:
    description: Count frames whose function, source file or binary matches one of these regular expressions, one a line, as their caller.
  show:
    description: Hide every frame that matches none of these regular expressions, one a line.
  skip:
    description: Drop the warm-up, such as `3s`.
  sample-index:
    description: Which of a profile's sample types to show, such as `alloc_space`.
  split:
    description: "`command` or `file`: a row and a graph for each of the heaviest command lines or input files."
    default: none
  title:
    description: The graph's heading. The default is the name.
  flamechart:
    description: Draw time from left to right instead of merging equal stacks.
    default: "false"
  source:
    description: Put the source of the hot functions into the page, from committed files only.
    default: "false"
  formats:
    description: More files to upload, of `html`, `folded`, `pprof` and `speedscope`.

  upload:
    description: Upload the graph, the page, the profile, the baseline and the history as artifacts.
    default: "true"
  retention-days:
    description: How long to keep the pictures and the profile. The default is the repository's setting.
  summary:
    description: Write the job summary.
    default: "true"
  comment:
    description: Keep a comment on the pull request. `on-change` starts one only if time or memory changed.
    default: "true"
  pull-request:
    description: The pull request's number, where the event does not tell it.
  preview-branch:
    description: An orphan branch to hold pictures, so that the comment can show them.
  github-token:
    description: For the base commit, baselines, the history and the comment. Neither `build` nor `run` gets it.
    default: ${{ github.token }}

  compare:
    description: Compare with the base branch. On the default branch, leave a baseline and add to the history.
    default: "true"
  baseline:
    description: Profiles to compare with instead. Paths or globs, one a line.
  base-run:
    description: Shell text that runs the base version on this runner, to compare with instead. With `build` or `base-directory` it replaces `run` in the base's folder.
  base-directory:
    description: A checkout of the base that the workflow made. `build` and `run` run there too, and nothing is fetched.
  pairing:
    description: How both versions meet the same noise. `together` runs them at once on one CPU, `turns` one after the other, and `auto`, the default, chooses.
  budget:
    description: How long to go on adding pairs of runs while the verdict is open, such as `5m`. The default is 2 minutes.
  repeat:
    description: A fixed number of runs of each version. The default is as many as the verdict needs with `build`, `base-directory`, `pairing` or `budget`, and otherwise 1.
  fail-on-regression:
    description: Fail the step if the run certainly grew past a limit, such as `cpu 5%, wall 20%, peak-memory 10%`, and with `memory` also `allocations 1%, allocated-bytes 5%`. A bare `10%` also applies to a function that is blamed.
    default: "off"
  accept-label:
    description: A label that accepts an intended slowdown. A pull request that has it passes `fail-on-regression`.
  results:
    description: The file or folder in which `run` leaves what a benchmark harness measured. Each benchmark gets a row, a verdict and the gate.
  workload:
    description: "`fixed` work, or `timed` by a benchmark harness."
    default: auto
  history:
    description: Keep a record of the default branch, to find the commit where it got slow. The name of an orphan branch keeps it there too, with a page that GitHub Pages can serve.
    default: "true"
  baseline-retention-days:
    description: How long to keep a baseline and the history. The default is the repository's setting.

  matrix:
    description: Leave unset. An action can see the job's matrix only through an input's default.
    default: ${{ toJSON(matrix) }}
  strategy:
    description: Leave unset. It tells how many jobs the matrix has.
    default: ${{ toJSON(strategy) }}

outputs:
  svg:
    description: The path of the graph.
    value: ${{ steps.draw.outputs.svg }}
  profile:
    description: The path of the `.flame` profile.
    value: ${{ steps.draw.outputs.profile }}
  url:
    description: The address of the uploaded graph.
    value: ${{ steps.graph.outputs.artifact-url || steps.renamed-graph.outputs.artifact-url }}
  samples:
    description: The number of samples in the graph.
    value: ${{ steps.draw.outputs.samples }}
  exit-code:
    description: The command's exit status, or that of a `build` that failed.
    value: ${{ steps.draw.outputs.exit-code }}
  verdict:
    description: "`slower`, `faster`, `same`, `inconclusive` or `no-baseline`."
    value: ${{ steps.assess.outputs.verdict }}
  command-outputs:
    description: What the command wrote to `GITHUB_OUTPUT`, as a JSON object.
    value: ${{ toJSON(steps.record.outputs) }}

# docs/action.md says what each stage does. Only `prepare`, `record` and `gate` can fail the step.
runs:
  using: composite
  steps:
    - id: prepare
      name: Check the inputs
      shell: sh
      env:
        FLAME_ACTION_INPUTS: ${{ toJSON(inputs) }}
      run: exec "$GITHUB_ACTION_PATH/dist/flame" action prepare

    - id: fetch
      name: Check out the base commit
      if: steps.prepare.outputs.fetch
      continue-on-error: true
      shell: sh
      env:
        FLAME_ACTION_STATE: ${{ steps.prepare.outputs.state }}
        FLAME_ACTION_TOKEN: ${{ inputs.github-token }}
      run: exec "$GITHUB_ACTION_PATH/dist/flame" action fetch

    # This step has no token. sh drops some variables, so the command gets a copy of the originals.
    - id: record
      name: Profile
      if: steps.prepare.outputs.state
      shell: sh
      env:
        FLAME_ACTION_STATE: ${{ steps.prepare.outputs.state }}
      run: |
        cat /proc/$$/environ >"$FLAME_ACTION_STATE/environment" || true
        exec "$GITHUB_ACTION_PATH/dist/flame" action record

    - id: draw
      name: Draw the graph
      if: always() && steps.prepare.outputs.state
      continue-on-error: true
      shell: sh
      env:
        FLAME_ACTION_STATE: ${{ steps.prepare.outputs.state }}
      run: exec "$GITHUB_ACTION_PATH/dist/flame" action draw

    - id: graph
      name: Upload the graph
      if: always() && steps.draw.outputs.graph
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.draw.outputs.graph-name }}
        path: ${{ steps.draw.outputs.graph }}
        archive: false
        overwrite: ${{ github.run_attempt > 1 }}
        retention-days: ${{ inputs.retention-days }}

    - id: rename
      name: Choose a name that is free
      if: always() && steps.graph.outcome == 'failure'
      continue-on-error: true
      shell: sh
      env:
        FLAME_ACTION_STATE: ${{ steps.prepare.outputs.state }}
      run: exec "$GITHUB_ACTION_PATH/dist/flame" action rename

    - id: renamed-graph
      name: Upload the graph under that name
      if: always() && steps.rename.outputs.graph
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.rename.outputs.graph-name }}
        path: ${{ steps.rename.outputs.graph }}
        archive: false
        retention-days: ${{ inputs.retention-days }}

    - id: assess
      name: Compare and describe
      if: always() && steps.draw.outputs.profile
      continue-on-error: true
      shell: sh
      env:
        FLAME_ACTION_STATE: ${{ steps.prepare.outputs.state }}
        FLAME_ACTION_TOKEN: ${{ inputs.github-token }}
      run: exec "$GITHUB_ACTION_PATH/dist/flame" action assess

    - id: difference
      name: Upload the differential graph
      if: always() && steps.assess.outputs.difference
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.assess.outputs.difference-name }}
        path: ${{ steps.assess.outputs.difference }}
        archive: false
        overwrite: ${{ github.run_attempt > 1 }}
        retention-days: ${{ inputs.retention-days }}

    - id: gallery
      name: Upload the graphs of the parts
      if: always() && steps.assess.outputs.gallery
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.assess.outputs.gallery-name }}
        path: ${{ steps.assess.outputs.gallery }}
        archive: false
        overwrite: ${{ github.run_attempt > 1 }}
        retention-days: ${{ inputs.retention-days }}

    - id: baseline
      name: Upload the baseline
      if: always() && steps.assess.outputs.baseline
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.assess.outputs.baseline-name }}
        path: ${{ steps.assess.outputs.baseline }}
        archive: false
        overwrite: ${{ github.run_attempt > 1 }}
        retention-days: ${{ inputs.baseline-retention-days }}

    - id: page
      name: Upload the page
      if: always() && steps.draw.outputs.page
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.rename.outputs.page-name || steps.draw.outputs.page-name }}
        path: ${{ steps.rename.outputs.page || steps.draw.outputs.page }}
        archive: false
        overwrite: ${{ github.run_attempt > 1 }}
        retention-days: ${{ inputs.retention-days }}

    - id: history
      name: Upload the history
      if: always() && steps.assess.outputs.history
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.assess.outputs.history-name }}
        path: ${{ steps.assess.outputs.history }}
        archive: false
        overwrite: ${{ github.run_attempt > 1 }}
        retention-days: ${{ inputs.baseline-retention-days }}

    - id: history-page
      name: Upload the history's page
      if: always() && steps.assess.outputs.history-page
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.assess.outputs.history-page-name }}
        path: ${{ steps.assess.outputs.history-page }}
        archive: false
        overwrite: ${{ github.run_attempt > 1 }}
        retention-days: ${{ inputs.retention-days }}

    # Last, so that a job which finds it finds the pictures too.
    - id: bundle
      name: Upload the profile
      if: always() && steps.draw.outputs.bundle
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.rename.outputs.bundle-name || steps.draw.outputs.bundle-name }}
        path: ${{ steps.rename.outputs.bundle || steps.draw.outputs.bundle }}
        overwrite: ${{ github.run_attempt > 1 }}
        retention-days: ${{ inputs.retention-days }}

    - id: publish
      name: Write the summary and the comment
      if: always() && steps.draw.outputs.profile
      continue-on-error: true
      shell: sh
      env:
        FLAME_ACTION_STATE: ${{ steps.prepare.outputs.state }}
        FLAME_ACTION_TOKEN: ${{ inputs.github-token }}
        FLAME_ACTION_HAS_OWN_TOKEN: ${{ inputs.github-token != github.token }}
        FLAME_ACTION_GRAPH: ${{ steps.graph.outputs.artifact-id || steps.renamed-graph.outputs.artifact-id }}
        FLAME_ACTION_PAGE: ${{ steps.page.outputs.artifact-id }}
        FLAME_ACTION_DIFFERENCE: ${{ steps.difference.outputs.artifact-id }}
        FLAME_ACTION_GALLERY: ${{ steps.gallery.outputs.artifact-id }}
        FLAME_ACTION_HISTORY_PAGE: ${{ steps.history-page.outputs.artifact-id }}
        FLAME_ACTION_BUNDLE: ${{ steps.bundle.outputs.artifact-id }}
      run: exec "$GITHUB_ACTION_PATH/dist/flame" action publish

    - id: gate
      name: Fail on a regression
      if: always() && steps.assess.outputs.regression
      shell: sh
      env:
        FLAME_ACTION_STATE: ${{ steps.prepare.outputs.state }}
      run: exec "$GITHUB_ACTION_PATH/dist/flame" action gate
