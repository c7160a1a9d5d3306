//! Renders the dashboard's pages that need a session. A visitor who has none is redirected to the sign-in page.

use std::sync::Arc;

use askama::Template;
use axum::extract::{FromRequestParts, State};
use axum::http::request::Parts;
use axum::response::{Html, IntoResponse, Redirect, Response};

use super::words::Words;
use crate::api::Shared;
use crate::jobs::{Caller, Problem, ProblemCode, Service};
use crate::settings::{Config, Genre, JobOptions, JobSettings, Profile};
use crate::store::Scope;

/// What every page shows around its own content.
pub struct PageFrame {
    pub words: Words,
    /// The holder of the API key that is signed in, if any.
    pub holder: Option<Caller>,
}

impl PageFrame {
    pub fn may(&self, scope: Scope) -> bool {
        self.holder.as_ref().is_some_and(|caller| caller.require(scope).is_ok())
    }
}

impl FromRequestParts<Arc<Service>> for PageFrame {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Result<Self, Response> {
        match Caller::from_request_parts(parts, service).await {
            Ok(caller) => Ok(Self { words: Words::for_request(&parts.headers), holder: Some(caller) }),
            Err(problem) if problem.code == ProblemCode::Unauthorised => {
                let next: String = url::form_urlencoded::byte_serialize(parts.uri.path().as_bytes()).collect();
                Err(Redirect::to(&format!("/sign-in?next={next}")).into_response())
            }
            Err(problem) => Err(problem.into_response()),
        }
    }
}

/// The names that a job's options may take on this server.
struct OptionValues {
    genres: Vec<String>,
    /// The server's default, then each profile by name.
    profiles: Vec<Profile>,
}

impl OptionValues {
    fn of(config: &Config) -> Result<Self, Problem> {
        let default = JobSettings::resolve(JobOptions::default(), config)?.profile;
        // A profile whose file is broken cannot be used, so it is not offered.
        let named = Profile::names(config)?.into_iter().filter_map(|name| Profile::load(&name, config).ok());
        Ok(Self { genres: Genre::names(config)?, profiles: [default].into_iter().chain(named).collect() })
    }
}

#[derive(Template)]
#[template(path = "jobs.html")]
struct JobsPage {
    frame: PageFrame,
    choices: OptionValues,
}

#[derive(Template)]
#[template(path = "job.html")]
struct JobDetailsPage {
    frame: PageFrame,
    choices: OptionValues,
}

#[derive(Template)]
#[template(path = "review.html")]
struct ReviewPage {
    frame: PageFrame,
}

/// The page that shows, by genre, how much reviewers changed the first drafts and how they rated them.
#[derive(Template)]
#[template(path = "savings.html")]
struct SavingsPage {
    frame: PageFrame,
}

pub async fn jobs(State(service): Shared, frame: PageFrame) -> Result<Html<String>, Problem> {
    render(&JobsPage { frame, choices: OptionValues::of(&service.config)? })
}

pub async fn job(State(service): Shared, frame: PageFrame) -> Result<Html<String>, Problem> {
    render(&JobDetailsPage { frame, choices: OptionValues::of(&service.config)? })
}

pub async fn review(frame: PageFrame) -> Result<Html<String>, Problem> {
    render(&ReviewPage { frame })
}

pub async fn savings(frame: PageFrame) -> Result<Html<String>, Problem> {
    render(&SavingsPage { frame })
}

pub fn render(page: &impl Template) -> Result<Html<String>, Problem> {
    page.render().map(Html).map_err(|error| ProblemCode::Internal.because(error))
}
