name: tftool
description: Tell whether a Python wheel is safe to publish.

inputs:
  command:
    description: The tftool command, such as gate or report.
    default: gate
  target:
    description: A project, a wheel, a folder of wheels or a requirement. For report, a folder of reports.
    default: "."
  previous:
    description: The last release, or auto.
    default: ""
  shard:
    description: This job's share of the work, as I/N.
    default: ""
  report-dir:
    description: Where the reports go.
    default: tftool-report
  fetch-pythons:
    description: Whether the gate may download the Pythons that the wheel admits.
    default: "true"
  arguments:
    description: More options, split at spaces.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install tftool
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/tftool"
        scripts="$RUNNER_TEMP/tftool/bin" suffix=
        if [[ $RUNNER_OS == Windows ]]; then
          scripts="$RUNNER_TEMP/tftool/Scripts" suffix=.exe
        fi
        "$scripts/pip" install --quiet "$GITHUB_ACTION_PATH"
        mkdir -p "$RUNNER_TEMP/tftool-bin"
        cp "$scripts/tftool$suffix" "$RUNNER_TEMP/tftool-bin/"
        echo "$RUNNER_TEMP/tftool-bin" >> "$GITHUB_PATH"
    - name: Run tftool
      if: inputs.command != ''
      shell: bash
      # Inputs go through variables, so that none of them can become code.
      env:
        COMMAND: ${{ inputs.command }}
        TARGET: ${{ inputs.target }}
        PREVIOUS: ${{ inputs.previous }}
        SHARD: ${{ inputs.shard }}
        REPORT_DIR: ${{ inputs.report-dir }}
        FETCH_PYTHONS: ${{ inputs.fetch-pythons }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        set -f
        if [[ $COMMAND == gate && $FETCH_PYTHONS == true ]]; then
          ARGUMENTS="--fetch-pythons $ARGUMENTS"
        fi
        # shellcheck disable=SC2086
        tftool $COMMAND --report-dir "$REPORT_DIR" ${PREVIOUS:+--previous "$PREVIOUS"} \
          ${SHARD:+--shard "$SHARD"} $ARGUMENTS -- "$TARGET"
