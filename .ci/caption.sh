#!/usr/bin/env bash
# Lints all the training code, and the benchmarks that go with it.
set -euo pipefail
cd "$(dirname "$0")/.."
shopt -s nullglob
sources=(onnx/*/*.py benches/{adaptation,caption_,length_control}*.py)
ruff check --config onnx/pyproject.toml "${sources[@]}"
ruff format --config onnx/pyproject.toml --check "${sources[@]}"
mypy --config-file onnx/pyproject.toml "${sources[@]}"
