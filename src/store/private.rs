//! Runs the private Postgres, which Cartouche starts for itself in its data folder when no `DATABASE_URL` is set. It is
//! a child process, reached only by a Unix socket inside its own 0700 folder. It keeps running if Cartouche is killed,
//! and the next start takes it over.

mod cluster;

use std::fs::{self, File, OpenOptions, Permissions, TryLockError};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use nix::unistd::User;
use rustix::process::Signal;
use sqlx::postgres::PgConnectOptions;
use tokio::process::Child;
use tokio::time::sleep;

use self::cluster::{ClusterFolder, PORT, ROLE};
use super::binaries;
use super::files::create_private_folder;
use crate::error::{Context, Error, Result};

/// The name of Postgres's own folder inside the data folder.
const CLUSTER: &str = "postgres";
/// How long to wait for `cartouche keys`, or a service that is stopping, to release the data folder's lock.
const LOCK_WAIT: Duration = Duration::from_secs(3);
/// How long to keep starting a server that exits at once, as it does until the processes of a killed one are gone.
const START_WAIT: Duration = Duration::from_secs(15);
/// How long `attach` waits for another process's database to answer.
const ATTACH_WAIT: Duration = Duration::from_secs(15);
const STOP_WAIT: Duration = Duration::from_secs(30);
/// The interval between checks while waiting for the lock, or for the server to start or stop.
const PAUSE: Duration = Duration::from_millis(25);
/// The interval between checks that the server still runs, and between tries at starting it.
const WATCH_PAUSE: Duration = Duration::from_millis(500);

/// The private database of a data folder, either run by this process or only reached from it.
pub struct PrivateDatabase {
    folder: ClusterFolder,
    server: Option<PostgresProcess>,
}

struct PostgresProcess {
    _lock: File,
    binaries: PathBuf,
    log: PathBuf,
    /// `None` for a server that a killed Cartouche left running.
    child: Option<Child>,
}

impl PrivateDatabase {
    /// Locks the data folder and runs its database, making it first if there is none.
    pub async fn start(data_dir: &Path, postgres_bin: Option<&Path>) -> Result<Self> {
        if !data_dir.exists() {
            create_private_folder(data_dir)?;
            if rustix::process::geteuid().is_root() {
                // The user that Postgres runs as may pass through. Everything else inside is closed on its own.
                fs::set_permissions(data_dir, Permissions::from_mode(0o711)).context(data_dir.display())?;
            }
        }
        let lock = lock(data_dir).await?;
        let cluster = data_dir.join(CLUSTER);
        let binaries = binaries::find(postgres_bin, &cluster)?;
        if !cluster.exists() {
            initialise(data_dir, &cluster, &binaries).await?;
        }
        fs::metadata(cluster.join("PG_VERSION"))
            .context(format_args!("{} is not a database of this user's", cluster.display()))?;
        let folder = ClusterFolder::open(&cluster)?;
        let mut server = PostgresProcess { _lock: lock, binaries, log: data_dir.join("postgres.log"), child: None };
        server.bring_up(&folder).await?;
        Ok(Self { folder, server: Some(server) })
    }

    /// Reaches the database that `cartouche serve` runs in the data folder, or is just starting.
    pub async fn attach(data_dir: &Path) -> Result<Self> {
        let deadline = Instant::now() + ATTACH_WAIT;
        while Instant::now() < deadline {
            if let Some(database) = Self::running_in(data_dir).await? {
                return Ok(database);
            }
            sleep(PAUSE).await;
        }
        Err(Error::unavailable(format_args!(
            "no database is running in {}: start `cartouche serve` with the same --data-dir, or set DATABASE_URL",
            data_dir.display()
        )))
    }

    pub fn exists_in(data_dir: &Path) -> bool {
        data_dir.join(CLUSTER).exists()
    }

    pub async fn running_in(data_dir: &Path) -> Result<Option<Self>> {
        let cluster = data_dir.join(CLUSTER);
        if !cluster.try_exists().context(cluster.display())? {
            return Ok(None);
        }
        let folder = ClusterFolder::open(&cluster)?;
        Ok(folder.answers().await.then_some(Self { folder, server: None }))
    }

    /// Valid for as long as `self` lives.
    pub fn options(&self) -> PgConnectOptions {
        self.folder.options()
    }

    /// Starts the server again whenever it dies. Never returns.
    pub async fn supervise(&mut self) {
        let Some(server) = &mut self.server else { return std::future::pending().await };
        loop {
            sleep(WATCH_PAUSE).await;
            if !server.is_running(&self.folder) {
                tracing::warn!("the private database stopped; starting it again");
                if let Err(error) = server.bring_up(&self.folder).await {
                    tracing::error!(%error, "the private database is down");
                }
            }
        }
    }

    pub async fn stop(self) {
        let (Some(mut server), Some(pid)) = (self.server, self.folder.live_pid()) else { return };
        // SIGINT is Postgres's fast shutdown.
        if rustix::process::kill_process(pid, Signal::INT).is_ok() {
            let deadline = Instant::now() + STOP_WAIT;
            while server.is_running(&self.folder) && Instant::now() < deadline {
                sleep(PAUSE).await;
            }
        }
    }
}

impl PostgresProcess {
    fn is_running(&mut self, folder: &ClusterFolder) -> bool {
        if self.child.as_mut().is_some_and(|child| matches!(child.try_wait(), Ok(None))) {
            return true;
        }
        self.child = None;
        folder.live_pid().is_some()
    }

    /// Waits until the server answers, for as long as its crash recovery takes.
    async fn bring_up(&mut self, folder: &ClusterFolder) -> Result<()> {
        let deadline = Instant::now() + START_WAIT;
        let mut next_start = Instant::now();
        while !folder.answers().await {
            let running = self.is_running(folder);
            if self.child.is_none() && Instant::now() > deadline {
                let log = fs::read(&self.log).unwrap_or_default();
                let log = String::from_utf8_lossy(&log);
                let cause = log.lines().rfind(|line| !line.contains("LOG:")).unwrap_or_default();
                return Err(Error::unavailable(format_args!(
                    "the private database does not start (see {}): {cause}",
                    self.log.display()
                )));
            }
            if !running && Instant::now() >= next_start {
                self.child = Some(self.spawn(folder)?);
                next_start = Instant::now() + WATCH_PAUSE;
            }
            sleep(PAUSE).await;
        }
        Ok(())
    }

    fn spawn(&self, folder: &ClusterFolder) -> Result<Child> {
        // Postgres would take a zombie, or another process with the same id, for a server still running.
        for stale in ["postmaster.pid".into(), format!(".s.PGSQL.{PORT}.lock")] {
            fs::remove_file(folder.path.join(stale)).ok();
        }
        let log = OpenOptions::new().create(true).append(true).mode(0o600).open(&self.log);
        let (mut command, path) = folder.command(&self.binaries.join("postgres"))?;
        command.arg("-D").arg(&path).args(["-h", "", "-p", &PORT.to_string()]);
        command.arg("-k").arg(format!("\"{}\"", path.display().to_string().replace('"', "\"\"")));
        // The log must not quote rows, which hold URLs with tokens. The WAL must fit in `storage.reserve_mb`.
        command.args(["--log_error_verbosity=terse", "--log_checkpoints=off", "--max_wal_size=256MB"]);
        command.stdout(Stdio::null()).stderr(log.context(self.log.display())?).spawn().context("postgres")
    }
}

async fn lock(data_dir: &Path) -> Result<File> {
    let path = data_dir.join("lock");
    let file = OpenOptions::new().create(true).append(true).mode(0o600).open(&path).context(path.display())?;
    let deadline = Instant::now() + LOCK_WAIT;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => sleep(PAUSE).await,
            Err(TryLockError::WouldBlock) => {
                return Err(Error::unavailable(format_args!(
                    "{} is in use by another `cartouche serve`: stop it, or give another --data-dir",
                    data_dir.display()
                )));
            }
            Err(TryLockError::Error(error)) => return Err(error).context(path.display()),
        }
    }
}

/// Makes the cluster under another name first, so that an interrupted start leaves none half made.
async fn initialise(data_dir: &Path, cluster: &Path, binaries: &Path) -> Result<()> {
    // The initdb of a killed start may still be running, so its folder is not used again.
    const DRAFT: &str = "postgres.draft-";
    for old in fs::read_dir(data_dir)?.flatten().filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT))
    {
        fs::remove_dir_all(old.path()).ok();
    }
    let draft = data_dir.join(format!("{DRAFT}{:08x}", rand::random::<u32>()));
    create_private_folder(&draft)?;
    if rustix::process::geteuid().is_root() {
        let user = unprivileged_user()?;
        chown(&draft, Some(user.uid.as_raw()), Some(user.gid.as_raw())).context(draft.display())?;
    }
    let (mut command, path) = ClusterFolder::open(&draft)?.command(&binaries.join("initdb"))?;
    command.arg("-D").arg(path).args(["--username", ROLE, "--auth=trust", "--encoding=UTF8", "--locale=C"]);
    // Postgres 18 has checksums by default, and its pg_upgrade refuses a cluster without them.
    let output = command.arg("--data-checksums").output().await.context("initdb")?;
    if !output.status.success() {
        let cause = String::from_utf8_lossy(&output.stderr);
        return Err(Error::unavailable(format_args!("making the database in {}: {}", draft.display(), cause.trim())));
    }
    fs::rename(&draft, cluster).context(cluster.display())?;
    Ok(File::open(data_dir)?.sync_all()?)
}

/// The user to run Postgres as, since it refuses to run as root.
fn unprivileged_user() -> Result<User> {
    ["postgres", "nobody"].into_iter().find_map(|name| User::from_name(name).ok()?).ok_or_else(|| {
        Error::unsupported("Postgres cannot run as root, and there is no user `postgres` or `nobody` to run it as")
    })
}
