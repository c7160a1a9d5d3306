//! Opens the service's database for a one-off command, such as `keys` or `corpus export`.

use crate::error::Result;
use crate::settings::Config;
use crate::store::{PrivateDatabase, Store};

/// Whether there is a database to open: `DATABASE_URL` is set, or a service has run in the data folder.
pub fn exists(config: &Config) -> Result<bool> {
    Ok(config.database_url.is_some() || PrivateDatabase::exists_in(&config.data_dir()?))
}

/// Runs `work` on the database. A private database that is not running is started for it, and stopped after it.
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

/// Like [`with_store`], but where no service has ever run, `work` gets `None` and no database is created.
pub fn with_store_if_any<T>(config: &Config, work: impl AsyncFnOnce(Option<&Store>) -> Result<T>) -> Result<T> {
    if exists(config)? {
        return with_store(config, async |store| work(Some(store)).await);
    }
    futures::executor::block_on(work(None))
}
