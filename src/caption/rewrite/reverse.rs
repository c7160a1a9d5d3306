//! Back-translation (Buet's thesis, 5.2.1.5): makes up the speech that subtitles could have stood for, so that
//! subtitles with no transcript can serve as training data.

use std::path::Path;

use super::decoder::{Decoder, RewriteRequest};
use crate::error::{Context, Error, Result};
use crate::formats::tagged::{self, TaggedPiece};
use crate::models::Cache;
use crate::progress::Progress;
use crate::settings::{Genre, Strategy};

pub struct BackTranslator(Decoder);

impl BackTranslator {
    pub fn load(folder: &Path, cache: &Cache, progress: &Progress) -> Result<Self> {
        let decoder = Decoder::load(folder, cache, progress).context(folder.display())?;
        if !decoder.is_reverse() {
            let folder = folder.display();
            return Err(Error::invalid(format_args!("{folder} is not a reverse model: train one with --reverse")));
        }
        Ok(Self(decoder))
    }

    /// Whether it was trained on a language.
    pub fn knows(&self, language: &str) -> bool {
        self.0.knows(language)
    }

    /// A transcript for each of `targets`, which are text with `<eol>` and `<eob>`. `None` where the model fails.
    pub fn translate(
        &mut self,
        targets: &[&str],
        genre: &Genre,
        strategy: Strategy,
        progress: &Progress,
    ) -> Result<Vec<Option<String>>> {
        let request = |target: &&str| {
            let lines = tagged::sentences(target).flatten().filter_map(|piece| match piece {
                TaggedPiece::Text(line) => Some(line),
                TaggedPiece::EndOfLine | TaggedPiece::EndOfCue => None,
            });
            let text = lines.collect::<Vec<_>>().join(" ");
            RewriteRequest { characters: (self.0.ratio() * text.chars().count() as f32).round() as usize, text }
        };
        let requests: Vec<_> = targets.iter().map(request).collect();
        let written = self.0.decode(&requests, genre, strategy, progress)?;
        Ok(written.into_iter().map(|written| Some(written?.text())).collect())
    }
}
