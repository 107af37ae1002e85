name: buildstat
description: Run a build under buildstat, and publish where its time went and what held it back.

inputs:
  run:
    description: The build's command, in bash.
    required: true
  name:
    description: Names the recording and the artifact. Give each use within a job its own.
    default: build
  working-directory:
    description: Where the command runs. The paths below start from here too.
    default: .
  budget:
    description: A YAML file with a budget. The step fails if the build breaks it.
    default: ''
  baseline:
    description: An earlier recording to compare with. It is left out if there is no such file.
    default: ''

outputs:
  recording:
    description: The path of the recording.
    value: ${{ steps.record.outputs.recording }}

# Inputs reach the shell only as variables, so that no text in them is run by mistake.
runs:
  using: composite
  steps:
    - name: Install buildstat
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh" install'

    - id: record
      name: Build
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_NAME: ${{ inputs.name }}
        INPUT_RUN: ${{ inputs.run }}
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh" record'

    - name: Publish the summary, and check the budget
      if: always() && steps.record.outputs.recording != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_RECORDING: ${{ steps.record.outputs.recording }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_BASELINE: ${{ inputs.baseline }}
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh" publish'

    - name: Upload the HTML report and the recording
      if: always() && steps.record.outputs.recording != ''
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: buildstat-${{ github.job }}-${{ strategy.job-index }}-${{ inputs.name }}
        path: ${{ steps.record.outputs.folder }}
        overwrite: true
