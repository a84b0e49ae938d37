name: flame-action report
description: Gather a run's profiles into one comment, merge shards, and comment on pull requests from forks.

inputs:
  merge:
    description: "Merge the profiles whose names fit this pattern, such as `unit*`, into one graph. `true` merges all."
    default: "false"
  name:
    description: Names the merged graph. The default is the job's id.
  source:
    description: Put the source of the hot functions into the merged profile's page. Not for forks.
    default: "false"
  formats:
    description: More files of the merged profile to upload, of `html`, `folded`, `pprof` and `speedscope`.
  upload:
    description: Upload the graphs that are drawn here.
    default: "true"
  retention-days:
    description: How long to keep them. The default is the repository's setting.
  summary:
    description: Write the job summary.
    default: "true"
  comment:
    description: Keep a comment on the pull request. `on-change` starts one only if time or memory changed.
    default: "true"
  pull-request:
    description: The pull request's number, where the event does not tell it.
  github-token:
    description: For artifacts and the comment.
    default: ${{ github.token }}
  compare:
    description: Compare the merged profile with the base branch, and leave a baseline on the default branch.
    default: "true"
  fail-on-regression:
    description: Fail the step if the merged profile is certainly past a limit, such as `cpu 5%` or `10%`.
    default: "off"
  accept-label:
    description: A label on the pull request that accepts an intended slowdown, so that `fail-on-regression` passes.
  workload:
    description: "`fixed` work, or `timed` by a benchmark harness."
    default: auto
  history:
    description: Keep a record of the default branch, to find the commit where it got slow. The name of an orphan branch keeps it there too, with a page that GitHub Pages can serve.
    default: "true"
  baseline-retention-days:
    description: How long to keep a baseline and the history. The default is the repository's setting.

outputs:
  svg:
    description: The path of the merged graph.
    value: ${{ steps.draw.outputs.svg }}
  profile:
    description: The path of the merged `.flame` profile.
    value: ${{ steps.draw.outputs.profile }}
  url:
    description: The address of the merged graph.
    value: ${{ steps.graph.outputs.artifact-url }}
  samples:
    description: The number of samples in the merged graph.
    value: ${{ steps.draw.outputs.samples }}
  verdict:
    description: "`slower`, `faster`, `same`, `inconclusive` or `no-baseline`."
    value: ${{ steps.assess.outputs.verdict }}

# From `draw` on, the merged profile takes the same steps as a recording does in ../action.yml.
runs:
  using: composite
  steps:
    - id: prepare
      name: Check the inputs
      shell: sh
      env:
        FLAME_ACTION_INPUTS: ${{ toJSON(inputs) }}
      run: exec "$GITHUB_ACTION_PATH/../dist/flame" action prepare-report

    - id: gather
      name: Gather the run's profiles
      if: always() && steps.prepare.outputs.state
      continue-on-error: true
      shell: sh
      env:
        FLAME_ACTION_STATE: ${{ steps.prepare.outputs.state }}
        FLAME_ACTION_TOKEN: ${{ inputs.github-token }}
      run: exec "$GITHUB_ACTION_PATH/../dist/flame" action gather

    - id: gallery
      name: Upload the graphs that were drawn again
      if: always() && steps.gather.outputs.gallery
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.gather.outputs.gallery-name }}
        path: ${{ steps.gather.outputs.gallery }}
        archive: false
        overwrite: ${{ github.run_attempt > 1 }}
        retention-days: ${{ inputs.retention-days }}

    - id: draw
      name: Draw the merged graph
      if: always() && steps.gather.outputs.gathered
      continue-on-error: true
      shell: sh
      env:
        FLAME_ACTION_STATE: ${{ steps.prepare.outputs.state }}
      run: exec "$GITHUB_ACTION_PATH/../dist/flame" action draw

    - id: graph
      name: Upload the merged graph
      if: always() && steps.draw.outputs.graph
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.draw.outputs.graph-name }}
        path: ${{ steps.draw.outputs.graph }}
        archive: false
        overwrite: ${{ github.run_attempt > 1 }}
        retention-days: ${{ inputs.retention-days }}

    - id: assess
      name: Compare and describe
      if: always() && steps.draw.outputs.profile
      continue-on-error: true
      shell: sh
      env:
        FLAME_ACTION_STATE: ${{ steps.prepare.outputs.state }}
        FLAME_ACTION_TOKEN: ${{ inputs.github-token }}
      run: exec "$GITHUB_ACTION_PATH/../dist/flame" action assess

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
        name: ${{ steps.draw.outputs.page-name }}
        path: ${{ steps.draw.outputs.page }}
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
        name: ${{ steps.draw.outputs.bundle-name }}
        path: ${{ steps.draw.outputs.bundle }}
        overwrite: ${{ github.run_attempt > 1 }}
        retention-days: ${{ inputs.retention-days }}

    - id: publish
      name: Write the summary and the comment
      if: always() && steps.gather.outputs.gathered
      continue-on-error: true
      shell: sh
      env:
        FLAME_ACTION_STATE: ${{ steps.prepare.outputs.state }}
        FLAME_ACTION_TOKEN: ${{ inputs.github-token }}
        FLAME_ACTION_HAS_OWN_TOKEN: ${{ inputs.github-token != github.token }}
        FLAME_ACTION_GRAPH: ${{ steps.graph.outputs.artifact-id }}
        FLAME_ACTION_PAGE: ${{ steps.page.outputs.artifact-id }}
        FLAME_ACTION_DIFFERENCE: ${{ steps.difference.outputs.artifact-id }}
        FLAME_ACTION_GALLERY: ${{ steps.gallery.outputs.artifact-id }}
        FLAME_ACTION_HISTORY_PAGE: ${{ steps.history-page.outputs.artifact-id }}
        FLAME_ACTION_BUNDLE: ${{ steps.bundle.outputs.artifact-id }}
      run: exec "$GITHUB_ACTION_PATH/../dist/flame" action publish

    - id: gate
      name: Fail on a regression
      if: always() && steps.assess.outputs.regression
      shell: sh
      env:
        FLAME_ACTION_STATE: ${{ steps.prepare.outputs.state }}
      run: exec "$GITHUB_ACTION_PATH/../dist/flame" action gate
