//! The folder of the private Postgres, which Postgres calls a cluster: how to run programs on it and reach its socket.
//!
//! Its path may be too long for a Unix socket. Under root it is usually inside `/root`, which the user that Postgres
//! runs as cannot enter. On Linux, both are solved by opening the folder and naming it as `/proc/self/fd/N`.

use std::fs::{self, File, Permissions};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use rustix::process::Pid;
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{ConnectOptions, Connection};
use tokio::process::Command;

use crate::error::{Context, Error, Result};

pub const ROLE: &str = "cartouche";
/// The port only names the socket file: the server opens no TCP port.
pub const PORT: u16 = 5432;
/// `sockaddr_un` holds 104 bytes on macOS, of which `/.s.PGSQL.5432` and the terminator take 15.
const LONGEST_SOCKET_FOLDER: usize = 89;

pub struct ClusterFolder {
    pub path: PathBuf,
    handle: File,
}

impl ClusterFolder {
    pub fn open(path: &Path) -> Result<Self> {
        let cluster = Self {
            path: path.canonicalize().context(path.display())?,
            handle: File::open(path).context(path.display())?,
        };
        if !cluster.has_usable_path() && !cfg!(target_os = "linux") {
            return Err(Error::unsupported(format_args!(
                "{}: the path must be at most {LONGEST_SOCKET_FOLDER} bytes long and, under root, open to other users",
                path.display()
            )));
        }
        Ok(cluster)
    }

    fn has_usable_path(&self) -> bool {
        let open_to_others = |folder: &Path| folder.metadata().is_ok_and(|metadata| metadata.mode() & 0o001 != 0);
        self.path.as_os_str().len() <= LONGEST_SOCKET_FOLDER
            && (!rustix::process::geteuid().is_root() || self.path.ancestors().skip(1).all(open_to_others))
    }

    /// A command that runs as the folder's owner, and the path by which it can reach the folder.
    pub fn command(&self, program: &Path) -> Result<(Command, PathBuf)> {
        let (mut command, path) = if self.has_usable_path() {
            let mut command = Command::new(program);
            command.stdin(Stdio::null());
            (command, self.path.clone())
        } else {
            // The open folder is passed as standard input, and the shell moves it to descriptor 9.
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
        // Its own process group keeps Ctrl-C from stopping it before the workers have handed back their jobs.
        command.env_clear().env("LC_ALL", "C").current_dir("/").process_group(0);
        Ok((command, path))
    }

    /// The path by which this process reaches the folder, where the server's socket is.
    fn socket_folder(&self) -> PathBuf {
        if self.has_usable_path() {
            self.path.clone()
        } else {
            format!("/proc/self/fd/{}", self.handle.as_raw_fd()).into()
        }
    }

    pub fn options(&self) -> PgConnectOptions {
        let options = PgConnectOptions::new_without_pgpass().socket(self.socket_folder()).port(PORT);
        options.ssl_mode(PgSslMode::Disable).username(ROLE).database("postgres")
    }

    pub async fn answers(&self) -> bool {
        let Ok(connection) = self.options().connect().await else { return false };
        connection.close().await.is_ok()
    }

    /// The server's process, if the one that last ran here is still alive. Its id alone may by now be another
    /// program's, so the proof is its socket, which accepts connections during recovery and shutdown too.
    pub fn live_pid(&self) -> Option<Pid> {
        UnixStream::connect(self.socket_folder().join(format!(".s.PGSQL.{PORT}"))).ok()?;
        Pid::from_raw(fs::read_to_string(self.path.join("postmaster.pid")).ok()?.lines().next()?.parse().ok()?)
    }
}
