//! API keys, their scopes, and the dashboard's sign-in sessions.

use std::time::Duration;

use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::{Problem, ProblemCode, Service};
use crate::error::Result;
use crate::outbound::Signer;
use crate::settings::Config;
use crate::store::{Scope, Store};

/// How long a sign-in to the dashboard lasts.
pub const SESSION_LENGTH: Duration = Duration::from_secs(12 * 3600);

/// The holder of a valid key.
pub struct Caller {
    /// The key's id. The `api_key` of the configuration has the nil id.
    pub(super) key_id: Uuid,
    pub name: String,
    scopes: Vec<Scope>,
}

impl Caller {
    pub fn require(&self, needed: Scope) -> Result<(), Problem> {
        let grants =
            |&held: &Scope| held == needed || held == Scope::Admin || (held, needed) == (Scope::Review, Scope::Read);
        if self.scopes.iter().any(grants) {
            return Ok(());
        }
        Err(ProblemCode::Forbidden.because(format_args!("this needs a key with the scope {needed}")))
    }
}

impl Service {
    pub async fn authenticate(&self, key: &str) -> Result<Caller, Problem> {
        self.holder(&Sha256::digest(key)).await
    }

    /// Gives a token that stands for the key, so that a browser never keeps the key itself.
    pub async fn sign_in(&self, key: &str) -> Result<String, Problem> {
        self.authenticate(key).await?;
        let token = hex::encode(rand::random::<[u8; 32]>());
        self.store.insert_session(&Sha256::digest(&token), &Sha256::digest(key), SESSION_LENGTH).await?;
        Ok(token)
    }

    /// The caller behind a session's token.
    pub async fn resume(&self, token: &str) -> Result<Caller, Problem> {
        let key = self.store.session_key(&Sha256::digest(token)).await?;
        self.holder(&key.ok_or_else(|| ProblemCode::Unauthorised.because("the session has ended: sign in again"))?)
            .await
    }

    pub async fn sign_out(&self, token: &str) -> Result<()> {
        self.store.delete_session(&Sha256::digest(token)).await
    }

    /// Finds the caller whose key has this hash. Only hashes are compared, so timing reveals nothing about a key.
    async fn holder(&self, hash: &[u8]) -> Result<Caller, Problem> {
        if self.config.api_key.as_ref().is_some_and(|configured| Sha256::digest(configured.expose())[..] == *hash) {
            return Ok(Caller { key_id: Uuid::nil(), name: "api_key".into(), scopes: vec![Scope::Admin] });
        }
        let key = self.store.key(hash).await?;
        let key = key.ok_or_else(|| ProblemCode::Unauthorised.because("the key is unknown or revoked"))?;
        Ok(Caller { key_id: key.id, name: key.name, scopes: key.scopes })
    }
}

/// Makes a key and stores its hash. `None` if a key in use has that name.
/// A key is 256 random bits, so a fast hash is safe.
pub async fn create_key(store: &Store, name: &str, scopes: &[Scope]) -> Result<Option<String>> {
    let key = format!("ck_{}", hex::encode(rand::random::<[u8; 32]>()));
    Ok(store.insert_key(name, &Sha256::digest(&key), scopes).await?.then_some(key))
}

/// The secret that deliveries are signed with: the operator's, or one made once for the installation.
pub async fn webhook_secret(config: &Config, store: &Store) -> Result<String> {
    match &config.deliveries.secret {
        Some(secret) => Ok(secret.expose().into()),
        None => store.secret("webhook", &Signer::new_secret()).await,
    }
}
