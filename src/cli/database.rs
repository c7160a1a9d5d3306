//! The service's database, for a command that needs it for a moment.

use crate::error::Result;
use crate::settings::Config;
use crate::store::{PrivateDatabase, Store};

/// Whether a server is named, or a service has run in the data folder.
pub fn exists(config: &Config) -> Result<bool> {
    Ok(config.database_url.is_some() || PrivateDatabase::exists_in(&config.data_dir()?))
}

/// A private database that is not running is started for `work`, and stopped after it.
pub fn with_store<T>(config: &Config, work: impl AsyncFnOnce(&Store) -> Result<T>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        if let Some(url) = &config.database_url {
            return work(&Store::connect_to(url.expose()).await?).await;
        }
        let data_dir = config.data_dir()?;
        let private = match PrivateDatabase::running_in(&data_dir).await? {
            Some(running) => running,
            None => PrivateDatabase::start(&data_dir, config.postgres_bin.as_deref()).await?,
        };
        let outcome = async { work(&Store::connect(private.options()).await?).await }.await;
        private.stop().await;
        outcome
    })
}

/// [`with_store`], but `work` gets `None` where no service has ever run: none is set up for it.
pub fn with_store_if_any<T>(config: &Config, work: impl AsyncFnOnce(Option<&Store>) -> Result<T>) -> Result<T> {
    if exists(config)? {
        return with_store(config, async |store| work(Some(store)).await);
    }
    futures::executor::block_on(work(None))
}
