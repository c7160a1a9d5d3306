#!/usr/bin/env bash
# Rebuilds onnx/model from the public data in DATA. An interrupted run resumes; delete target/caption-model to start afresh.
#   onnx/build.sh DATA [--out FOLDER] [--threads N]
set -euo pipefail
home=$(dirname "$0")
exec "$home/python" -m captioner.build --checkpoints "$home/../target/caption-model" "$@"
