#!/usr/bin/env bash
# The dashboard in headless Chromium, with axe. Set SCREENSHOTS to a folder to keep a picture of every state.
set -euo pipefail
cd "$(dirname "$0")/.."

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
if ! command -v "${CHROMIUM:-chromium}" >/dev/null; then
  as_root apt-get update --quiet
  as_root apt-get install --yes --quiet --no-install-recommends chromium fonts-inter fonts-liberation
fi
[ -d tests/dashboard/node_modules ] || npm ci --prefix tests/dashboard --no-audit --no-fund
# Builds the binary as the other tests do, so that nothing is compiled twice.
cargo test --locked --test service --no-run
CHROMIUM=$(command -v "${CHROMIUM:-chromium}") node --test --test-reporter=spec tests/dashboard/dashboard.test.js
