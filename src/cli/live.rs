//! `cartouche live`: subtitles a stream from a URL, a pipe or standard input, with no server. Each cue is printed as a
//! line of JSON as soon as it is final. Any output files are captioned afresh from all the words when the stream ends.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::sync::Arc;

use tokio::sync::mpsc::Sender;
use url::{Host, Url};

use super::job::JobArguments;
use super::outputs::{self, Outputs};
use super::worker::stop_on_signal;
use crate::error::{Context, Error, Result};
use crate::live::{self, Controls, LiveEvent, Passage, State, Update};
use crate::media::stream::{self, Piece};
use crate::outbound::{self, Outbound, Source};
use crate::pipeline::Pipeline;
use crate::progress::Progress;
use crate::settings::Config;

/// The most that is read from a pipe or standard input at a time.
const PIECE_BYTES: usize = 1 << 16;

/// Subtitle a live stream, printing each cue as a line of JSON as soon as it is final
#[derive(clap::Args)]
#[command(
    mut_arg("input", |input| input.help("The URL of an HLS playlist or an endless stream, a named pipe, or - for standard input")),
    mut_arg("output", |output| output.help(
        "A .ttml, .stl, .vtt, .srt or .json file, written at the end or on Ctrl-C, in sync with the speech; repeat for several"
    )),
)]
pub struct Args {
    #[command(flatten)]
    outputs: Outputs,

    #[command(flatten)]
    job: JobArguments,
}

enum Input {
    Url(Outbound, Url),
    Bytes(Box<dyn Read + Send>),
}

pub fn run(Args { outputs, job }: Args, config: Config) -> Result<()> {
    let settings = job.settings(&config)?;
    let language = live::live_language(&settings)?;
    if let Some(copy) = outputs.output.iter().find(|path| outputs::is_viewing_copy(path)) {
        return Err(outputs::needs_programme(copy));
    }
    outputs.check(&job)?;
    let (input, name) = open(&job, &config)?;
    let (runtime, controls) = (tokio::runtime::Runtime::new()?, Arc::new(Controls::default()));
    let start = || {
        let (pieces, sound) = stream::decode(&settings, None);
        match input {
            Input::Bytes(reader) => drop(std::thread::spawn(move || read(reader, &pieces))),
            Input::Url(outbound, url) => {
                let patience = config.live.outage_seconds.0;
                let source = Source { url, language, patience, is_resumed: false, last_segment: None };
                runtime.spawn(async move { outbound.follow(source, pieces).await });
            }
        }
        let controls = controls.clone();
        runtime.spawn(async move {
            stop_on_signal()?.cancelled().await;
            controls.stop();
            Ok::<_, Error>(())
        });
        sound
    };

    // The words wait on disk, so that memory does not grow with the stream.
    let mut spool = (!outputs.output.is_empty()).then(tempfile::tempfile).transpose()?;
    let (mut pipeline, progress, mut last) = (Pipeline::new(&config)?, Progress::silent(), State::default());
    let mut out = |Update { events, passage, state, .. }| {
        if let Some(spool) = spool.as_mut().filter(|_| !passage.is_empty()) {
            spool.write_all(&serde_json::to_vec(&passage).map_err(Error::internal)?)?;
        }
        last = state;
        match events.iter().try_for_each(print) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => controls.stop(),
            printed => printed.context("standard output")?,
        }
        Ok(())
    };
    let followed =
        live::follow(&mut pipeline, (&settings, &config), State::default(), start, (&controls, &progress), &mut out);
    runtime.shutdown_background();

    // What was heard before a failure is still written.
    if let Some(mut spool) = spool.filter(|_| last.heard > Default::default()) {
        spool.rewind()?;
        let mut whole = Passage::default();
        for passage in serde_json::Deserializer::from_reader(BufReader::new(spool)).into_iter() {
            whole.append(passage.map_err(Error::internal)?);
        }
        let transcript = last.transcript(whole, language).context(&name)?;
        outputs.deliver(&pipeline.caption(&transcript, &settings, &progress)?, &transcript, &job, &settings)?;
    }
    followed.context(name)
}

/// The input, and its name in errors.
fn open(job: &JobArguments, config: &Config) -> Result<(Input, String)> {
    match job.input.to_string_lossy() {
        name if name == "-" => Ok((Input::Bytes(Box::new(io::stdin())), "standard input".into())),
        name if name.contains("://") => {
            let (url, mut config) = (outbound::parse_url(&name)?, config.clone());
            // The user named this host, so it is allowed. Any other host that a playlist names must pass the usual
            // checks on outbound requests.
            config.outbound.allow.extend(url.host().map(|host| match host {
                Host::Ipv6(address) => address.to_string(),
                host => host.to_string(),
            }));
            Ok((Input::Url(Outbound::new(&config)?, url), outbound::redact(&name)))
        }
        name if name.ends_with(".m3u8") => Err(Error::invalid(format_args!("{name}: give a playlist by its URL"))),
        name => Ok((Input::Bytes(Box::new(File::open(&job.input).context(&name)?)), name.into())),
    }
}

fn read(mut reader: impl Read, pieces: &Sender<Result<Piece>>) {
    let mut buffer = vec![0; PIECE_BYTES];
    loop {
        let piece = match reader.read(&mut buffer) {
            Ok(0) => return,
            Ok(length) => Ok(Piece::Bytes(buffer[..length].to_vec().into())),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => Err(error.into()),
        };
        if pieces.blocking_send(piece).is_err() {
            return;
        }
    }
}

/// Prints a cue on standard output. Other events go to the log.
fn print(event: &LiveEvent) -> io::Result<()> {
    match event {
        LiveEvent::Cue(cue) => writeln!(io::stdout(), "{}", serde_json::to_string(cue)?)?,
        LiveEvent::Interrupted { at, cause } => tracing::warn!("the source was lost at {at} ({cause}): trying again"),
        LiveEvent::Gap { start, end } => tracing::warn!("the source is back, after a gap from {start} to {end}"),
    }
    Ok(())
}
