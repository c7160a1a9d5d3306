//! The service, through its binary and its HTTP API.

#[path = "../common/mod.rs"]
mod common;
mod harness;

mod access;
mod database;
mod deliveries;
mod editing;
mod feeds;
mod jobs;
mod language_model;
mod leases;
mod live;
mod main_loop;
mod messages;
mod pairs;
mod released;
mod review;
mod storm;
mod supplied;
mod uploads;
mod waiting;

#[test]
fn every_accepted_job_ends_once_and_is_delivered_whatever_dies() {
    storm::run(harness::Site::new(), storm::Plan { jobs: 24, seed: 1 });
}
