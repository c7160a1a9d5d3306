#!/usr/bin/env bash
# What Cartouche reads, writes and scores, against ttconv, the EBU-TT-D schema, imschrm and the published scorers.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --quiet
for script in against_ttconv against_scorers; do
    python3 "tests/data/formats_tools/$script.py" "${CARGO_TARGET_DIR:-target}/debug/cartouche" "${CARTOUCHE_TEST_DATA:-../shared/data}"
done
