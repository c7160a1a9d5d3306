#!/usr/bin/env bash
# The `service` step of run.sh: the package's root, booted with no network and a read-only folder of models.
# The service takes a job, which must outlive a backup and restore, an upgrade and a purge.
# shellcheck source=scripts/proof/common.sh
. /proof/common.sh
exec >/var/log/proof 2>&1
trap '[ $? = 0 ] || journalctl --unit cartouche --no-pager --lines 30' EXIT
cd /home/user

api() { curl --silent --show-error --fail --header "Authorization: Bearer $key" "${@:2}" "http://127.0.0.1:8080$1"; }
ready() { curl --silent --fail --retry 120 --retry-delay 1 --retry-all-errors http://127.0.0.1:8080/readyz; }
configure() {
  printf '%s\n' CARTOUCHE_CACHE_DIR=/opt/cartouche-models CARTOUCHE_ASR_MODEL=tiny >/etc/cartouche/environment
  systemctl enable --now cartouche
  ready
}
kept() { api "$job/subtitles.srt" | cmp - served.srt && api "$job/preview.mp4" | cmp - preview.mp4; }
main_process() { systemctl show --property MainPID --value cartouche; }

echo "-- the command, from a binary with no package beside it"
mount --bind -o ro /opt/cartouche-models /opt/cartouche-models
sudo -u user CARTOUCHE_CACHE_DIR=/opt/cartouche-models ./cartouche subtitle /proof/sample.mp4 --asr-model tiny -o offline.srt
greets offline.srt
says 'lacks' sudo -u user CARTOUCHE_CACHE_DIR=/opt/cartouche-models cartouche subtitle /proof/sample.mp4 --asr-model base

echo "-- the service"
! systemctl is-enabled cartouche || fail "the service was enabled unasked"
! sudo -u user cat /etc/cartouche/cartouche.toml || fail "any user can read the settings"
configure
key=$(sudo -u cartouche cartouche keys create ingest --config /etc/cartouche/cartouche.toml)
job=$(api /v1/jobs --form media=@/proof/sample.mp4 --output /dev/null --write-out '%header{location}')
api "$job/subtitles.srt" --retry 120 --retry-delay 1 --retry-all-errors --output served.srt 2>/dev/null
greets served.srt
api "$job/preview.mp4" --retry 120 --retry-delay 1 --retry-all-errors --output preview.mp4 2>/dev/null
! nsenter --mount --target "$(main_process)" test -w /usr || fail "the unit's sandbox is not in force"

echo "-- backup and restore, as in docs/operating.md"
install -d -o cartouche /srv/backup
as_service() { sudo -u cartouche data=/var/lib/cartouche bash -euc "cd /srv/backup; $(cat)"; }
as_service <<'END'
umask 077
pg_dump -h $data/postgres -U cartouche -Fc -f cartouche.dump postgres
cp -a $data/media .
END
systemctl stop cartouche
rm -r /var/lib/cartouche/*
as_service <<'END'
PATH=$(ls -dv /usr/lib/postgresql/*/bin | tail -n 1):$PATH
initdb -D $data/postgres -U cartouche --auth=trust -E UTF8 --locale=C
pg_ctl -D $data/postgres -o "-h '' -k $data/postgres" start
pg_restore -h $data/postgres -U cartouche -d postgres --single-transaction cartouche.dump
pg_ctl -D $data/postgres stop
cp -a media $data/
END
systemctl start cartouche
ready
kept

echo "-- an upgrade restarts the service"
before=$(main_process)
apt-get install --quiet --yes --reinstall --no-install-recommends /proof/cartouche_*.deb
ready
[ "$(main_process)" != "$before" ] || fail "the old program is still running"
kept

echo "-- a purge keeps the jobs"
apt-get purge --quiet --yes cartouche
! systemctl is-active cartouche || fail "the service outlived its package"
apt-get install --quiet --yes --no-install-recommends /proof/cartouche_*.deb
configure
kept
