//! Finds whether a programme is already in the training corpus, and gives a new one its name and its split (train or
//! test). Near-duplicates are found by comparing sketches (MinHash signatures) of the subtitles' words, so that two
//! copies of a programme get the same split by default.

use std::collections::BTreeMap;
use std::path::Path;

use crate::corpus::{Inputs, NearDuplicateIndex, Sketch, Split, Stored, Summary};

/// An index of the corpus's programmes and of the service's jobs that have training pairs.
#[derive(Default)]
pub struct ProgrammeIndex {
    programmes: BTreeMap<String, Stored>,
    /// The programme's name for each index that `near_duplicates` returns.
    names: Vec<String>,
    near_duplicates: NearDuplicateIndex,
    /// The word sketches of the service's jobs. The indices that it returns are those of `job_splits`.
    jobs: NearDuplicateIndex,
    job_splits: Vec<Split>,
}

impl ProgrammeIndex {
    pub fn new<'a>(programmes: Vec<Stored>, jobs: impl Iterator<Item = &'a Summary>) -> Self {
        let mut places = Self::default();
        programmes.into_iter().for_each(|programme| places.put(programme));
        for job in jobs {
            places.jobs.add(&job.sketch, places.job_splits.len());
            places.job_splits.push(job.about.split);
        }
        places
    }

    /// Adds a programme, replacing any of the same name.
    pub fn put(&mut self, programme: Stored) {
        let name = programme.summary.about.programme.clone();
        self.near_duplicates.add(&programme.summary.sketch, self.names.len());
        self.names.push(name.clone());
        self.programmes.insert(name, programme);
    }

    /// The programmes whose words are near-duplicates of those that `sketch` was made from.
    fn alike(&self, sketch: &Sketch) -> impl Iterator<Item = &Stored> {
        self.near_duplicates.alike(sketch).into_iter().map(|number| &self.programmes[&self.names[number]])
    }

    /// The programmes whose media or Transcript has the same fingerprint as in `inputs`.
    fn with_sound(&self, inputs: &Inputs) -> impl Iterator<Item = &Stored> {
        self.programmes.values().filter(|other| inputs.sound.is_some() && other.inputs.sound == inputs.sound)
    }

    /// The programme that these inputs are a copy of, or a later state of. A path alone does not tell: each week's
    /// programme may arrive under the same name.
    pub fn same(&self, inputs: &Inputs, sketch: &Sketch) -> Option<&Stored> {
        let is_in_place = |other: &&Stored| other.inputs.path == inputs.path;
        // This happens when subtitles are converted or corrected: the old file is removed, or one in a preferred format
        // now stands beside it.
        let is_replaced = |other: &&Stored| {
            let [old, new] = [&other.inputs.path, &inputs.path].map(|path| Path::new(path).with_extension(""));
            old == new || (old.file_name() == new.file_name() && has_moved(other))
        };
        self.alike(sketch)
            .find(is_in_place)
            .or_else(|| self.alike(sketch).find(|other| other.inputs.dialogue == inputs.dialogue))
            .or_else(|| self.alike(sketch).chain(self.with_sound(inputs)).find(is_replaced))
    }

    /// The split for a new programme. One that shares most of its words, or its sound, with a known programme joins
    /// that one's split, so that test material never leaks into training. Otherwise programmes are counted by genre,
    /// and those with audio apart from those without, since only those with audio can test condensing.
    pub fn split(&self, genre: &str, inputs: &Inputs, sketch: &Sketch) -> Split {
        if let Some(other) = self.alike(sketch).chain(self.with_sound(inputs)).next() {
            return other.summary.about.split;
        }
        if let Some(&job) = self.jobs.alike(sketch).first() {
            return self.job_splits[job];
        }
        let is_peer = |other: &Stored| {
            other.summary.about.genre == genre && other.inputs.sound.is_some() == inputs.sound.is_some()
        };
        Split::next(self.programmes.values().map(|other| (other.summary.about.split, is_peer(other))))
    }

    /// `name`, with a number after it if it is taken.
    pub fn free_name(&self, name: &str) -> String {
        let numbered = (2..).map(|number| format!("{name} ({number})"));
        let mut names = [name.to_owned()].into_iter().chain(numbered);
        names.find(|name| !self.programmes.contains_key(name)).expect("the numbers never end")
    }
}

/// Whether the programme's subtitle file is no longer at the path that it was added from.
pub fn has_moved(programme: &Stored) -> bool {
    !Path::new(&programme.inputs.path).exists()
}
