//! Logs, on standard error.

use tracing_subscriber::EnvFilter;

use crate::settings::Config;

/// A service tells what it does; a one-off command only warns. `RUST_LOG` overrides both.
pub fn start(_config: &Config, service: bool) {
    let filter = EnvFilter::try_from_default_env()
        .unwrap_or_else(|_| EnvFilter::new(if service { "warn,cartouche=info" } else { "warn" }));
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).init();
}
