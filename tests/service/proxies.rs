//! The service behind nginx, and in front of PgBouncer.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use reqwest::Method;

use crate::common;
use crate::harness::*;

/// Runs a server that `command` configures for a free port, and waits until it listens.
fn start(site: &Site, command: impl FnOnce(u16) -> Command) -> (Process, u16) {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let server = site.spawn(&mut command(port));
    until("the proxy", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    (server, port)
}

#[test]
fn behind_nginx_with_tls_a_reviewer_uploads_signs_in_and_saves() {
    let site = Site::new();
    let (_server, direct) = site.serve(1);
    let certificate = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=127.0.0.1 \
                       -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    common::run(Command::new("openssl").args(certificate.split_whitespace()).current_dir(site.path()));
    // The locations are the manual's own.
    let manual = include_str!("../../docs/operating.md").split("```nginx").nth(1).unwrap();
    let locations = manual.split("```").next().unwrap().replace("http://127.0.0.1:8080", &direct.url);
    let (_nginx, port) = start(&site, |port| {
        let folders =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|name| format!("{name}_temp_path temp;"));
        let settings = format!(
            "daemon off; master_process off; user root; pid nginx.pid; error_log stderr; events {{}}
             http {{ access_log off; {} gzip on; gzip_types application/json;
                 server {{ listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem; {locations} }}
             }}",
            folders.concat()
        );
        fs::write(site.path().join("nginx.conf"), settings).unwrap();
        let mut nginx = Command::new("nginx");
        nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(site.path());
        nginx
    });
    let api = Api::over_tls(&format!("https://127.0.0.1:{port}"), &fs::read(site.path().join("cert.pem")).unwrap());
    api.get("/metrics").expect(403);

    // nginx would refuse more than 1 MB by default.
    let id = api.upload(TRANSCRIPT.to_owned() + &" ".repeat(20_000_000), &[]).id();
    api.ends(&id, "succeeded");

    let from = |origin: &str, method, path: &str| api.keyless(method, path).header("Origin", origin);
    let form = from(&api.url, Method::POST, "/sign-in").header("Content-Type", "application/x-www-form-urlencoded");
    let signed_in = Answer::of(form.body(format!("key={KEY}"))).unwrap().expect(303);
    let (cookie, attributes) = signed_in.headers["set-cookie"].to_str().unwrap().split_once(';').unwrap();
    assert!(attributes.contains("Secure") && signed_in.headers["location"] == "/");

    let path = format!("/v1/jobs/{id}/subtitles.json");
    let fetch = api.keyless(Method::GET, &path).header("Cookie", cookie).header("Accept-Encoding", "gzip");
    let fetched = Answer::of(fetch).unwrap().expect(200);
    assert_eq!([&fetched.headers["content-encoding"], &fetched.headers["etag"]], ["gzip", "W/\"1\""]);
    let save = |origin| {
        let request = from(origin, Method::PUT, &path).header("Cookie", cookie).json(&saying("Corrigé."));
        Answer::of(request.header("If-Match", &fetched.headers["etag"])).unwrap()
    };
    save("https://other.example").refused(403, "origin");
    assert_eq!(save(&api.url).json(200)["revision"], 2);
    save(&api.url).refused(412, "\"2\"");
    assert!(api.part(&id, "subtitles.srt").text().contains("Corrigé."));
}

#[test]
fn through_pgbouncers_defaults_a_notification_wakes_the_worker() {
    let (site, receiver) = (Site::new().with("WORKER_POLL_SECONDS", 3600), Mock::accepting());
    let _keeper = site.serve(0);
    let (_pooler, port) = start(&site, |port| {
        let (folder, users) = (site.data_dir().join("postgres"), site.path().join("users"));
        fs::write(&users, "\"cartouche\" \"\"\n").unwrap();
        let settings = format!(
            "[databases]\npostgres = host={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
             unix_socket_dir =\nauth_type = trust\nauth_file = {}\ndefault_pool_size = 30\n",
            folder.display(),
            users.display()
        );
        fs::write(site.path().join("pgbouncer.ini"), settings).unwrap();
        let mut pgbouncer = Command::new("pgbouncer");
        if rustix::process::geteuid().is_root() {
            pgbouncer.args(["--user", "postgres"]);
        }
        pgbouncer.arg(site.path().join("pgbouncer.ini"));
        pgbouncer
    });
    let url = format!("postgres://cartouche@127.0.0.1:{port}/postgres");
    let (_server, api) = site.spawn(site.command(&["serve"]).env("DATABASE_URL", url)).listening();
    let id = api.upload(TRANSCRIPT, &[("callback_url", &receiver.url("/"))]).id();
    api.job_when(&id, |job| job["delivered_revision"] == 1);
}
