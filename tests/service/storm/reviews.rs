//! The fault test's reviewers. They correct, approve and recaption, while their receiver is slow and keeps failing.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use serde_json::Value;

use crate::harness::*;

pub const PROGRAMMES: usize = 3;
pub const TITLE: &str = "reviewed";

pub struct Reviews {
    receiver: Mock,
    /// For each programme, what the receiver has stored, in that order. It does not look at the sequence numbers.
    stored: Arc<Mutex<HashMap<String, Vec<Seen>>>>,
    seed: u64,
}

impl Reviews {
    pub fn new(seed: u64) -> Self {
        let stored = Arc::<Mutex<HashMap<String, Vec<Seen>>>>::default();
        let shared = stored.clone();
        let receiver = Mock::new(move |request, reply| {
            let mut random = StdRng::seed_from_u64(seed + request.number as u64);
            std::thread::sleep(Duration::from_millis(random.random_range(0..1200)));
            let fault = random.random_range(0..5);
            if fault == 0 {
                return reply.send(503, "");
            }
            shared.lock().unwrap().entry(request.path.clone()).or_default().push(request.clone());
            // One time in five, it stores the subtitles and hangs up without saying so.
            if fault != 1 {
                reply.send(200, "");
            }
        });
        Self { receiver, stored, seed }
    }

    /// Reviews one programme, a round each time that `rounds` yields. Gives the job and the text approved last.
    pub fn review(&self, programme: usize, api: &Mutex<Api>, rounds: impl Iterator<Item = usize>) -> (String, String) {
        let send = |request: &dyn Fn(&Api) -> RequestBuilder| -> Value {
            eventually("an answer", || {
                let request = request(&api.lock().unwrap());
                let answer = Answer::of(request).ok().filter(|answer| answer.status != 503)?;
                assert!(answer.status < 300, "{}", answer.text());
                Some(serde_json::from_slice(&answer.body).unwrap())
            })
        };
        let route = |api: &Api, method, id: &str, part| api.request(method, &format!("/v1/jobs/{id}{part}"));
        let finished = |job: Value| {
            let id = job["id"].as_str().unwrap().to_owned();
            until("the job", || send(&|api| route(api, Method::GET, &id, ""))["status"] == "succeeded");
            id
        };
        let (callback, key) = (self.receiver.url(&format!("/{programme}")), format!("review-{programme}"));
        let fields = [("callback_url", &*callback), ("title", TITLE)];
        let mut jobs = vec![finished(send(&|api| api.form(TRANSCRIPT, &fields).header("Idempotency-Key", &key)))];
        let mut random = StdRng::seed_from_u64(self.seed + programme as u64);
        let mut approved = Default::default();
        for round in rounds {
            if round % 3 == 0 {
                let key = format!("{key}-{round}");
                let child =
                    send(&|api| route(api, Method::POST, &jobs[0], "/recaption").header("Idempotency-Key", &key));
                jobs.push(finished(child));
            }
            for step in 0..2 {
                let (id, text) = (&jobs[random.random_range(0..jobs.len())], format!("Version {round}.{step}."));
                send(&|api| {
                    route(api, Method::PUT, id, "/subtitles.json").header("If-Match", "*").json(&saying(&text))
                });
                send(&|api| route(api, Method::POST, id, "/approve"));
                approved = (id.clone(), text);
                std::thread::sleep(Duration::from_millis(random.random_range(0..400)));
            }
        }
        approved
    }

    /// Checks that the receiver ends with the text approved last, and never stored an older text over a newer one.
    pub fn check(&self, programme: usize, api: &Api, (id, text): &(String, String)) {
        let job = api.job_when(id, |job| job["delivery"] == "delivered");
        assert_eq!(job["delivered_revision"], job["approved_revision"], "{job}");
        let stored = &self.stored.lock().unwrap()[&format!("/{programme}")];
        let held = &stored.last().unwrap().body;
        assert!(held.contains(text) && *held == api.part(id, "subtitles.ttml?revision=approved").text(), "{held}");
        let order: Vec<i64> = stored.iter().map(|seen| seen.headers["cartouche-sequence"].parse().unwrap()).collect();
        assert!(order.is_sorted(), "{order:?}");
    }
}
