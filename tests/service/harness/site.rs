//! An installation in a temporary folder, and its processes.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use cartouche::store::PrivateDatabase;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use sqlx::{AssertSqlSafe, ConnectOptions, Row};
use tempfile::TempDir;

use super::{Api, eventually, until};
use crate::common;

pub const KEY: &str = "the-admin-key-of-the-tests";

pub struct Site {
    folder: TempDir,
    variables: BTreeMap<String, String>,
}

impl Site {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("cartouche").tempdir_in("/tmp").unwrap();
        fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
        let data_dir = folder.path().join("data");
        Self { folder, variables: BTreeMap::new() }
            .with("DATA_DIR", data_dir.display())
            .with("API_KEY", KEY)
            .with("LISTEN", "127.0.0.1:0")
            .with("OUTBOUND_ALLOW", "127.0.0.1")
            .with("STORAGE_RESERVE_MB", 10)
            .with("WORKER_POLL_SECONDS", 0.1)
    }

    /// Sets `CARTOUCHE_<name>` for the processes started from now on.
    pub fn with(self, name: &str, value: impl ToString) -> Self {
        self.with_variable(&format!("CARTOUCHE_{name}"), value)
    }

    pub fn with_variable(mut self, name: &str, value: impl ToString) -> Self {
        self.variables.insert(name.into(), value.to_string());
        self
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn data_dir(&self) -> PathBuf {
        self.variables["CARTOUCHE_DATA_DIR"].clone().into()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = common::cartouche();
        command.env_remove("RUST_LOG").envs(&self.variables).args(arguments);
        command
    }

    pub fn spawn(&self, command: &mut Command) -> Process {
        let log = self.path().join(format!("{}.log", uuid::Uuid::now_v7()));
        let child = command.stdin(Stdio::null()).stderr(File::create(&log).unwrap()).spawn().unwrap();
        Process { child, log }
    }

    /// The API, with that many workers in its process.
    pub fn serve(&self, workers: u8) -> (Process, Api) {
        self.spawn(&mut self.command(&["serve", "--workers", &workers.to_string()])).listening()
    }

    /// A client with a new key of these scopes.
    pub fn client(&self, api: &Api, name: &str, scopes: &str) -> Api {
        api.with_key(&common::run(&mut self.command(&["keys", "create", name, "--scope", scopes])))
    }

    pub fn worker(&self) -> Process {
        let mut worker = self.spawn(&mut self.command(&["worker"]));
        worker.logged("working");
        worker
    }

    /// Reaches the private database as another machine would reach a shared one.
    pub fn database_url(&self) -> String {
        format!("postgres://cartouche@localhost/postgres?host={}", self.data_dir().join("postgres").display())
    }

    /// Runs SQL on the private database, and gives the first column of its rows, which must be text.
    pub fn sql(&self, sql: &str) -> Vec<String> {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let database = PrivateDatabase::attach(&self.data_dir()).await.unwrap();
            let mut connection = database.options().disable_statement_logging().connect().await.unwrap();
            let rows = sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut connection).await.unwrap();
            rows.iter().map(|row| row.get(0)).collect()
        })
    }

    pub fn postgres_pid(&self) -> Option<Pid> {
        let file = fs::read_to_string(self.data_dir().join("postgres/postmaster.pid")).ok()?;
        Pid::from_raw(file.lines().next()?.parse().ok()?)
    }

    pub fn stored_files(&self) -> usize {
        fs::read_dir(self.data_dir().join("media")).unwrap().count()
    }

    /// What all of the site's processes have logged.
    pub fn logs(&self) -> String {
        let mut files: Vec<_> = fs::read_dir(self.path()).unwrap().map(|entry| entry.unwrap().path()).collect();
        files.retain(|file| file.extension().is_some_and(|extension| extension == "log"));
        files.sort();
        files.iter().map(|file| fs::read_to_string(file).unwrap()).collect()
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        // The private database outlives a killed service.
        if self.postgres_pid().is_some_and(|pid| kill_process(pid, Signal::QUIT).is_ok()) {
            (0..200)
                .take_while(|_| self.postgres_pid().is_some())
                .for_each(|_| std::thread::sleep(std::time::Duration::from_millis(10)));
        }
        if std::thread::panicking() {
            let logs = self.logs();
            let lines: Vec<_> = logs.lines().filter(|line| !line.contains(r#""method":"GET""#)).collect();
            eprintln!("{}", lines[lines.len().saturating_sub(60)..].join("\n"));
        }
    }
}

/// Killed when dropped.
pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Asks it to stop, and checks that it does so cleanly.
    pub fn stop(mut self) {
        self.signal(Signal::TERM);
        until("the process to stop", || self.child.try_wait().unwrap().is_some());
        assert!(self.child.wait().unwrap().success());
    }

    /// Waits for a log line whose message starts so.
    #[track_caller]
    pub fn logged(&mut self, message: &str) -> Value {
        eventually(message, || {
            let ended = self.child.try_wait().unwrap();
            let log = fs::read_to_string(&self.log).unwrap();
            let mut lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            let found = lines.find(|line| line["message"].as_str().is_some_and(|text| text.starts_with(message)));
            assert!(found.is_some() || ended.is_none(), "the process ended before logging {message:?}: {log}");
            found
        })
    }

    pub fn listening(mut self) -> (Self, Api) {
        let api = Api::new(self.logged("listening")["url"].as_str().unwrap());
        (self, api)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
