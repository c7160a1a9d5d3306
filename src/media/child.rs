//! Runs ffmpeg or ffprobe on one file: confined to that file, bounded in time, and killed with its job.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use crate::error::{Error, Result};
use crate::progress::Progress;

/// The formats that ffmpeg may open. No playlist or script is among them, so an upload cannot name another file or a
/// URL.
const FORMATS: &str = "mov,matroska,mpegts,mpeg,mxf,avi,asf,flv,wav,w64,aiff,caf,mp3,flac,ogg,aac,loas,ac3,eac3";
/// The longest that the child may go without giving any output.
const STALL_LIMIT: Duration = Duration::from_secs(120);
/// The longest that the child may keep us waiting in all. Reading a 200 GB master at 20 MB/s takes less.
const TOTAL_LIMIT: Duration = Duration::from_secs(4 * 3600);
const POLL: Duration = Duration::from_millis(100);
const PIECE_BYTES: usize = 1 << 15;
/// Debian's ffmpeg prints this where memory cannot be locked, as in some containers. It is not about the file.
const GCRYPT_WARNING: &[u8] = b"Warning: using insecure memory!";

/// The oldest ffmpeg that has every filter and option used here.
const OLDEST_VERSION: (u32, u32) = (4, 4);

/// Input options. Without them ffmpeg rebuilds its filters, which then forget all that came before, whenever the
/// picture's size or even a colour tag changes. A `scale` filter follows such a change by itself.
pub const KEEP_FILTERS: [&str; 2] = ["-reinit_filter", "0"];

pub enum Output {
    Data(Vec<u8>),
    /// A line of standard error, with the file's path taken out.
    Log(String),
}

/// A running ffmpeg or ffprobe process, which is killed when this is dropped.
pub struct Tool {
    name: &'static str,
    child: Child,
    outputs: Receiver<Output>,
    waited: Duration,
}

impl Tool {
    /// Runs `name BEFORE -i PATH AFTER`.
    pub fn start(name: &'static str, before: &[&str], path: &Path, after: &[&str]) -> Result<Self> {
        Self::spawn(name, before, Some(path), after, Stdio::null())
    }

    /// The same, for a command that also reads from its standard input.
    pub fn start_fed(name: &'static str, before: &[&str], path: &Path, after: &[&str]) -> Result<(Self, ChildStdin)> {
        Self::spawn(name, before, Some(path), after, Stdio::piped()).map(Self::with_stdin)
    }

    /// Runs `name BEFORE -i pipe:0 AFTER`, which can open no file.
    pub fn start_piped(name: &'static str, before: &[&str], after: &[&str]) -> Result<(Self, ChildStdin)> {
        Self::spawn(name, before, None, after, Stdio::piped()).map(Self::with_stdin)
    }

    fn with_stdin(mut self) -> (Self, ChildStdin) {
        let stdin = self.child.stdin.take().expect("it is piped");
        (self, stdin)
    }

    fn spawn(name: &'static str, before: &[&str], path: Option<&Path>, after: &[&str], stdin: Stdio) -> Result<Self> {
        let (protocol, place) = path.map_or(("pipe", Path::new("0")), |path| ("file", path));
        let mut url = OsString::from(format!("{protocol}:"));
        url.push(place);
        let mut child = Command::new(name)
            .args(["-hide_banner", "-protocol_whitelist", protocol, "-format_whitelist", FORMATS])
            .args(before)
            .arg("-i")
            .arg(&url)
            .args(after)
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            // Its own process group keeps Ctrl-C from reaching the child. If this process dies, the child's next write
            // fails and ends it.
            .process_group(0)
            .spawn()
            .map_err(|error| match error.kind() {
                ErrorKind::NotFound => {
                    Error::unavailable(format_args!("this file needs {name}: install ffmpeg (apt or Homebrew)"))
                }
                _ => Error::unavailable(format_args!("starting {name}: {error}")),
            })?;

        let (data, outputs) = mpsc::sync_channel(1);
        let (log, url) = (data.clone(), url.to_string_lossy().into_owned());
        let (mut stdout, stderr) = child.stdout.take().zip(child.stderr.take()).expect("both are piped");
        std::thread::spawn(move || {
            let mut piece = vec![0; PIECE_BYTES];
            // Data is passed on in whole samples as soon as it comes, so that a slow child is not taken for a stalled
            // one.
            let mut filled = 0;
            while let Ok(length @ 1..) = stdout.read(&mut piece[filled..]) {
                filled += length;
                let whole = filled - filled % size_of::<f32>();
                if data.send(Output::Data(piece[..whole].into())).is_err() {
                    return;
                }
                piece.copy_within(whole..filled, 0);
                filled -= whole;
            }
            let _ = data.send(Output::Data(piece[..filled].into()));
        });
        std::thread::spawn(move || {
            let lines = BufReader::new(stderr).split(b'\n').map_while(std::io::Result::ok);
            let mut lines = lines.filter(|line| line != GCRYPT_WARNING);
            lines.try_for_each(|line| log.send(Output::Log(String::from_utf8_lossy(&line).replace(&url, "the file"))))
        });
        Ok(Self { name, child, outputs, waited: Duration::ZERO })
    }

    /// The child's next output, or `None` once it has closed both standard output and standard error.
    pub fn next(&mut self, progress: &Progress) -> Result<Option<Output>> {
        let mut stalled = Duration::ZERO;
        while stalled < STALL_LIMIT && self.waited < TOTAL_LIMIT {
            progress.check()?;
            let start = std::time::Instant::now();
            let received = self.outputs.recv_timeout(POLL);
            // Capped, so that the time for which this process was stopped is not held against the child.
            self.waited += start.elapsed().min(POLL);
            match received {
                Ok(output) => return Ok(Some(output)),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => stalled += POLL,
            }
        }
        Err(Error::unavailable(format_args!("{} passed its time limit on this file", self.name)))
    }

    /// All of the child's outputs, with no time limit: a live stream may last for hours, and stall for minutes.
    pub fn outputs(&self) -> impl Iterator<Item = Output> {
        self.outputs.iter()
    }

    /// Waits for the child, and returns whether it succeeded. It is an error if a signal stopped the child, or if it
    /// failed and its version is too old.
    pub fn succeeded(mut self) -> Result<bool> {
        let status = self.child.wait()?;
        let code =
            status.code().ok_or_else(|| Error::unavailable(format_args!("{} was stopped: {status}", self.name)))?;
        if code != 0
            && let Some((major, minor)) = self.version().filter(|&version| version < OLDEST_VERSION)
        {
            let (name, (least_major, least_minor)) = (self.name, OLDEST_VERSION);
            return Err(Error::unsupported(format_args!(
                "{name} failed, and its version, {major}.{minor}, is too old: install ffmpeg {least_major}.{least_minor} or later"
            )));
        }
        Ok(code == 0)
    }

    /// The tool's version, parsed from a line such as `ffmpeg version n4.2.7-0ubuntu0.1`. A build from git states none.
    fn version(&self) -> Option<(u32, u32)> {
        let output = Command::new(self.name).arg("-version").stdin(Stdio::null()).output().ok()?;
        let text = String::from_utf8_lossy(&output.stdout);
        let mut numbers = text.split(' ').nth(2)?.trim_start_matches('n').split(['.', '-']).map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    }
}

impl Drop for Tool {
    fn drop(&mut self) {
        // Both fail only if the child has already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A log line without the `[mp2 @ 0x55d0] [error]` that opens it.
pub fn message(line: &str) -> &str {
    line.rsplit("] ").next().unwrap_or(line).trim_start_matches("the file: ").trim().trim_end_matches('.')
}

/// The samples in a piece of `f32le` output.
pub fn samples(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect()
}
