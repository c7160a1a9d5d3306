//! The `Retry-After` header, by which a busy server says when to come back (RFC 9110, section 10.2.3).

use std::time::Duration;

use chrono::{DateTime, Utc};
use reqwest::header::{HeaderMap, RETRY_AFTER};

/// The wait that a response asks for, if any. The caller sets a ceiling on it.
pub fn wait(headers: &HeaderMap) -> Option<Duration> {
    parse(headers.get(RETRY_AFTER)?.to_str().ok()?, Utc::now())
}

fn parse(value: &str, now: DateTime<Utc>) -> Option<Duration> {
    let until_date = || (DateTime::parse_from_rfc2822(value).ok()?.to_utc() - now).to_std().ok();
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_is_given_in_seconds_or_as_a_date() {
        let now = "1999-12-31T23:59:00Z".parse().unwrap();
        let values = ["120", "Fri, 31 Dec 1999 23:59:59 GMT", "Fri, 31 Dec 1999 20:00:00 GMT", "soon"];
        let seconds = values.map(|value| parse(value, now).map(|wait| wait.as_secs()));
        assert_eq!(seconds, [Some(120), Some(59), None, None]);
    }
}
