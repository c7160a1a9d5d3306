//! Shows what a rewriting Transformer writes, before any guard. Requests and answers are JSON Lines.
//!
//!     echo '{"text": "Nous allons partir.", "characters": 13}' | cargo run --example rewrite FOLDER [GENRE]

use std::path::PathBuf;

use cartouche::caption::rewrite::{BreakKind, Decoder, RewriteRequest, Rewritten};
use cartouche::formats::tagged::{self, END_OF_CUE, END_OF_LINE};
use cartouche::models::Cache;
use cartouche::progress::Progress;
use cartouche::settings::{Config, Genre};
use clap::Parser;
use serde_json::json;

#[derive(Parser)]
struct Arguments {
    folder: PathBuf,
    genre: Option<String>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (arguments, config, progress) = (Arguments::parse(), Config::load(None)?, Progress::silent());
    let genre = Genre::load(arguments.genre.as_deref(), &config)?;
    let mut decoder = Decoder::load(&arguments.folder, &Cache::open(&config)?, &progress)?;
    let requests = serde_json::Deserializer::from_reader(std::io::stdin().lock()).into_iter();
    let requests: Vec<RewriteRequest> = requests.collect::<Result<_, _>>()?;
    for (request, written) in requests.iter().zip(decoder.decode(&requests, &genre, genre.strategy, &progress)?) {
        let source = decoder.source(&request.text, &genre, genre.strategy)?;
        let (text, sureness) = written.map(|written| (with_tags(&written), written.sureness)).unzip();
        println!("{}", json!({"source": source, "text": text, "sureness": sureness}));
    }
    Ok(())
}

fn with_tags(written: &Rewritten) -> String {
    let line = |(text, after): &(String, Option<BreakKind>)| match after {
        Some(BreakKind::Line) => format!("{} {END_OF_LINE}", tagged::escape(text)),
        Some(BreakKind::Cue) => format!("{} {END_OF_CUE}", tagged::escape(text)),
        None => tagged::escape(text).into(),
    };
    written.lines.iter().map(line).collect::<Vec<_>>().join(" ")
}
