//! Cartouche turns television programmes into subtitles for deaf and hard-of-hearing viewers.
//!
//! The modules are listed in layers, lowest first: each imports only from those listed before it.
//! `docs/architecture.md` gives the map and the reasons.

pub mod error;
pub mod messages;
pub mod progress;
pub mod text;
pub mod tls;

pub mod timeline;

mod retry_after;
pub mod settings;

pub mod language_model;
pub mod models;

pub mod inference;
pub mod media;

pub mod check;
pub mod formats;
pub mod metrics;

pub mod caption;
pub mod conform;
pub mod speech;
pub mod vision;

pub mod translation;

pub mod corpus;

pub mod pipeline;

pub mod live;

pub mod outbound;
pub mod store;

pub mod jobs;

pub mod api;
pub mod worker;

pub mod dashboard;

pub mod cli;
