//! The private Postgres: a child process, reached only by a Unix socket inside its own 0700 folder.
//! It outlives a killed Cartouche, and the next start takes it over.

use std::fs::{self, File, OpenOptions, Permissions, TryLockError};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{ConnectOptions, Connection};
use tokio::process::{Child, Command};
use tokio::time::sleep;

use super::binaries;
use super::files::create_private_folder;
use crate::error::{Context, Error, Result};

const ROLE: &str = "cartouche";
const CLUSTER: &str = "postgres";
const PORT: u16 = 5432;
/// `sockaddr_un` holds 104 bytes on macOS, of which `/.s.PGSQL.5432` and the terminator take 15.
const LONGEST_SOCKET_FOLDER: usize = 89;
/// Long enough for `cartouche keys`, or a service that is stopping, to let go.
const LOCK_WAIT: Duration = Duration::from_secs(3);
/// How long a server may keep exiting, as it does while the processes of a killed one linger.
const START_WAIT: Duration = Duration::from_secs(15);
const ATTACH_WAIT: Duration = Duration::from_secs(15);
const STOP_WAIT: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(25);
const WATCH_PAUSE: Duration = Duration::from_millis(500);

/// The private database of a data folder, either run by this process or only reached from it.
pub struct PrivateDatabase {
    folder: Folder,
    server: Option<Server>,
}

struct Server {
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
        let folder = Folder::open(&cluster)?;
        let mut server = Server { _lock: lock, binaries, log: data_dir.join("postgres.log"), child: None };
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
        let folder = Folder::open(&cluster)?;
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

impl Server {
    fn is_running(&mut self, folder: &Folder) -> bool {
        if self.child.as_mut().is_some_and(|child| matches!(child.try_wait(), Ok(None))) {
            return true;
        }
        self.child = None;
        folder.live_pid().is_some()
    }

    /// Waits until the server answers, for as long as its crash recovery takes.
    async fn bring_up(&mut self, folder: &Folder) -> Result<()> {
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

    fn spawn(&self, folder: &Folder) -> Result<Child> {
        // Postgres would take a zombie, or a stranger that now has the same id, for a server still running.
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
        let (uid, gid) = unprivileged_user()?;
        chown(&draft, Some(uid), Some(gid)).context(draft.display())?;
    }
    let (mut command, path) = Folder::open(&draft)?.command(&binaries.join("initdb"))?;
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

/// Postgres refuses to run as root.
fn unprivileged_user() -> Result<(u32, u32)> {
    let id = |flag: &str, user: &str| {
        let output = std::process::Command::new("id").args([flag, user]).output().ok()?;
        String::from_utf8_lossy(&output.stdout).trim().parse().ok()
    };
    ["postgres", "nobody"].into_iter().find_map(|user| Some((id("-u", user)?, id("-g", user)?))).ok_or_else(|| {
        Error::unsupported("Postgres cannot run as root, and there is no user `postgres` or `nobody` to run it as")
    })
}

/// A cluster's folder. Its path may be too long for a socket or, under root, closed to the user that Postgres
/// runs as. On Linux an open descriptor gives it a short path that is open to whoever holds the descriptor.
struct Folder {
    path: PathBuf,
    handle: File,
}

impl Folder {
    fn open(path: &Path) -> Result<Self> {
        let folder = Self {
            path: path.canonicalize().context(path.display())?,
            handle: File::open(path).context(path.display())?,
        };
        if !folder.has_usable_path() && !cfg!(target_os = "linux") {
            return Err(Error::unsupported(format_args!(
                "{}: the path must be at most {LONGEST_SOCKET_FOLDER} bytes long and, under root, open to other users",
                path.display()
            )));
        }
        Ok(folder)
    }

    fn has_usable_path(&self) -> bool {
        let open_to_others = |folder: &Path| folder.metadata().is_ok_and(|metadata| metadata.mode() & 0o001 != 0);
        self.path.as_os_str().len() <= LONGEST_SOCKET_FOLDER
            && (!rustix::process::geteuid().is_root() || self.path.ancestors().skip(1).all(open_to_others))
    }

    /// A command that runs as the folder's owner, and the path by which it can reach the folder.
    fn command(&self, program: &Path) -> Result<(Command, PathBuf)> {
        let (mut command, path) = if self.has_usable_path() {
            let mut command = Command::new(program);
            command.stdin(Stdio::null());
            (command, self.path.clone())
        } else {
            let mut command = Command::new("/bin/sh");
            command.args(["-c", r#"exec "$@" 9<&0 </dev/null"#, "sh"]).arg(program).stdin(self.handle.try_clone()?);
            (command, PathBuf::from("/proc/self/fd/9"))
        };
        // Postgres refuses a folder that others can read, as a restored backup may be.
        self.handle.set_permissions(Permissions::from_mode(0o700)).context(self.path.display())?;
        if rustix::process::geteuid().is_root() {
            let owner = self.handle.metadata()?;
            command.uid(owner.uid()).gid(owner.gid());
        }
        // In a group of its own, it is spared a Ctrl-C until the workers have handed back their jobs.
        command.env_clear().env("LC_ALL", "C").current_dir("/").process_group(0);
        Ok((command, path))
    }

    fn options(&self) -> PgConnectOptions {
        let by_handle = format!("/proc/self/fd/{}", self.handle.as_raw_fd());
        let socket = if self.has_usable_path() { &self.path } else { Path::new(&by_handle) };
        let options = PgConnectOptions::new_without_pgpass().socket(socket).port(PORT).ssl_mode(PgSslMode::Disable);
        options.username(ROLE).database("postgres")
    }

    async fn answers(&self) -> bool {
        let Ok(connection) = self.options().connect().await else { return false };
        connection.close().await.is_ok()
    }

    /// The server's process, if the one that last ran here is still alive.
    fn live_pid(&self) -> Option<Pid> {
        let pid: u32 = fs::read_to_string(self.path.join("postmaster.pid")).ok()?.lines().next()?.parse().ok()?;
        let command_line = if cfg!(target_os = "linux") {
            fs::read(format!("/proc/{pid}/cmdline")).ok()?
        } else {
            std::process::Command::new("ps").args(["-o", "command=", "-p", &pid.to_string()]).output().ok()?.stdout
        };
        String::from_utf8_lossy(&command_line).contains("postgres").then(|| Pid::from_raw(pid.try_into().ok()?))?
    }
}
