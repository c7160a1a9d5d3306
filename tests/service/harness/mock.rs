//! An HTTP server on 127.0.0.1 that records what it gets, and answers as badly as a test likes.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::eventually;

#[derive(Clone, Debug)]
pub struct Seen {
    /// From 0, in order of arrival.
    pub number: usize,
    pub path: String,
    /// By lower-case name.
    pub headers: HashMap<String, String>,
    pub body: String,
}

pub struct Mock {
    pub port: u16,
    seen: Arc<Mutex<Vec<Seen>>>,
}

/// The connection of one request. Dropping it closes it.
pub struct Reply(pub TcpStream);

impl Reply {
    /// `headers` are whole lines.
    pub fn head(&mut self, status: u16, length: usize, headers: &str) -> &mut Self {
        self.write(format!("HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"))
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.0.write_all(bytes.as_ref()).ok();
        self
    }

    pub fn send(mut self, status: u16, body: impl AsRef<[u8]>) {
        self.head(status, body.as_ref().len(), "").write(body);
    }

    /// Says nothing until the client hangs up.
    pub fn stall(mut self) {
        io::copy(&mut self.0, &mut io::sink()).ok();
    }
}

impl Mock {
    pub fn new(answer: impl Fn(&Seen, Reply) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { port: listener.local_addr().unwrap().port(), seen: Arc::default() };
        let (all, answer) = (mock.seen.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (all, answer) = (all.clone(), answer.clone());
                std::thread::spawn(move || {
                    let Some(mut request) = read(&stream) else { return };
                    let mut all = all.lock().unwrap();
                    request.number = all.len();
                    all.push(request.clone());
                    drop(all);
                    answer(&request, Reply(stream));
                });
            }
        });
        mock
    }

    pub fn accepting() -> Self {
        Self::new(|_, reply| reply.send(200, ""))
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    /// Waits for the request of that number.
    #[track_caller]
    pub fn request(&self, number: usize) -> Seen {
        eventually("a request", || self.seen().get(number).cloned())
    }
}

fn read(stream: &TcpStream) -> Option<Seen> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let path = lines.next()?.split(' ').nth(1)?.to_owned();
    let headers: HashMap<_, _> = lines
        .filter_map(|line| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned())))
        .collect();
    let mut body = vec![0; headers.get("content-length").map_or(Some(0), |length| length.parse().ok())?];
    reader.read_exact(&mut body).ok()?;
    Some(Seen { number: 0, path, headers, body: String::from_utf8(body).ok()? })
}
