#!/usr/bin/env bash
# Lints the caption model's training code and its benchmarks.
set -euo pipefail
cd "$(dirname "$0")/.."
sources=(onnx/captioner benches/caption_*.py)
ruff check --config onnx/pyproject.toml "${sources[@]}"
ruff format --config onnx/pyproject.toml --check "${sources[@]}"
mypy --config-file onnx/pyproject.toml "${sources[@]}"
