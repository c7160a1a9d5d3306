//! Saves the profile (the broadcaster's subtitling rules) and the genre settings that each job was made with. A job
//! keeps a copy, because their files can later be changed or removed.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use super::Store;
use crate::error::{Error, Result};
use crate::settings::{Config, Genre, JobOptions, JobSettings, Profile};

/// A profile and a genre, with every key filled in.
#[derive(Clone, Serialize, Deserialize)]
pub struct SavedSettings {
    profile: Value,
    genre: Value,
}

impl SavedSettings {
    pub fn of(settings: &JobSettings) -> Self {
        Self { profile: json!(settings.profile), genre: genre_keys(&settings.genre) }
    }

    /// The settings of a job with these options. No file is read.
    pub fn restore(&self, options: JobOptions) -> Result<JobSettings> {
        let genre = Genre { name: options.genre.clone(), ..over(genre_keys(&Genre::default()), &self.genre)? };
        Ok(JobSettings { profile: over(json!(Profile::default()), &self.profile)?, genre, options })
    }
}

fn genre_keys(genre: &Genre) -> Value {
    let Genre { name: _, based_on, strategy, depth_of_cut, cue_length, off_screen, reading_speed, tag, caption_model } =
        genre;
    json!({
        "based_on": based_on, "strategy": strategy, "depth_of_cut": depth_of_cut, "cue_length": cue_length,
        "reading_speed": reading_speed, "tag": tag, "caption_model": caption_model, "off_screen": off_screen,
    })
}

/// Lays `saved` keys over the defaults. So a key that was added to Cartouche since they were saved takes its default,
/// and one that was removed is ignored.
fn over<T: DeserializeOwned>(defaults: Value, saved: &Value) -> Result<T> {
    let mut keys = defaults;
    for (key, value) in keys.as_object_mut().into_iter().flatten() {
        if let Some(saved) = saved.get(key) {
            value.clone_from(saved);
        }
    }
    serde_json::from_value(keys).map_err(|error| Error::internal(format_args!("the job's saved settings: {error}")))
}

/// Stores the settings if they are new, and gives their hash.
pub(super) async fn save(connection: &mut PgConnection, settings: &SavedSettings) -> Result<Vec<u8>> {
    let body = json!(settings);
    let hash = Sha256::digest(body.to_string()).to_vec();
    let query = sqlx::query("INSERT INTO job_settings VALUES ($1, $2) ON CONFLICT DO NOTHING");
    query.bind(&hash).bind(body).execute(connection).await?;
    Ok(hash)
}

impl Store {
    pub async fn saved_settings(&self, job: Uuid) -> Result<Option<SavedSettings>> {
        let query = sqlx::query_scalar("SELECT body FROM jobs JOIN job_settings ON hash = settings_hash WHERE id = $1");
        Ok(query.bind(job).fetch_optional(&self.pool).await?.map(|Json(settings)| settings))
    }

    /// Gives the jobs of an earlier release their settings, from the files as they are now.
    /// Jobs whose files are missing wait for a later start.
    pub async fn save_missing_settings(&self, config: &Config) -> Result<()> {
        let query = sqlx::query_as::<_, (Option<String>, Option<String>)>(
            "SELECT DISTINCT options ->> 'genre', options ->> 'profile' FROM jobs WHERE settings_hash IS NULL",
        );
        // The operator's present defaults must not apply: a job's options already hold those in force when it was made.
        let config = Config { defaults: JobOptions::default(), ..config.clone() };
        for (genre, profile) in query.fetch_all(&self.pool).await? {
            let options = JobOptions { genre, profile, ..JobOptions::default() };
            let Ok(settings) = JobSettings::resolve(options, &config) else { continue };
            let mut connection = self.pool.acquire().await?;
            let hash = save(&mut connection, &SavedSettings::of(&settings)).await?;
            let query = sqlx::query(
                "UPDATE jobs SET settings_hash = $1 WHERE id IN (
                     SELECT id FROM jobs WHERE settings_hash IS NULL AND options ->> 'genre' IS NOT DISTINCT FROM $2
                       AND options ->> 'profile' IS NOT DISTINCT FROM $3 FOR UPDATE SKIP LOCKED)",
            );
            let JobOptions { genre, profile, .. } = settings.options;
            query.bind(hash).bind(genre).bind(profile).execute(&mut *connection).await?;
        }
        Ok(())
    }
}
