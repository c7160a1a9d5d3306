#!/usr/bin/env bash
# Rebuilds onnx/model from the public data in DATA. An interrupted run resumes; delete target/caption-model to start afresh.
#   onnx/build.sh DATA [--out FOLDER] [--threads N]
set -euo pipefail
home=$(cd "$(dirname "$0")" && pwd)
work=$home/../target/caption-model
python=${PYTHON:-$work/venv/bin/python}
if [[ -z ${PYTHON:-} ]]; then
    python3 -m venv "$work/venv"
    "$python" -m pip install --quiet --requirement "$home/requirements.txt"
fi
PYTHONPATH=$home exec "$python" -m captioner.build --checkpoints "$work" "$@"
