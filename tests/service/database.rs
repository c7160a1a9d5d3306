//! The private Postgres.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Signal, geteuid, kill_process};

use crate::common;
use crate::harness::*;

#[test]
fn the_private_database_is_locked_and_survives_being_killed() {
    let site = Site::new();
    let (server, api) = site.serve(0);
    let id = api.upload(TRANSCRIPT, &[]).id();
    assert!(common::refusal(&mut site.command(&["serve"])).contains("in use by another"));

    assert_eq!(site.sql("SHOW data_checksums"), ["on"], "pg_upgrade to Postgres 18 needs them");

    let first = site.postgres_pid().unwrap();
    kill_process(first, Signal::KILL).unwrap();
    until("a new database process", || site.postgres_pid().is_some_and(|pid| pid != first));
    until("readiness", || api.get("/readyz").status == 200);

    // The service alone is killed: the next one takes over the database that it left running.
    let second = site.postgres_pid();
    drop(server);
    let (server, api) = site.serve(0);
    assert_eq!((site.postgres_pid(), &api.job(&id)["status"]), (second, &"queued".into()));

    drop(server);
    kill_process(second.unwrap(), Signal::KILL).unwrap();
    let (server, api) = site.serve(1);
    api.ends(&id, "succeeded");
    server.stop();

    fs::write(site.data_dir().join("postgres/PG_VERSION"), "9.6\n").unwrap();
    let refusal = common::refusal(&mut site.command(&["serve"]));
    assert!(refusal.contains("version 9.6") && refusal.contains("pg_upgrade"), "{refusal}");
}

#[cfg(target_os = "linux")]
#[test]
fn the_data_folder_may_have_a_long_path_that_only_its_owner_can_enter() {
    let site = Site::new();
    let closed = site.path().join("régie, \"finale\" ".repeat(7));
    fs::create_dir(&closed).unwrap();
    fs::set_permissions(&closed, Permissions::from_mode(0o700)).unwrap();
    let site = site.with("DATA_DIR", closed.join("data").display());
    let (_server, api) = site.serve(0);
    let _worker = site.worker();
    api.ends(&api.upload(TRANSCRIPT, &[]).id(), "succeeded");
}

/// Under root the service is run as `nobody`; any other user is already ordinary.
#[test]
fn an_ordinary_user_needs_no_configuration() {
    let site = Site::new();
    let home = site.path().join("home");
    fs::create_dir(&home).unwrap();
    let binary = site.path().join("cartouche");
    common::run(Command::new("cp").arg(env!("CARGO_BIN_EXE_cartouche")).arg(&binary));
    let mut command = Command::new(binary);
    command.args(["serve", "--workers", "0", "--listen", "127.0.0.1:0"]).current_dir(&home);
    command.env_clear().env("HOME", &home).env("PATH", std::env::var_os("PATH").unwrap());
    if geteuid().is_root() {
        chown(&home, Some(65534), Some(65534)).unwrap();
        command.uid(65534).gid(65534);
    }
    let (mut server, api) = site.spawn(&mut command).listening();
    let key_file = server.logged("made an admin key")["file"].as_str().unwrap().to_owned();
    let answer = api.with_key(&fs::read_to_string(&key_file).unwrap()).get("/v1/jobs");
    server.stop();
    assert!(key_file.starts_with(home.to_str().unwrap()) && answer.status == 200);
}

#[test]
fn a_bad_database_url_is_refused_without_its_password() {
    let site = Site::new();
    let _server = site.serve(0);
    let stranger = site.database_url().replace("cartouche@", "stranger:T0KEN@");
    for (url, cause) in [("mysql://me:T0KEN@localhost/db", "postgres://"), (&stranger, "stranger")] {
        let refusal = common::refusal(site.command(&["worker"]).env("DATABASE_URL", url));
        assert!(refusal.contains(cause) && !refusal.contains("T0KEN"), "{refusal}");
    }
}
