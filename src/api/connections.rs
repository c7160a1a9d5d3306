//! Accepts HTTP connections, and keeps their number well under the limit on open files, which jobs and deliveries
//! need too. `axum::serve` has neither a timeout for a request's head nor a cap.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::Router;
use axum::http::header::CONNECTION;
use axum::response::IntoResponse;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, getrlimit};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::jobs::ProblemCode;

/// How long a shutdown waits for requests under way.
const STOP_PATIENCE: Duration = Duration::from_secs(8);
/// The wait before trying again, when a connection cannot be accepted or no other can be closed for it.
const RETRY_PAUSE: Duration = Duration::from_millis(50);
/// The cap on connections where the limit on open files is high. It bounds memory.
const MOST_CONNECTIONS: u64 = 10_000;

/// Answers requests until the stop. A connection is closed when no whole request head has come on it for `idle`.
pub async fn serve(router: Router, listener: TcpListener, idle: Duration, stop: CancellationToken) {
    // Connections get three eighths of the limit on open files. An upload takes a file as well as a socket, so at least
    // a quarter of the limit is left for the workers.
    let open_files = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let cap = (open_files / 8 * 3).clamp(8, MOST_CONNECTIONS) as usize;
    let room = Arc::new(Semaphore::new(cap));
    let api_requests = Semaphore::new(cap - cap / 8);
    let server = Arc::new(Server { router, idle, stop: stop.clone(), api_requests, closable: Mutex::default() });
    let accept = async {
        loop {
            let stream = match listener.accept().await {
                Ok((stream, _)) => stream,
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(RETRY_PAUSE).await;
                    continue;
                }
            };
            let permit = loop {
                if room.available_permits() == 0 {
                    server.close_longest_idle();
                }
                if let Ok(permit) = tokio::time::timeout(RETRY_PAUSE, room.clone().acquire_owned()).await {
                    break permit;
                }
            };
            let connection = Connection::new(server.clone());
            tokio::spawn(async move {
                connection.run(stream).await;
                drop(permit);
            });
        }
    };
    stop.run_until_cancelled(accept).await;
    drop(listener);
    tokio::time::timeout(STOP_PATIENCE, room.acquire_many(cap as u32)).await.ok();
}

struct Server {
    router: Router,
    idle: Duration,
    stop: CancellationToken,
    /// API requests may not take every connection, so that a health probe always gets one.
    api_requests: Semaphore,
    closable: Mutex<Closable>,
}

/// The connections with no API request under way, by ticket number. The lowest has been idle longest.
#[derive(Default)]
struct Closable {
    last_ticket: u64,
    by_ticket: BTreeMap<u64, CancellationToken>,
}

impl Server {
    fn close_longest_idle(&self) {
        if let Some((_, close)) = lock(&self.closable).by_ticket.pop_first() {
            close.cancel();
        }
    }
}

struct Connection {
    server: Arc<Server>,
    close: CancellationToken,
    /// The connection's key in `Closable::by_ticket`, while it is idle.
    ticket: Mutex<Option<u64>>,
}

impl Connection {
    fn new(server: Arc<Server>) -> Self {
        let connection = Self { server, close: CancellationToken::new(), ticket: Mutex::default() };
        connection.set_closable(true);
        connection
    }

    fn set_closable(&self, is_closable: bool) {
        let (mut closable, mut ticket) = (lock(&self.server.closable), lock(&self.ticket));
        if let Some(old) = ticket.take() {
            closable.by_ticket.remove(&old);
        }
        if is_closable {
            closable.last_ticket += 1;
            let new = *ticket.insert(closable.last_ticket);
            closable.by_ticket.insert(new, self.close.clone());
        }
    }

    async fn run(&self, stream: TcpStream) {
        stream.set_nodelay(true).ok();
        let service = service_fn(|request| async { Ok::<_, Infallible>(self.answer(request).await) });
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(self.server.idle);
        let mut http = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
        tokio::select! {
            _ = http.as_mut() => {}
            () = self.close.cancelled() => {}
            () = self.server.stop.cancelled() => {
                http.as_mut().graceful_shutdown();
                http.await.ok();
            }
        }
    }

    /// Answers one request. Only a request under `/v1` protects its connection from being closed to make room. That
    /// cannot be abused without a key, since those routes refuse such a caller at once.
    async fn answer(&self, request: hyper::Request<Incoming>) -> axum::response::Response {
        let is_api = request.uri().path().starts_with("/v1/");
        let Ok(_permit) = is_api.then(|| self.server.api_requests.try_acquire()).transpose() else {
            let problem = ProblemCode::Unavailable.because("too many requests are under way: send this one again");
            return ([(CONNECTION, "close")], problem).into_response();
        };
        self.set_closable(!is_api);
        let Ok(response) = TowerToHyperService::new(self.server.router.clone()).call(request).await;
        self.set_closable(true);
        response
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.set_closable(false);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
