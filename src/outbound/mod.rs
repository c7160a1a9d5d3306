//! The HTTP client for URLs that come from outside: programmes to fetch, live streams, feeds and callbacks. To prevent
//! server-side request forgery, it connects only to public addresses and to those that the operator allows (`guard`).

mod download;
mod guard;
mod hls;
mod live_source;
mod rate;
mod signature;
mod stream;

use std::error::Error as _;
use std::sync::Arc;
use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder};
use url::Url;

pub use download::Download;
pub use live_source::Source;
pub use signature::Signer;

use crate::error::{Error, Result};
use crate::settings::{Config, Secret};
use guard::Guard;
use rate::RateFloor;

const LONGEST_URL_BYTES: usize = 8192;
const MOST_REDIRECTS: usize = 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Outbound {
    guard: Guard,
    getter: Client,
    rate_floor: RateFloor,
    /// The client for deliveries. It follows no redirect: one would turn the POST into a GET, whose 200 would pass for
    /// a delivery.
    poster: Client,
}

impl Outbound {
    pub fn new(config: &Config) -> Result<Self> {
        crate::tls::install();
        let guard = Guard::new(&config.outbound.allow)?;
        // No proxy is used, since it would resolve names itself and bypass the guard.
        let builder = || {
            let builder = Client::builder().no_proxy().referer(false).dns_resolver(Arc::new(guard.clone()));
            builder.connect_timeout(CONNECT_TIMEOUT).user_agent(concat!("cartouche/", env!("CARGO_PKG_VERSION")))
        };
        let redirect_guard = guard.clone();
        let redirects = Policy::custom(move |redirect| match redirect_guard.check_url(redirect.url()) {
            Err(refusal) => redirect.error(refusal),
            Ok(()) if redirect.previous().len() > MOST_REDIRECTS => {
                redirect.error(Error::invalid("too many redirects"))
            }
            Ok(()) => redirect.follow(),
        });
        let getter =
            builder().redirect(redirects).read_timeout(config.limits.idle_seconds.0).build().map_err(describe)?;
        let poster = builder().redirect(Policy::none()).build().map_err(describe)?;
        Ok(Self { guard, getter, rate_floor: RateFloor::new(&config.limits), poster })
    }

    /// Refuses a URL now that would be refused when it is used. Its name is checked again then, as it may have moved.
    pub async fn vet(&self, url: &Url) -> Result<()> {
        self.guard.vet(url).await
    }

    /// Starts a POST, with no timeout of its own: the caller must set one.
    pub fn post(&self, url: &Url, token: Option<&Secret>) -> Result<RequestBuilder> {
        self.guard.check_url(url)?;
        Ok(authorise(self.poster.post(url.clone()), token))
    }

    fn get(&self, url: &Url, token: Option<&Secret>) -> Result<RequestBuilder> {
        self.guard.check_url(url)?;
        Ok(authorise(self.getter.get(url.clone()), token))
    }
}

fn authorise(request: RequestBuilder, token: Option<&Secret>) -> RequestBuilder {
    match token {
        Some(token) => request.bearer_auth(token.expose()),
        None => request,
    }
}

/// Parses an HTTP or HTTPS URL. The error never quotes the text, which may hold a token.
pub fn parse_url(text: &str) -> Result<Url> {
    if text.len() > LONGEST_URL_BYTES {
        return Err(Error::over_limit(format_args!("longer than {LONGEST_URL_BYTES} bytes")));
    }
    let url = Url::parse(text).map_err(|error| Error::invalid(format_args!("not a URL: {error}")))?;
    guard::check_scheme(&url)?;
    Ok(url)
}

/// A URL fit for a log or a job document. Tokens are put in user names, paths and queries, so only the origin stays.
pub fn redact(url: &str) -> String {
    Url::parse(url).map_or_else(|_| "…".into(), |url| format!("{}/…", url.origin().ascii_serialization()))
}

/// The cause of a failed request, without its URL. The guard's refusals come through as they are.
pub fn describe(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let causes: Vec<_> = std::iter::successors(error.source(), |&cause| cause.source()).collect();
    if let Some(refusal) = causes.iter().find_map(|cause| cause.downcast_ref::<Error>()) {
        return refusal.clone();
    }
    match causes.last() {
        _ if error.is_timeout() => Error::unavailable("no answer in time"),
        Some(cause) => Error::unavailable(format_args!("{error}: {cause}")),
        None => Error::unavailable(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shown_url_keeps_only_its_origin() {
        assert_eq!(redact("https://me:pw@mam.example:8443/hooks/T0KEN?sig=abc#x"), "https://mam.example:8443/…");
    }

    #[test]
    fn only_http_urls_are_taken_and_a_refusal_does_not_quote_them() {
        for text in ["file:///T0KEN", "ftp://mam.example/T0KEN", "/srv/T0KEN.mp4", "http://[T0KEN"] {
            assert!(!parse_url(text).unwrap_err().to_string().contains("T0KEN"), "{text}");
        }
    }
}
