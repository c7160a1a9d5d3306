//! An HTTP client for OpenAI's chat completions API, as llama.cpp, vLLM, Ollama and Mistral serve it. Requests run
//! concurrently, with retries and time limits.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::time::Duration;

use futures::StreamExt;
use reqwest::redirect::Policy;
use reqwest::{Client, Response, StatusCode};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until, timeout};
use url::Url;

use super::Assignment;
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::retry_after;
use crate::settings::{Config, LanguageModelConfig};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How often the wait for replies checks whether the job has been cancelled.
const TICK: Duration = Duration::from_millis(200);
/// The wait before a second try, if the server names none. It doubles each time.
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// A request that fails in transit, or gets a server error, is sent at most this many times. One that gets 429 or 503
/// is retried until `language_model.timeout_seconds` runs out.
const MOST_TRIES: u32 = 3;
const LARGEST_REPLY_BYTES: usize = 1 << 20;
/// If the model's name in a reply has more bytes than this, the configured name is used instead.
const LONGEST_NAME: usize = 200;

#[derive(Clone)]
pub struct LanguageModel {
    endpoint: Url,
    config: LanguageModelConfig,
}

pub(super) struct Reply {
    pub content: String,
    pub model: String,
    /// It stopped at the limit on tokens.
    pub is_cut_short: bool,
}

impl LanguageModel {
    /// The client for the configured server, or `None` if `language_model.url` is not set.
    pub fn configured(config: &Config) -> Result<Option<Self>> {
        let config = config.language_model.clone();
        let Some(url) = &config.url else { return Ok(None) };
        // The message does not quote the URL, which may hold a password.
        let mut endpoint = (Url::parse(url.expose()).ok())
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| Error::invalid("language_model.url: give a URL such as http://localhost:8000/v1"))?;
        let base = endpoint.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        let path = format!("{}/chat/completions", if base.is_empty() { "/v1" } else { base });
        endpoint.set_path(&path);
        Ok(Some(Self { endpoint, config }))
    }

    pub(super) fn name(&self) -> &str {
        &self.config.model
    }

    /// Sends each message, and gives `receive` each reply with its message's index, in any order. It stops at the first
    /// request that fails for good, and returns that error as its value. It returns `Err` only if the job is cancelled.
    pub(super) fn complete(
        &self,
        task: &Assignment,
        messages: &[String],
        progress: &Progress,
        mut receive: impl FnMut(usize, Reply) -> ControlFlow<Error>,
    ) -> Result<Option<Error>> {
        if messages.is_empty() {
            return Ok(None);
        }
        crate::tls::install();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        // With no proxy and no redirect, the text and the key go to the operator's URL and nowhere else.
        let client = Client::builder().no_proxy().redirect(Policy::none()).connect_timeout(CONNECT_TIMEOUT);
        let client = match client.timeout(self.config.timeout_seconds.0).build() {
            Ok(client) => client,
            Err(error) => return Ok(Some(describe(error))),
        };
        let (client, resume_at) = (&client, &Cell::new(Instant::now()));
        let deadline = Instant::now() + self.config.rephrasing_seconds.0;
        let mut replies = futures::stream::iter(messages.iter().enumerate())
            .map(|(index, message)| async move {
                (index, self.request(client, &self.body(task.instructions, message), resume_at).await)
            })
            .buffer_unordered(self.config.parallel.get());
        // `receive` runs outside this runtime, since it may wait on another to store the answers.
        let outcome = loop {
            if let Err(cancelled) = progress.check() {
                break Err(cancelled);
            }
            if task.is_optional && Instant::now() > deadline {
                break Ok(Some(Error::unavailable("it took longer than language_model.rephrasing_seconds")));
            }
            let step = match runtime.block_on(async { timeout(TICK, replies.next()).await }) {
                Err(_) => continue,
                Ok(None) => break Ok(None),
                Ok(Some((index, reply))) => reply.map_or_else(ControlFlow::Break, |reply| receive(index, reply)),
            };
            if let ControlFlow::Break(error) = step {
                break Ok(Some(error));
            }
        };
        drop(replies);
        // A name lookup that hangs must not hold the job.
        runtime.shutdown_background();
        outcome
    }

    fn body(&self, instructions: &str, message: &str) -> Value {
        json!({
            "model": self.config.model,
            "messages": [{"role": "system", "content": instructions}, {"role": "user", "content": message}],
            "temperature": 0,
            "max_tokens": self.config.max_tokens,
        })
    }

    /// `resume_at` is shared by all the requests, so that a busy server's `Retry-After` holds them all back.
    async fn request(&self, client: &Client, body: &Value, resume_at: &Cell<Instant>) -> Result<Reply> {
        let patience = self.config.timeout_seconds.0;
        let (last_try, mut tries) = (Instant::now() + patience, 0);
        loop {
            while Instant::now() < resume_at.get() {
                sleep_until(resume_at.get()).await;
            }
            let mut request = client.post(self.endpoint.clone()).json(body);
            if let Some(key) = &self.config.key {
                request = request.bearer_auth(key.expose());
            }
            tries += 1;
            let (error, may_retry, asked_wait) = match request.send().await {
                Ok(response) if response.status().is_success() => return self.read(response).await,
                Ok(response) => {
                    let status = response.status();
                    let is_busy = matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
                    let may_retry = is_busy || (status.is_server_error() && tries < MOST_TRIES);
                    (refusal(status), may_retry, retry_after::wait(response.headers()))
                }
                Err(error) => {
                    let may_retry = !error.is_timeout() && tries < MOST_TRIES;
                    (describe(error), may_retry, None)
                }
            };
            let wait = asked_wait.unwrap_or(FIRST_WAIT * (1 << (tries - 1).min(5))).max(FIRST_WAIT);
            if !may_retry || wait > patience || Instant::now() + wait > last_try {
                return Err(error);
            }
            resume_at.set(resume_at.get().max(Instant::now() + wait));
        }
    }

    async fn read(&self, mut response: Response) -> Result<Reply> {
        let unreadable = || Error::unsupported("the server's reply is not a chat completion");
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(describe)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > LARGEST_REPLY_BYTES {
                return Err(unreadable());
            }
        }
        let body: Value = serde_json::from_str(&String::from_utf8_lossy(&bytes)).map_err(|_| unreadable())?;
        let choice = body["choices"].get(0).ok_or_else(unreadable)?;
        // Mistral's reasoning models give a list of parts, of which the reply is those with a text.
        let content = match &choice["message"]["content"] {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            content => content.as_str().unwrap_or_default().to_owned(),
        };
        // Clients see the name. llama.cpp may give the path of its file, of which they get the last part.
        let is_fit = |name: &&str| {
            let shows_key = self.config.key.as_ref().is_some_and(|key| name.contains(key.expose()));
            (1..=LONGEST_NAME).contains(&name.len()) && !name.contains(char::is_control) && !shows_key
        };
        let name = body["model"].as_str().filter(is_fit).unwrap_or(&self.config.model);
        let model = if name.starts_with('/') { name.rsplit('/').next().unwrap_or(name) } else { name };
        Ok(Reply { content, model: model.into(), is_cut_short: choice["finish_reason"] == "length" })
    }
}

/// The body of a refusal is not shown, since some servers quote the key in it.
fn refusal(status: StatusCode) -> Error {
    let code = status.as_u16();
    match code {
        401 | 403 => Error::unsupported(format_args!("the server answered {code}: check language_model.key")),
        408 | 429 | 500.. => Error::unavailable(format_args!("the server answered {code}")),
        _ => Error::unsupported(format_args!(
            "the server answered {code}: check language_model.url, model and max_tokens"
        )),
    }
}

/// The error for a request that failed in transit. The service's clients see it, so it leaves out the server's address.
fn describe(error: reqwest::Error) -> Error {
    if error.is_timeout() {
        return Error::unavailable("no answer in time");
    }
    tracing::debug!(error = ?error.without_url(), "a request to the language model failed");
    Error::unavailable("the language model's server cannot be reached")
}
