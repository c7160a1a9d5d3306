//! Where a programme stands among those of the corpus: whether it is there already, and its name and split if not.

use std::collections::BTreeMap;
use std::path::Path;

use crate::corpus::{Inputs, Likeness, Sketch, Split, Stored, Summary};

#[derive(Default)]
pub struct Places {
    programmes: BTreeMap<String, Stored>,
    /// The name for each number in `likeness`.
    names: Vec<String>,
    likeness: Likeness,
    /// The service's programmes, each under its place in `job_splits`.
    jobs: Likeness,
    job_splits: Vec<Split>,
}

impl Places {
    pub fn new<'a>(programmes: Vec<Stored>, jobs: impl Iterator<Item = &'a Summary>) -> Self {
        let mut places = Self::default();
        programmes.into_iter().for_each(|programme| places.put(programme));
        for job in jobs {
            places.jobs.add(&job.sketch, places.job_splits.len());
            places.job_splits.push(job.about.split);
        }
        places
    }

    /// In place of the programme of the same name.
    pub fn put(&mut self, programme: Stored) {
        let name = programme.summary.about.programme.clone();
        self.likeness.add(&programme.summary.sketch, self.names.len());
        self.names.push(name.clone());
        self.programmes.insert(name, programme);
    }

    fn alike(&self, sketch: &Sketch) -> impl Iterator<Item = &Stored> {
        self.likeness.alike(sketch).into_iter().map(|number| &self.programmes[&self.names[number]])
    }

    fn with_sound(&self, inputs: &Inputs) -> impl Iterator<Item = &Stored> {
        self.programmes.values().filter(|other| inputs.sound.is_some() && other.inputs.sound == inputs.sound)
    }

    /// The programme that these inputs are a copy of, or a later state of. A path alone does not tell: each week's
    /// programme may arrive under the same name.
    pub fn same(&self, inputs: &Inputs, sketch: &Sketch) -> Option<&Stored> {
        let is_in_place = |other: &&Stored| other.inputs.path == inputs.path;
        // As when subtitles are converted or corrected, and the old file is removed or outranked.
        let is_replaced = |other: &&Stored| {
            let [old, new] = [&other.inputs.path, &inputs.path].map(|path| Path::new(path).with_extension(""));
            old == new || (old.file_name() == new.file_name() && has_moved(other))
        };
        self.alike(sketch)
            .find(is_in_place)
            .or_else(|| self.alike(sketch).find(|other| other.inputs.dialogue == inputs.dialogue))
            .or_else(|| self.alike(sketch).chain(self.with_sound(inputs)).find(is_replaced))
    }

    /// That of a programme with much the same words or the same sound. Otherwise its peers are those of its genre
    /// that have audio as it has, or none, since only those with audio can judge all that is learned.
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

pub fn has_moved(programme: &Stored) -> bool {
    !Path::new(&programme.inputs.path).exists()
}
