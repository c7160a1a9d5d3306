#!/usr/bin/env bash
# Starts Cartouche in a throw-away folder, submits a programme over HTTP as an ingestion system would,
# prints its TTML and stops. With no FILE, the programme is a short sample. Job options come from
# variables: CARTOUCHE_ASR_MODEL=tiny is a quick first try.
set -euo pipefail

binary=${1:?usage: demo.sh BINARY [FILE]}
programme=${2:-}
say() { printf '%s\n' "$*" >&2; }
fail() { say "error: $*"; exit 1; }
[ -z "$programme" ] || { [ -f "$programme" ] && [ -r "$programme" ]; } || fail "cannot read $programme"

# The upload is stored here, and /tmp is often in memory. Under root, Postgres runs as another user and must get in.
work=$(mktemp -d /var/tmp/cartouche-demo.XXXXXX 2>/dev/null || mktemp -d)
chmod 711 "$work"
server=
finish() {
  [ -z "$server" ] || { kill "$server" 2>/dev/null && wait "$server"; } || true
  rm -rf "$work"
}
trap finish EXIT
trap 'exit 130' INT TERM HUP

if [ -z "$programme" ]; then
  programme=$work/sample.mp4
  bash "$(dirname "$0")/sample-programme.sh" "$programme"
fi

# The first string or number under that name, in the JSON on standard input.
field() { grep -Eo "\"$1\":(\"([^\"\\\\]|\\\\.)*\"|[0-9.e-]+)" | sed -E -n '1{s/^"[a-z_]*"://;s/^"//;s/"$//;s/\\(.)/\1/g;p;}' || true; }
check_server() { kill -0 "$server" 2>/dev/null || fail "the service stopped:"$'\n'"$(tail -n 5 "$work/log")"; }
api() { curl -q --silent --show-error --noproxy '*' --header "Authorization: Bearer $key" "$@"; }

say "Starting the service…"
key=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
(umask 077 && : >"$work/log")
env -u DATABASE_URL -u CARTOUCHE_DATABASE_URL -u CARTOUCHE_STORAGE_URL -u CARTOUCHE_CONFIG -u RUST_LOG \
  CARTOUCHE_API_KEY="$key" CARTOUCHE_LOG_FORMAT=json \
  "$binary" serve --data-dir "$work/data" --listen 127.0.0.1:0 --workers 1 2>>"$work/log" &
server=$!
until url=$(field url <"$work/log") && [ -n "$url" ]; do
  check_server
  sleep 0.1
done

say "POST $url/v1/jobs with $(basename -- "$programme")"
quoted=$(printf '%s' "$programme" | sed 's/["\\]/\\&/g')
job=$(api --form "media=@\"$quoted\"" "$url/v1/jobs")
id=$(field id <<<"$job")
[ -n "$id" ] || fail "the programme was refused: $(field detail <<<"$job")"

# A terminal gets one line, redrawn. A log gets a line for each tenth of a stage.
shown=
while :; do
  check_server
  job=$(api "$url/v1/jobs/$id")
  status=$(field status <<<"$job")
  stage=$(field stage <<<"$job")
  percent=$(field fraction <<<"$job" | LC_ALL=C awk '{ printf "%d", $1 * 100 }')
  case $stage in downloading | converting) stage="$stage the models (first use only)" ;; esac
  line="$stage $percent%"
  case $job in *'"retry":{'*) line="waiting to try again: $(field detail <<<"$job")" ;; esac
  if [ -t 2 ]; then
    printf '\r\033[K%s' "$line" >&2
  elif [ "$stage $((percent / 10))" != "$shown" ]; then
    shown="$stage $((percent / 10))"
    say "$line"
  fi
  case $status in queued | running) sleep 0.3 ;; *) break ;; esac
done
[ ! -t 2 ] || say ""
[ "$status" = succeeded ] || fail "the job did not succeed: $(field detail <<<"$job")"

say "GET $url/v1/jobs/$id/subtitles.ttml"
api --fail "$url/v1/jobs/$id/subtitles.ttml"
