//! `cartouche corpus add`: makes training pairs from an archive of programmes and their professional subtitles. A pair
//! is a stretch of what was said, with the subtitle text written for it. The command can be run again on the same
//! archive: it compares fingerprints of the inputs, and redoes only what has changed.

use std::path::PathBuf;

use clap::ValueEnum;

use super::index::{ProgrammeIndex, has_moved};
use super::pairs::paired_jobs;
use super::speech;
use crate::caption::BackTranslator;
use crate::cli::database::with_store_if_any;
use crate::cli::job::progress_bar;
use crate::corpus::archive::{Archive, Item};
use crate::corpus::{
    About, CORPUS_VERSION, Dialogue, Folder, Inputs, Origin, Paired, SourceKind, Split, Stored, Summary,
};
use crate::error::{Context, Error, Result};
use crate::formats::{self, Format, ReadOptions};
use crate::jobs::plain_name;
use crate::models::Cache;
use crate::pipeline::Pipeline;
use crate::settings::{Config, GENERIC_GENRE, Genre, JobOptions, JobSettings, Strategy};
use crate::text::{encoding, language, words};
use crate::timeline::FrameRate;

/// Pair the subtitle files of a folder with the media or Transcripts of the same name
///
/// Subtitles with no media or Transcript are added too. A sub-folder named for a genre, for stock or direct, or for
/// train or test gives that label to all that it holds. Adding again takes only what is new or has changed.
#[derive(clap::Args)]
pub struct Args {
    /// Folders, searched to any depth, or files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// A built-in genre, one of the operator's own, or a new name
    #[arg(long, env = "CARTOUCHE_GENRE")]
    genre: Option<String>,

    /// How the subtitles were made: prepared ahead (stock) or live (direct); the genre gives the default
    #[arg(long, env = "CARTOUCHE_STRATEGY")]
    strategy: Option<Strategy>,

    /// Use these programmes to train or to test; by default a genre's second programme is test, and then one in ten
    #[arg(long)]
    split: Option<Split>,

    /// A model that guesses the speech behind subtitles with no audio; without one they teach only where to break text
    #[arg(long, value_name = "FOLDER")]
    reverse_model: Option<PathBuf>,

    /// The language spoken: fr (default), any Whisper language code, or auto
    #[arg(long, env = "CARTOUCHE_LANGUAGE")]
    language: Option<String>,

    /// cascade (default), ensemble, parakeet, large-v3-turbo, small, base, tiny, or a checkpoint's hub id or folder
    #[arg(long, env = "CARTOUCHE_ASR_MODEL")]
    asr_model: Option<String>,

    /// Zero-based, among the audio tracks; chosen from each file unless given
    #[arg(long, env = "CARTOUCHE_AUDIO_TRACK")]
    audio_track: Option<u16>,

    /// Zero-based channels to mix, such as 0,1; chosen from each file unless given
    #[arg(long, env = "CARTOUCHE_AUDIO_CHANNELS", value_delimiter = ',')]
    audio_channels: Option<Vec<u16>>,

    /// Such as 25 or 30000/1001, for subtitles that count frames and do not say
    #[arg(long, env = "CARTOUCHE_FRAME_RATE")]
    frame_rate: Option<FrameRate>,
}

struct Adder<'a> {
    args: &'a Args,
    config: &'a Config,
    settings: JobSettings,
    genres: Vec<String>,
    corpus: Folder,
    places: ProgrammeIndex,
    pipeline: Pipeline,
    /// The back-translation model, which guesses the speech behind subtitles that have no audio, and the fingerprint of
    /// its folder.
    reverse: Option<(BackTranslator, String)>,
}

pub fn run(args: Args, config: &Config) -> Result<()> {
    args.genre.as_deref().map(plain_name).transpose().context("genre")?;
    let options = JobOptions {
        language: args.language.clone(),
        asr_model: args.asr_model.clone(),
        audio_track: args.audio_track,
        audio_channels: args.audio_channels.clone(),
        frame_rate: args.frame_rate,
        shots: Some(false),
        ..JobOptions::default()
    };
    let settings = JobSettings::resolve(options, config)?;
    let corpus = Folder::in_data_dir(&config.data_dir()?);
    let Archive { items, passed_over, unreadable, .. } = Archive::find(&args.paths, &corpus.0, settings.language())?;
    passed_over.iter().for_each(|reason| eprintln!("passed over {reason}"));
    unreadable.iter().for_each(|error| eprintln!("error: {error}"));
    if items.is_empty() {
        return Err(Error::invalid(
            "no subtitle files were found: .stl .ttml .xml .vtt .srt .json and .tagged are read",
        ));
    }
    let load = |folder: &PathBuf| -> Result<_> {
        Ok((BackTranslator::load(folder, &Cache::open(config)?, &progress_bar())?, speech::model_fingerprint(folder)?))
    };
    let reverse = args.reverse_model.as_ref().map(load).transpose()?;

    let _lock = corpus.lock()?;
    let jobs = with_store_if_any(config, async |store| paired_jobs(store).await)?;
    let places = ProgrammeIndex::new(corpus.programmes()?, jobs.iter().map(|(_, summary)| summary));
    let (genres, pipeline) = (Genre::names(config)?, Pipeline::new(config)?);
    let mut adder = Adder { args: &args, config, settings, genres, corpus, places, pipeline, reverse };
    let mut failures = unreadable.len();
    for item in &items {
        match adder.add(item) {
            Ok(outcome) => formats::print(format!("{outcome}\n").as_bytes())?,
            Err(error) => {
                eprintln!("error: {error}");
                failures += 1;
            }
        }
    }
    if failures > 0 {
        let all = items.len() + unreadable.len();
        return Err(Error::invalid(format_args!("{failures} of {all} could not be added")));
    }
    Ok(())
}

impl Adder<'_> {
    /// Adds or updates one programme, and returns the line that tells the user what was done.
    fn add(&mut self, item: &Item) -> Result<String> {
        let dialogue = self.dialogue(item)?;
        let sound = item.programme.as_deref().map(|path| speech::fingerprint(path, &self.settings)).transpose()?;
        let reverse = self.reverse.as_ref().map(|(_, fingerprint)| fingerprint.clone());
        let path = item.subtitles.canonicalize().context(item.subtitles.display())?.to_string_lossy().into_owned();
        let inputs = Inputs { path, dialogue: dialogue.fingerprint(), sound, reverse };
        let sketch = dialogue.sketch();
        let before = self.places.same(&inputs, &sketch).cloned();
        let about = self.about(item, before.as_ref().map(|before| &before.summary.about), |genre| {
            self.places.split(genre, &inputs, &sketch)
        })?;
        let Some(before) = before else { return self.pair("added", item, &dialogue, inputs, about) };

        let (old, name) = (&before.inputs, &item.name);
        let has_same_words = old.dialogue == inputs.dialogue;
        let brings_sound = old.sound.is_none() && inputs.sound.is_some();
        if has_same_words && old.path != inputs.path && !has_moved(&before) && !brings_sound {
            return Ok(format!("{:9} {name}: the same as {}", "duplicate", old.path));
        }
        // Stored pairs are made again only from a new source. They are kept if their media has been deleted since, or
        // if `--reverse-model` is left out this time.
        let has_new_source = match (&old.sound, &inputs.sound) {
            (_, Some(_)) => old.sound != inputs.sound,
            (None, None) => {
                let is_in_another_language = language::primary(&dialogue.language) != before.summary.about.language;
                (inputs.reverse.is_some() && old.reverse != inputs.reverse)
                    || (self.args.language.is_some() && is_in_another_language)
            }
            (Some(_), None) if has_same_words => false,
            (Some(_), None) => {
                return Ok(format!("{:9} {name}: its subtitles have changed, but its audio is gone", "kept"));
            }
        };
        if has_new_source || !has_same_words {
            return self.pair("updated", item, &dialogue, inputs, about);
        }
        let inputs = Inputs { path: inputs.path, ..old.clone() };
        let stored = Stored { summary: Summary { about, ..before.summary.clone() }, inputs };
        if stored == before {
            return Ok(describe("unchanged", &stored.summary));
        }
        self.save("updated", stored, &self.corpus.pairs(&before.summary)?)
    }

    fn dialogue(&self, item: &Item) -> Result<Dialogue> {
        let options = &self.settings.options;
        let format = Format::from_path(&item.subtitles).ok();
        let reading = ReadOptions { format, frame_rate: options.frame_rate, ..ReadOptions::default() };
        let language = options.language.as_ref().and(self.settings.language()).or(item.language);
        Dialogue::read(&encoding::read_bytes(&item.subtitles)?, &reading, language).context(item.subtitles.display())
    }

    /// The programme's genre, strategy and split. Each comes from its command-line option, or else from the name of the
    /// nearest enclosing folder, or else stays as it was.
    fn about(&self, item: &Item, before: Option<&About>, next_split: impl FnOnce(&str) -> Split) -> Result<About> {
        let folders = || item.folders.iter().rev();
        let genre = self.args.genre.as_deref().map(|name| self.known(name).unwrap_or(name));
        let genre = genre.or_else(|| folders().find_map(|name| self.known(name)));
        let genre = genre.or(before.map(|before| before.genre.as_str())).map(String::from);
        let genre = genre.or(self.config.defaults.genre.clone()).unwrap_or(GENERIC_GENRE.into());
        let usual = Genre::load(self.known(&genre), self.config)?.strategy;
        let strategy = self.args.strategy.or_else(|| folders().find_map(|name| Strategy::from_str(name, true).ok()));
        let strategy = strategy.or(before.filter(|before| before.genre == genre).map(|before| before.strategy));
        let split = self.args.split.or_else(|| folders().find_map(|name| Split::from_str(name, true).ok()));
        Ok(About {
            version: CORPUS_VERSION,
            programme: before.map_or_else(|| self.places.free_name(&item.name), |before| before.programme.clone()),
            split: split.or(before.map(|before| before.split)).unwrap_or_else(|| next_split(&genre)),
            origin: Origin::Archive,
            source_kind: before.map_or(SourceKind::Speech, |before| before.source_kind),
            language: before.map(|before| before.language.clone()).unwrap_or_default(),
            strategy: strategy.or(self.config.defaults.strategy).unwrap_or(usual),
            genre,
        })
    }

    /// Makes a programme's pairs and saves them. Their spoken side comes from its audio or Transcript, or else from the
    /// back-translation model, or else is the subtitles' own words.
    fn pair(&mut self, verb: &str, item: &Item, dialogue: &Dialogue, inputs: Inputs, about: About) -> Result<String> {
        let genre = Genre::load(self.known(&about.genre), self.config)?;
        let genre = Genre { name: Some(about.genre.clone()), ..genre };
        let paired = match (item.programme.as_ref().zip(inputs.sound.as_ref()), &mut self.reverse) {
            (Some((programme, sound)), _) => {
                let heard = speech::transcript(programme, sound, &self.settings, &mut self.pipeline, &self.corpus)?;
                Paired::with_speech(dialogue, &heard)
            }
            (None, Some((model, _))) if model.knows(&dialogue.language) => {
                Paired::back_translated(dialogue, |targets| {
                    model.translate(targets, &genre, about.strategy, &progress_bar())
                })
            }
            (None, Some(_)) => {
                Err(Error::invalid(format_args!("the reverse model does not know `{}`", dialogue.language)))
            }
            (None, None) => Ok(Paired::without_speech(dialogue)),
        };
        let paired = paired.context(item.subtitles.display())?;
        let about = About { source_kind: paired.source_kind, language: paired.language.clone(), ..about };
        self.save(verb, Stored { summary: paired.summary(about), inputs }, &paired.pairs)
    }

    fn save(&mut self, verb: &str, stored: Stored, pairs: &str) -> Result<String> {
        self.corpus.save(&stored, pairs)?;
        let outcome = describe(verb, &stored.summary);
        self.places.put(stored);
        Ok(outcome)
    }

    /// The built-in or operator's genre called `name`, ignoring case, accents and punctuation.
    fn known(&self, name: &str) -> Option<&str> {
        self.genres.iter().map(String::as_str).find(|genre| words::key(genre) == words::key(name))
    }
}

fn describe(verb: &str, Summary { about, counts, .. }: &Summary) -> String {
    let source = match about.source_kind {
        SourceKind::Speech => "",
        SourceKind::BackTranslated => ", no audio: back-translated",
        SourceKind::Subtitles => ", no audio: breaks only",
    };
    let About { programme, genre, split, .. } = about;
    let (strategy, pairs, filtered) = (about.strategy.name(), counts.pairs, counts.filtered);
    format!("{verb:9} {programme} ({genre}, {strategy}, {split}): {pairs} pairs, {filtered} filtered{source}")
}
