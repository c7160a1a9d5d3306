//! The fault test. Jobs flow through an API and three worker processes while each part is killed, frozen or restarted.

mod reviews;

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use rustix::process::{Signal, kill_process};
use serde_json::json;

use self::reviews::Reviews;
use crate::harness::*;

const LEASE: Duration = Duration::from_secs(3);
/// This many jobs are submitted in each round of faults.
const JOBS_A_ROUND: usize = 25;
const SLOW_FETCH: Duration = Duration::from_millis(600);
/// Uploaded and fetched programmes have the same title, so that they give the same TTML.
const TITLE: &str = "Le journal";

pub struct Plan {
    pub jobs: usize,
    pub seed: u64,
}

#[derive(Clone, Copy, Debug)]
enum Fault {
    KillWorker,
    FreezeWorker,
    KillApi,
    KillPostgres,
    RestartPostgres,
    FailReceiver,
}

pub fn run(site: Site, plan: Plan) {
    use Fault::*;
    let site =
        site.with("WORKER_LEASE_SECONDS", LEASE.as_secs()).with("THREADS", 1).with("DELIVERIES_TIMEOUT_SECONDS", 3);
    let site = site
        .with("DELIVERIES_RETRY_SECONDS", ["0.5"; 200].join(","))
        .with("WORKER_RETRY_SECONDS", ["0.5"; 20].join(","));
    let started = Instant::now();
    // This process only keeps Postgres running. The others reach it as machines of their own would.
    let (_keeper, observer) = site.serve(0);
    let shares_a_bucket = site.command(&[]).get_envs().any(|(name, _)| name == "CARTOUCHE_STORAGE_URL");
    let machine = |command: &str, name: usize| {
        let mut command = site.command(&command.split(' ').collect::<Vec<_>>());
        if shares_a_bucket {
            command.env("CARTOUCHE_DATA_DIR", site.path().join(format!("machine-{name}")));
        }
        site.spawn(command.env("DATABASE_URL", site.database_url()))
    };
    let start_worker = |name| {
        let mut worker = machine("worker", name);
        worker.logged("working");
        worker
    };
    let (mut server, api) = machine("serve --workers 0", 3).listening();
    let api = Mutex::new(api);
    let mut workers = [0, 1, 2].map(start_worker);

    let (receiver_is_down, received) = (Arc::new(AtomicBool::new(false)), Arc::new(Mutex::new(Vec::new())));
    let (is_down, log) = (receiver_is_down.clone(), received.clone());
    let receiver = Mock::new(move |request, reply| match (is_down.load(SeqCst), request.number % 3) {
        (true, 0) => reply.send(500, ""),
        (true, 1) => reply.stall(),
        (true, _) => drop(reply),
        (false, _) => {
            log.lock().unwrap().push(request.clone());
            reply.send(200, "");
        }
    });
    // Recognition is real. Every other job is also fetched slowly, so that workers are busy on a fast machine too.
    let clip = speech(site.path(), 4);
    let served = clip.clone();
    let media = Mock::new(move |_, reply| {
        sleep(SLOW_FETCH);
        reply.send(200, &served);
    });
    let submit = |number: usize| {
        let (name, callback) = (number.to_string(), receiver.url("/"));
        eventually("a 202", || {
            let api = api.lock().unwrap().clone();
            let request = match number % 4 {
                0 => api.form(clip.clone(), &[("external_id", &name), ("callback_url", &callback), ("title", TITLE)]),
                2 if number % 12 == 2 => {
                    api.form("not a programme", &[("external_id", &name), ("callback_url", &callback)])
                }
                _ => api
                    .request(Method::POST, "/v1/jobs")
                    .json(&json!({"media_url": media.url("/"), "external_id": name, "callback_url": callback, "title": TITLE})),
            };
            let answer = Answer::of(request.header("Idempotency-Key", &name)).ok()?;
            (answer.status != 503).then(|| answer.id())
        })
    };

    let mut random = StdRng::seed_from_u64(plan.seed);
    let mut faults = Vec::new();
    for _ in 0..plan.jobs.div_ceil(JOBS_A_ROUND) {
        let mut round = [KillWorker, KillWorker, FreezeWorker, KillApi, KillPostgres, RestartPostgres, FailReceiver];
        round.shuffle(&mut random);
        faults.extend(round);
    }
    // Each fault comes with its share of the jobs, and strikes while they are being submitted and run.
    let allowed = AtomicUsize::new(0);
    let when_allowed = |number| until("the next fault", || number < allowed.load(SeqCst));
    let reviews = Reviews::new(plan.seed);
    let review = |programme| {
        let rounds = (0..faults.len()).inspect(|round| when_allowed(plan.jobs * round / faults.len()));
        reviews.review(programme, &api, rounds)
    };
    let (ids, approved): (Vec<String>, _) = scope(|scope| {
        let client = scope.spawn(|| (0..plan.jobs).inspect(|&number| when_allowed(number)).map(submit).collect());
        let reviewers: [_; reviews::PROGRAMMES] = std::array::from_fn(|number| scope.spawn(move || review(number)));
        for (number, fault) in faults.iter().enumerate() {
            allowed.store(plan.jobs * (number + 1) / faults.len(), SeqCst);
            let victim = random.random_range(0..workers.len());
            sleep(Duration::from_millis(if matches!(fault, KillApi) {
                random.random_range(0..50)
            } else {
                random.random_range(200..600)
            }));
            match fault {
                KillWorker => {
                    workers[victim].signal(Signal::KILL);
                    workers[victim] = start_worker(victim);
                }
                FreezeWorker => {
                    workers[victim].signal(Signal::STOP);
                    sleep(LEASE + Duration::from_secs(1));
                    workers[victim].signal(Signal::CONT);
                }
                KillApi => {
                    server.signal(Signal::KILL);
                    (server, *api.lock().unwrap()) = machine("serve --workers 0", 3).listening();
                }
                KillPostgres | RestartPostgres => {
                    let pid = site.postgres_pid().unwrap();
                    kill_process(pid, if matches!(fault, KillPostgres) { Signal::KILL } else { Signal::INT }).unwrap();
                    until("Postgres", || {
                        site.postgres_pid().is_some_and(|new| new != pid) && observer.get("/readyz").status == 200
                    });
                }
                FailReceiver => {
                    receiver_is_down.store(true, SeqCst);
                    sleep(Duration::from_secs(2));
                    receiver_is_down.store(false, SeqCst);
                }
            }
        }
        (client.join().unwrap(), reviewers.map(|reviewer| reviewer.join().unwrap()))
    });
    approved.iter().enumerate().for_each(|(programme, last)| reviews.check(programme, &observer, last));

    let jobs: Vec<_> = ids.iter().map(|id| observer.job_when(id, |job| job["delivery"] == "delivered")).collect();
    let mut by_job: HashMap<String, Vec<Seen>> = HashMap::new();
    for request in received.lock().unwrap().iter() {
        by_job.entry(request.headers["cartouche-job-id"].clone()).or_default().push(request.clone());
    }
    let mut results = HashSet::new();
    for (number, (id, job)) in ids.iter().zip(&jobs).enumerate() {
        let versions: HashSet<_> =
            by_job[id].iter().map(|request| (&request.headers["webhook-id"], &request.body)).collect();
        assert_eq!(versions.len(), 1, "job {number} was delivered under two ids or with two bodies");
        if job["status"] == "succeeded" {
            assert!(number % 12 != 2 && by_job[id][0].body == observer.part(id, "subtitles.ttml").text());
            results.insert(&by_job[id][0].body);
        } else {
            assert!(number % 12 == 2 || job["error"]["code"] == "crashed", "{job}");
        }
    }
    assert!(
        results.len() == 1 && results.iter().all(|ttml| ttml.contains("</tt:p>") || ttml.contains("</p>")),
        "{results:?}"
    );
    let counts = site.sql(&format!(
        "SELECT count(*)::text FROM jobs WHERE title IS DISTINCT FROM '{0}';
         SELECT count(*)::text FROM deliveries JOIN jobs ON jobs.id = job_id WHERE title IS DISTINCT FROM '{0}';
         SELECT (sum(value) - (SELECT count(*) FROM jobs WHERE title = '{0}'))::text FROM counters
         WHERE name = 'jobs_ended'",
        reviews::TITLE
    ));
    assert_eq!(counts, vec![plan.jobs.to_string(); 3], "jobs, deliveries and endings");
    println!(
        "{} jobs and {} faults in {:.0?}: {} leases expired, {} jobs failed by crashes, {} failed tries, {} repeats received",
        plan.jobs,
        faults.len(),
        started.elapsed(),
        observer.metric("leases_expired_total"),
        jobs.iter().filter(|job| job["error"]["code"] == "crashed").count(),
        observer.metric("delivery_failures_total"),
        received.lock().unwrap().len() - plan.jobs,
    );
}
