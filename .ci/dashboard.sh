#!/usr/bin/env bash
# The dashboard in headless Chromium and Firefox, with axe. Set SCREENSHOTS to a folder to keep a picture of every state.
set -euo pipefail
cd "$(dirname "$0")/.."

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
chromium=${CHROMIUM:-chromium} firefox=${FIREFOX:-firefox-esr}
if ! command -v "$chromium" >/dev/null || ! command -v "$firefox" >/dev/null; then
  as_root apt-get update --quiet
  as_root apt-get install --yes --quiet --no-install-recommends chromium firefox-esr fonts-inter fonts-liberation
fi
[ -d tests/dashboard/node_modules ] || npm ci --prefix tests/dashboard --no-audit --no-fund
# Builds the binary as the other tests do, so that nothing is compiled twice.
cargo test --locked --test service --no-run
run_tests() { node --test --test-reporter=spec --test-concurrency=2 tests/dashboard/*.test.js; }
FIREFOX= CHROMIUM=$(command -v "$chromium") run_tests
FIREFOX=$(command -v "$firefox") SCREENSHOTS= run_tests
