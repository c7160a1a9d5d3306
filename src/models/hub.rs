//! Downloads files from the Hugging Face hub, or from the mirror that `HF_ENDPOINT` names.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::header::RANGE;
use reqwest::redirect::Policy;
use reqwest::{Method, StatusCode};

use crate::error::{Error, Result};
use crate::progress::{Progress, Stage};
use crate::retry_after;

/// The longest wait for any one read.
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);
const ATTEMPTS: usize = 3;
const RESUME_WAIT: Duration = Duration::from_secs(1);
/// The waits before asking a busy hub again, unless its `Retry-After` asks for more.
const BUSY_WAIT_SECONDS: [u64; 3] = [1, 4, 15];
const LONGEST_BUSY_WAIT: Duration = Duration::from_secs(300);

pub struct Hub {
    endpoint: String,
    token: Option<String>,
}

/// What the hub says of a file before it is downloaded.
pub struct Listing {
    pub commit: String,
    /// The hub gives this for large files only.
    pub sha256: Option<String>,
    pub bytes: Option<u64>,
}

impl Hub {
    pub fn from_environment() -> Self {
        // Compose files and CI systems set a variable that has no value to the empty string.
        let variable = |name| Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty());
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        Self { endpoint: endpoint.trim_end_matches('/').into(), token: variable("HF_TOKEN") }
    }

    /// Asks the hub about a file. `None` if the repository has no such file, or is not open to this user.
    pub fn look_up(&self, repository: &str, revision: &str, file: &str) -> Result<Option<Listing>> {
        // Redirects are not followed: the headers are on the hub's own answer, not on that of the store to which it
        // redirects.
        let request = self.request(Method::HEAD, Policy::none(), repository, revision, file)?;
        let response = send(request, &Progress::silent())?;
        if matches!(response.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::NOT_FOUND) {
            return Ok(None);
        }
        let response = response.error_for_status().map_err(unreachable_hub)?;
        let hex_header = |name: &str, length: usize| {
            let value = response.headers().get(name)?.to_str().ok()?.trim_matches('"');
            (value.len() == length && hex::decode(value).is_ok()).then(|| value.to_owned())
        };
        let commit = hex_header("x-repo-commit", 40);
        let commit =
            commit.ok_or_else(|| Error::invalid(format_args!("{repository} has moved on the hub: use its new id")))?;
        let size = ["x-linked-size", "content-length"].iter().find_map(|&name| response.headers().get(name));
        let bytes = size.and_then(|size| size.to_str().ok()?.parse().ok());
        Ok(Some(Listing { commit, bytes, sha256: hex_header("x-linked-etag", 64).or_else(|| hex_header("etag", 64)) }))
    }

    /// Completes `path`, which may hold the start of the file, and checks it against `sha256`.
    pub fn download(&self, source: [&str; 3], sha256: Option<&str>, path: &Path, progress: &Progress) -> Result<()> {
        let mut attempts = 1..=ATTEMPTS;
        while let Err(error) = self.append(source, path, progress) {
            if !error.retry_can_help() || attempts.next() == Some(ATTEMPTS) {
                return Err(error);
            }
            sleep(RESUME_WAIT, progress)?;
        }
        let verified = sha256.map_or(Ok(()), |sha256| super::verify(File::open(path)?, sha256));
        if verified.is_err() {
            fs::remove_file(path)?;
        }
        verified
    }

    fn append(&self, [repository, revision, name]: [&str; 3], path: &Path, progress: &Progress) -> Result<()> {
        let mut file = File::options().create(true).append(true).open(path)?;
        let mut done = file.metadata()?.len();
        let request = self.request(Method::GET, Policy::default(), repository, revision, name)?;
        let request = if done > 0 { request.header(RANGE, format!("bytes={done}-")) } else { request };
        let response = send(request, progress)?;
        if response.status() == StatusCode::RANGE_NOT_SATISFIABLE {
            return Ok(());
        }
        let mut response = response.error_for_status().map_err(unreachable_hub)?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            file.set_len(0)?;
            done = 0;
        }
        let total = response.content_length().map(|rest| done + rest);
        let mut buffer = vec![0; 1 << 20];
        while let length @ 1.. = response.read(&mut buffer)? {
            file.write_all(&buffer[..length])?;
            done += length as u64;
            progress.report(Stage::Downloading, total.map_or(0.0, |total| done as f32 / total as f32));
            progress.check()?;
        }
        Ok(())
    }

    fn request(
        &self,
        method: Method,
        redirects: Policy,
        repository: &str,
        revision: &str,
        file: &str,
    ) -> Result<RequestBuilder> {
        crate::tls::install();
        let client = Client::builder().redirect(redirects).timeout(IDLE_TIMEOUT).build().map_err(unreachable_hub)?;
        let request = client.request(method, format!("{}/{repository}/resolve/{revision}/{file}", self.endpoint));
        Ok(match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        })
    }
}

/// Sends a request, and again after a wait while the hub answers that it is busy.
fn send(request: RequestBuilder, progress: &Progress) -> Result<Response> {
    let mut waits = BUSY_WAIT_SECONDS.map(Duration::from_secs).into_iter();
    loop {
        let response = request.try_clone().expect("the request has no body").send().map_err(unreachable_hub)?;
        let is_busy = response.status() == StatusCode::TOO_MANY_REQUESTS || response.status().is_server_error();
        let Some(least) = waits.next().filter(|_| is_busy) else { return Ok(response) };
        let wait = retry_after::wait(response.headers()).unwrap_or(least).clamp(least, LONGEST_BUSY_WAIT);
        tracing::warn!("the model hub answered {}: trying again in {} s", response.status(), wait.as_secs());
        sleep(wait, progress)?;
    }
}

/// Waits, unless the job is cancelled meanwhile.
fn sleep(length: Duration, progress: &Progress) -> Result<()> {
    let started = Instant::now();
    while started.elapsed() < length {
        progress.check()?;
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

/// The error for a failed request. It leaves out the URL, which may be a signed one.
fn unreachable_hub(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    Error::unavailable(format_args!("the model hub failed: {}", causes.last().unwrap_or(&error)))
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;

    use super::*;

    /// The SHA-256 of "abc", from FIPS 180-2.
    const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

    /// Downloads from a hub that gives these answers in turn, and returns the requests that it got.
    fn download_from(answers: &[&str], path: &Path) -> (Result<()>, String) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let hub = Hub { endpoint: format!("http://{}", listener.local_addr().unwrap()), token: None };
        std::thread::scope(|scope| {
            let requests = scope.spawn(|| {
                let mut requests = String::new();
                for answer in answers {
                    let (mut stream, _) = listener.accept().unwrap();
                    requests.extend(
                        BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()),
                    );
                    stream.write_all(answer.as_bytes()).unwrap();
                }
                requests
            });
            (hub.download(["a/b", "main", "file"], Some(ABC), path, &Progress::silent()), requests.join().unwrap())
        })
    }

    #[test]
    fn a_broken_download_goes_on_where_it_stopped() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let answers =
            ["HTTP/1.1 200 OK\r\ncontent-length: 3\r\n\r\na", "HTTP/1.1 206 Partial\r\ncontent-length: 2\r\n\r\nbc"];
        let (outcome, requests) = download_from(&answers, &path);
        outcome.unwrap();
        assert!(requests.contains("range: bytes=1-"), "{requests}");
        assert_eq!(fs::read(path).unwrap(), b"abc");
    }

    #[test]
    fn a_busy_hub_is_given_the_time_that_it_asks_for() {
        let (folder, started) = (tempfile::tempdir().unwrap(), Instant::now());
        let answers = [
            "HTTP/1.1 429 Busy\r\nretry-after: 2\r\nconnection: close\r\ncontent-length: 0\r\n\r\n",
            "HTTP/1.1 200 OK\r\ncontent-length: 3\r\n\r\nabc",
        ];
        download_from(&answers, &folder.path().join("file")).0.unwrap();
        assert!(started.elapsed() >= Duration::from_secs(2));
    }

    #[test]
    fn a_download_with_the_wrong_hash_is_refused_and_removed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let (outcome, _) = download_from(&["HTTP/1.1 200 OK\r\ncontent-length: 3\r\n\r\nabd"], &path);
        assert!(outcome.unwrap_err().to_string().contains("SHA-256") && !path.exists());
    }
}
