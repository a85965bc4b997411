name: holdout-guard
description: >-
  Checks a pull request, push or merge group against .holdout-guard.yaml.
  Run it on Linux or macOS, after actions/checkout with fetch-depth 0.

inputs:
  token:
    description: Reads reviews and fetches commits. To read teams, it needs the organisation's Members permission.
    default: ${{ github.token }}
  sarif:
    description: A file to which the findings are also written, as SARIF.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.13"
        update-environment: false

    # -I keeps the checked-out files, and PYTHONPATH, from being imported in place of pip or the tool.
    - name: Install the tool
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv --clear "$RUNNER_TEMP/holdout-guard"
        pip() { "$RUNNER_TEMP/holdout-guard/bin/python" -I -m pip --quiet "$@"; }
        pip config --site set install.constraint "$GITHUB_ACTION_PATH/constraints.txt"
        pip install hatchling
        pip install --no-build-isolation "$GITHUB_ACTION_PATH/.."
        pip install pyarrow h5py soundfile

    - name: Check
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SARIF: ${{ inputs.sarif }}
      run: |
        "$RUNNER_TEMP/holdout-guard/bin/python" -I -m holdout_guard ci ${SARIF:+"--sarif=$SARIF"}
