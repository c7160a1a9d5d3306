//! A client of the HTTP API.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use reqwest::Method;
use reqwest::blocking::multipart::{Form, Part};
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::{KEY, PATIENCE, eventually};

#[derive(Clone)]
pub struct Api {
    pub url: String,
    key: String,
    client: Client,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn of(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send()?;
        Ok(Self {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            body: response.bytes()?.into(),
        })
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    #[track_caller]
    pub fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text());
        self
    }

    #[track_caller]
    pub fn json(self, status: u16) -> Value {
        serde_json::from_slice(&self.expect(status).body).unwrap()
    }

    /// The id of the job that was accepted.
    #[track_caller]
    pub fn id(self) -> String {
        self.json(202)["id"].as_str().unwrap().into()
    }

    /// Checks for a problem document that names `cause`.
    #[track_caller]
    pub fn refused(self, status: u16, cause: &str) {
        assert_eq!(self.headers["content-type"], "application/problem+json", "{}", self.text());
        let problem = self.json(status);
        assert!(problem["status"] == status && problem["detail"].as_str().unwrap().contains(cause), "{problem}");
    }
}

impl Api {
    pub fn new(url: &str) -> Self {
        cartouche::tls::install();
        Self {
            url: url.into(),
            key: KEY.into(),
            client: Client::builder().no_proxy().timeout(PATIENCE).build().unwrap(),
        }
    }

    /// A client that trusts this certificate alone, and follows no redirect.
    pub fn over_tls(url: &str, certificate: &[u8]) -> Self {
        let api = Self::new(url);
        let client = Client::builder().no_proxy().timeout(PATIENCE).redirect(reqwest::redirect::Policy::none());
        let client = client.tls_certs_only([reqwest::Certificate::from_pem(certificate).unwrap()]);
        Self { client: client.build().unwrap(), ..api }
    }

    /// A request with no key, as from a browser.
    pub fn keyless(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    pub fn with_key(&self, key: &str) -> Self {
        Self { key: key.trim().into(), ..self.clone() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.keyless(method, path).bearer_auth(&self.key)
    }

    pub fn get(&self, path: &str) -> Answer {
        Answer::of(self.request(Method::GET, path)).unwrap()
    }

    pub fn post(&self, path: &str, body: &Value) -> Answer {
        Answer::of(self.request(Method::POST, path).json(body)).unwrap()
    }

    pub fn act(&self, id: &str, action: &str) -> Answer {
        Answer::of(self.request(Method::POST, &format!("/v1/jobs/{id}/{action}"))).unwrap()
    }

    /// Saves `text` as the only cue of a new revision, and approves it.
    #[track_caller]
    pub fn correct_and_approve(&self, id: &str, text: &str) -> Value {
        put(self, id, Some("*"), &saying(text)).expect(200);
        self.act(id, "approve").json(200)
    }

    pub fn delete(&self, id: &str) -> Answer {
        Answer::of(self.request(Method::DELETE, &format!("/v1/jobs/{id}"))).unwrap()
    }

    pub fn form(&self, media: impl Into<Vec<u8>>, fields: &[(&str, &str)]) -> RequestBuilder {
        let form =
            fields.iter().fold(Form::new(), |form, (name, value)| form.text(name.to_string(), value.to_string()));
        let media = Part::bytes(media.into()).file_name("programme.mp4");
        self.request(Method::POST, "/v1/jobs").multipart(form.part("media", media))
    }

    pub fn upload(&self, media: impl Into<Vec<u8>>, fields: &[(&str, &str)]) -> Answer {
        Answer::of(self.form(media, fields)).unwrap()
    }

    /// Sends the head of an upload that claims `length` bytes, and the start of its file.
    pub fn begin_upload(&self, length: u64, start: &[u8]) -> TcpStream {
        let mut stream = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        let head = format!(
            "POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\nContent-Length: {length}\r\n\
             Content-Type: multipart/form-data; boundary=cut\r\n\r\n\
             --cut\r\nContent-Disposition: form-data; name=\"media\"; filename=\"a.mxf\"\r\n\r\n",
            self.key
        );
        stream.write_all(&[head.as_bytes(), start].concat()).unwrap();
        stream
    }

    pub fn job(&self, id: &str) -> Value {
        self.get(&format!("/v1/jobs/{id}")).json(200)
    }

    pub fn part(&self, id: &str, part: &str) -> Answer {
        self.get(&format!("/v1/jobs/{id}/{part}"))
    }

    pub fn list(&self, query: &str) -> Vec<Value> {
        self.get(&format!("/v1/jobs?{query}")).json(200)["jobs"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn job_when(&self, id: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually("the job's state", || Some(self.job(id)).filter(&holds))
    }

    /// Waits for the job to end, and checks how.
    #[track_caller]
    pub fn ends(&self, id: &str, status: &str) -> Value {
        let job = self.job_when(id, |job| !job["finished_at"].is_null());
        assert_eq!(job["status"], status, "{job}");
        job
    }

    /// The value of a series in `/metrics`, named without its prefix.
    #[track_caller]
    pub fn metric(&self, series: &str) -> f64 {
        let text = self.get("/metrics").expect(200).text();
        let value = text.lines().find_map(|line| line.strip_prefix(&format!("cartouche_{series} ")));
        value.unwrap_or_else(|| panic!("no {series} in {text}")).parse().unwrap()
    }
}

/// The status that the server answers a hand-written request with.
pub fn status_of(stream: TcpStream) -> u16 {
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line).unwrap();
    line.split(' ').nth(1).unwrap().parse().unwrap()
}

pub fn put(api: &Api, id: &str, tag: Option<&str>, subtitles: &Value) -> Answer {
    let request = api.request(Method::PUT, &format!("/v1/jobs/{id}/subtitles.json")).json(subtitles);
    Answer::of(tag.into_iter().fold(request, |request, tag| request.header("If-Match", tag))).unwrap()
}

pub fn saying(text: &str) -> Value {
    json!({"cues": [{"start": 1.0, "end": 4.0, "lines": [{"spans": [{"text": text}]}]}]})
}
