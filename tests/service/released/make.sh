#!/usr/bin/env bash
# Has a released binary fill a data folder, and saves it for tests/service/released.rs: a dump of its database, its
# media, the keys that it made, and what its API answered. Run it once for each release that changes what is stored.
#
#     tests/service/released/make.sh BINARY tests/service/released/COMMIT
set -euo pipefail
binary=$(realpath "$1") out=$(realpath -m "$2") root=$(cd "$(dirname "$0")/../../.." && pwd)
work=$(mktemp -d /tmp/cartouche-released.XXXXXX)
chmod 755 "$work"
cd "$work"
mkdir -p profiles "$out/answers"
echo 'line_width = 30' >profiles/house.toml
unset DATABASE_URL
export CARTOUCHE_DATA_DIR=$work/data CARTOUCHE_PROFILES_DIR=$work/profiles CARTOUCHE_ASR_MODEL=tiny CARTOUCHE_THREADS=1
export CARTOUCHE_OUTBOUND_ALLOW=127.0.0.1 CARTOUCHE_DELIVERIES_RETRY_SECONDS=3600 CARTOUCHE_STORAGE_RESERVE_MB=10

await() { for _ in {1..3000}; do if "$@" >/dev/null 2>&1; then return; fi; sleep 0.1; done; exit 1; }
sql() { psql -h "$work/data/postgres" -U cartouche -Atc "$1" postgres; }
holds() { [ "$(sql "SELECT $1")" = t ]; }
api() { curl --silent --show-error --fail --noproxy '*' -H "Authorization: Bearer $key" "$url/v1/jobs$1" "${@:2}"; }
id() { python3 -c 'import json, sys; print(json.load(sys.stdin)["id"])'; }
settled() { holds "NOT EXISTS (SELECT FROM jobs WHERE finished_at IS NULL UNION SELECT FROM deliveries WHERE history = '[]')"; }

# A receiver that accepts what is posted to /up, and nothing else.
python3 -u -c '
import http.server as http
class Receiver(http.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200 if self.path == "/up" else 503)
        self.end_headers()
server = http.HTTPServer(("127.0.0.1", 0), Receiver)
print(f"http://127.0.0.1:{server.server_port}")
server.serve_forever()' >"$out/receiver" 2>/dev/null &
"$binary" serve --workers 0 --listen 127.0.0.1:0 2>serve.log &
trap 'kill $(jobs -p); wait; rm -rf "$work"' EXIT
await grep listening serve.log
url=$(grep -o 'http://127[0-9.:]*' serve.log) receiver=$(cat "$out/receiver")
"$binary" worker 2>worker.log &
worker=$!
for name in ingest desk revoked; do
  "$binary" keys create $name --scope submit,review >"$out/$name.key"
done
"$binary" keys revoke revoked
"$binary" keys secret >"$out/webhook.secret"
key=$(cat "$out/ingest.key")

cat >"$out/transcript.json" <<'JSON'
{"duration": 9.0, "words": [{"text": "Bonsoir", "start": 1.0, "end": 1.5}, {"text": "à", "start": 1.5, "end": 1.6},
  {"text": "tous.", "start": 1.6, "end": 2.1}, {"text": "Voici", "start": 4.0, "end": 4.4},
  {"text": "le", "start": 4.4, "end": 4.5}, {"text": "journal.", "start": 4.5, "end": 5.2}]}
JSON
submit() { api "" -H "Idempotency-Key: $1" -F "title=$1" "${@:2}" -F "media=@$out/transcript.json" | id; }
correct() {
  api "/$1/subtitles.json" | sed 's/le journal/votre journal/' | api "/$1/subtitles.json" -X PUT -H 'If-Match: "1"' --json @-
  api "/$1/approve" -X POST
}
submit plain >/dev/null
submit referenced -F 'reference=Bonsoir à tous. <eob> Voici le journal. <eob>' >/dev/null
submit pending -F "callback_url=$receiver/down" >/dev/null
corrected=$(submit corrected -F "callback_url=$receiver/up" -F profile=house -F genre=journal)
outdated=$(submit outdated -F "callback_url=$receiver/down")
await settled
correct "$corrected" >/dev/null
correct "$outdated" >/dev/null
api "/$corrected/recaption" --json '{"title": "recaptioned"}' >/dev/null
await settled
for job in $(sql "SELECT id FROM jobs"); do
  parts=("" /transcript /revisions /deliveries)
  for number in $(sql "SELECT number FROM revisions WHERE job_id = '$job'"); do parts+=("/subtitles.json?revision=$number"); done
  for part in "${parts[@]}"; do
    printf '{"path": "/v1/jobs/%s", "body": %s}\n' "$job$part" "$(api "/$job$part" | tr -d '\n' | tr -s ' ')"
  done
  if holds "EXISTS (SELECT FROM pairs WHERE job_id = '$job')"; then api "/$job/pairs" >"$out/answers/$job.jsonl"; fi
done >"$out/answers/jobs.jsonl"

# The worker is killed part of the way through a programme of four minutes.
bash "$root/examples/sample-programme.sh" sample.mp4
ffmpeg -v error -i sample.mp4 -vn -ar 16000 once.wav
ffmpeg -v error -stream_loop -1 -i once.wav -t 240 -c:a libopus -b:a 8k long.mka
api "" -F title=interrupted -F media=@long.mka >/dev/null
await holds "EXISTS (SELECT FROM checkpoints)"
kill -KILL $worker
wait $worker || true
holds "EXISTS (SELECT FROM checkpoints)"

pg_dump -h "$work/data/postgres" -U cartouche --no-owner --inserts postgres | grep -v -e '^--' -e '^\\' -e '^$' >"$out/database.sql"
cp -r data/media profiles "$out/"
chmod -R u=rwX,go=rX "$out"
