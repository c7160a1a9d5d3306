//! Sets up logging to standard error: as text, or for a service as JSON, according to `log_format`.

use std::io::{IsTerminal, stderr};

use tracing_subscriber::EnvFilter;

use crate::settings::{Config, LogFormat};

/// Starts logging: at `info` for a service, and at `warn` for a one-off command. `RUST_LOG` overrides both.
pub fn start(config: &Config, service: bool) {
    // symphonia warns after each seek in an undamaged MP3. Real damage reaches us as an error.
    let default = if service { "warn,symphonia=error,cartouche=info" } else { "warn,symphonia=error" };
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new(default));
    let terminal = stderr().is_terminal();
    // By default a log that cannot be written, as on a full disk, ends in a panic.
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr).log_internal_errors(false);
    if service && (config.log_format == LogFormat::Json || config.log_format == LogFormat::Auto && !terminal) {
        logs.json().flatten_event(true).with_span_list(false).init();
    } else {
        logs.with_ansi(terminal).with_target(false).init();
    }
}
