//! Keys, and what each may do.

use sha2::{Digest, Sha256};

use super::{Problem, ProblemCode, Service};
use crate::error::Result;
use crate::outbound::Signer;
use crate::settings::Config;
use crate::store::{Scope, Store};

/// The holder of a valid key.
pub struct Caller {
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
        // Only hashes are compared, so the time taken tells nothing about a key.
        let hash = Sha256::digest(key);
        if self.config.api_key.as_ref().is_some_and(|configured| Sha256::digest(configured.expose()) == hash) {
            return Ok(Caller { name: "api_key".into(), scopes: vec![Scope::Admin] });
        }
        let key = self.store.key(&hash).await?;
        let key = key.ok_or_else(|| ProblemCode::Unauthorised.because("the key is unknown or revoked"))?;
        Ok(Caller { name: key.name, scopes: key.scopes })
    }
}

/// Makes a key and stores its hash; 256 random bits need no slower one. `None` if a key in use has that name.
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
