#!/usr/bin/env bash
# Tests the chat protocol against a real server: llama.cpp from conda-forge, with SmolLM2-135M-Instruct.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=$PWD/target/llama
[ -x "$tools/bin/llama-server" ] || micromamba create --yes --quiet --prefix "$tools" --channel conda-forge 'llama.cpp=*=cpu*'
if [ ! -e "$tools/smollm2.gguf" ]; then
  python3 -m pip install --quiet --target "$tools/converter" gguf==0.17.1 huggingface_hub==0.36.2 safetensors==0.8.0
  PYTHONPATH=$tools/converter python3 tests/language_model/to_gguf.py "$tools/smollm2.part"
  mv "$tools/smollm2.part" "$tools/smollm2.gguf"
fi

port=$((21000 + RANDOM % 9000)) key=only-for-tests
"$tools/bin/llama-server" --model "$tools/smollm2.gguf" --alias smollm2 --api-key "$key" --host 127.0.0.1 --port "$port" \
  --ctx-size 4096 --parallel 1 --threads 1 >"$tools/server.log" 2>&1 &
trap 'kill $!' EXIT
curl --silent --fail --noproxy '*' --retry 120 --retry-delay 1 --retry-all-errors --output /dev/null \
  "http://127.0.0.1:$port/health" || { tail "$tools/server.log"; exit 1; }
python3 tests/language_model/real_server.py "${CARGO_TARGET_DIR:-target}/debug/cartouche" "http://127.0.0.1:$port" "$key"
