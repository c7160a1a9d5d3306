#!/usr/bin/env bash
# Training from end to end on tiny corpora, and Python against Rust on a model's outputs. Arguments go to unittest.
set -euo pipefail
cd "$(dirname "$0")/.."

# PyPI's PyTorch brings 5 GB of libraries for graphics cards.
if [[ -z ${PYTHON:-} ]]; then
    tools=$PWD/target/pytorch
    export PYTHON=$tools/bin/python
    if ! cmp -s onnx/requirements.txt "$tools/requirements.txt"; then
        rm -rf "$tools"
        micromamba create --yes --quiet --prefix "$tools" --channel conda-forge python=3.11 pip \
            "pytorch-cpu=$(sed -n 's/^torch==//p' onnx/requirements.txt)"
        grep -v '^torch==' onnx/requirements.txt | xargs "$PYTHON" -m pip install --quiet --root-user-action ignore
        cp onnx/requirements.txt "$tools/"
    fi
fi

cargo build --quiet --locked --bins --examples
CARTOUCHE=$(realpath "${CARGO_TARGET_DIR:-target}/debug/cartouche") \
    onnx/python -m unittest discover --start-directory tests/training --pattern '*_*.py' "$@"
