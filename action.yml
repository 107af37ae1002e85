name: buildstat
description: Run a build under buildstat, and publish where its time went and what held it back.

inputs:
  run:
    description: The build's command, in bash.
    required: true
  name:
    description: Names the recording, the artifact and the history. Give each use within a job its own.
    default: build
  working-directory:
    description: Where the command runs. The paths below start from here too.
    default: .
  budget:
    description: A YAML file with a budget. The step fails if the build breaks it.
    default: ''
  history:
    description: How many runs of the default branch to keep, for a trend and as the baseline.
    default: '0'
  baseline:
    description: An earlier recording to compare with, in place of the history's. It is left out if there is no such file.
    default: ''
  options:
    description: More options for recording, such as --govern. Quotes work as in a shell.
    default: ''
  ebpf:
    description: Whether to set up the eBPF helper with sudo, for this build only.
    default: 'false'

outputs:
  recording:
    description: The path of the recording.
    value: ${{ steps.record.outputs.recording }}
  artifact:
    description: The name of the artifact that holds the recording and the pages.
    value: ${{ steps.prepare.outputs.artifact }}

# Inputs reach the shell only as variables, so that no text in them is run by mistake.
runs:
  using: composite
  steps:
    - name: Install buildstat
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh" install'

    - id: prepare
      name: Prepare to record
      shell: bash
      env:
        INPUT_NAME: ${{ inputs.name }}
        INPUT_HISTORY: ${{ inputs.history }}
        INPUT_EBPF: ${{ inputs.ebpf }}
        JOB_INDEX: ${{ strategy.job-index }}
        JOB_ID: ${{ job.check_run_id }}
        JOB_MATRIX: ${{ toJSON(matrix) }}
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh" prepare'

    - name: Restore the history
      if: steps.prepare.outputs.history != ''
      continue-on-error: true
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.prepare.outputs.history }}
        key: ${{ steps.prepare.outputs.cache-key }}
        restore-keys: ${{ steps.prepare.outputs.cache-prefix }}

    - id: record
      name: Build
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_NAME: ${{ inputs.name }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_HISTORY_FOLDER: ${{ steps.prepare.outputs.history }}
        INPUT_HELPER_FOLDER: ${{ steps.prepare.outputs.helper }}
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh" record'

    - name: Remove the eBPF helper
      if: always() && steps.prepare.outputs.helper != ''
      shell: bash
      env:
        INPUT_HELPER_FOLDER: ${{ steps.prepare.outputs.helper }}
      run: rm -rf -- "$INPUT_HELPER_FOLDER"

    - name: Publish the summary, and check the budget
      if: always() && steps.record.outputs.recording != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_RECORDING: ${{ steps.record.outputs.recording }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_HISTORY_FOLDER: ${{ steps.prepare.outputs.history }}
        BUILD_OUTCOME: ${{ steps.record.outcome }}
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh" publish'

    - id: trend
      name: Show the trend, and add this run to the history
      if: always() && steps.record.outputs.recording != '' && steps.prepare.outputs.history != ''
      shell: bash
      env:
        INPUT_RECORDING: ${{ steps.record.outputs.recording }}
        INPUT_HISTORY: ${{ inputs.history }}
        INPUT_HISTORY_FOLDER: ${{ steps.prepare.outputs.history }}
        BUILD_OUTCOME: ${{ steps.record.outcome }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh" trend'

    - name: Save the history
      if: always() && steps.trend.outputs.history != ''
      continue-on-error: true
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.trend.outputs.history }}
        key: ${{ steps.prepare.outputs.cache-key }}

    - name: Upload the HTML pages and the recording
      if: always() && steps.record.outputs.recording != ''
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.prepare.outputs.artifact }}
        path: ${{ steps.record.outputs.folder }}
        overwrite: true
