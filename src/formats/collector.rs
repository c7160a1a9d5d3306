//! Collects the cues that a format's reader parses, and makes `Subtitles` of them. The readers share it, so that the
//! limits on cues and lines, and the sorting and numbering of cues, are the same in every format.

use super::{MAX_CUES, MAX_LINES, language};
use crate::error::{Error, Result};
use crate::timeline::{Align, Cue, Subtitles, Time};

/// The cues that a reader has found so far.
#[derive(Default)]
pub struct CueCollector {
    pub cues: Vec<Cue>,
    /// How far down the screen each line of the last cue is, in any unit.
    rows: Vec<f64>,
}

impl CueCollector {
    /// Keeps a cue, unless it shows nothing.
    pub fn push(&mut self, cue: Cue) -> Result<()> {
        if !cue.lines.is_empty() {
            check_limits(&cue, self.cues.len() + 1)?;
            self.cues.push(cue);
            self.rows.clear();
        }
        Ok(())
    }

    /// Some files give each line of a cue as a cue of its own, with the same times. Those become one cue again,
    /// with its lines in the order of their `row`. A cue that is given twice is kept once.
    pub fn push_on_row(&mut self, cue: Cue, row: f64) -> Result<()> {
        let count = self.cues.len();
        let is_part = |last: &&mut Cue| (last.start, last.end, last.position) == (cue.start, cue.end, cue.position);
        let Some(last) = self.cues.last_mut().filter(is_part).filter(|last| last.lines.len() == self.rows.len()) else {
            let lines = cue.lines.len();
            self.push(cue)?;
            self.rows.extend(std::iter::repeat_n(row, lines));
            return Ok(());
        };
        last.row = last.row.min(cue.row);
        last.align = if last.align == cue.align { cue.align } else { Align::Centre };
        for line in cue.lines {
            if !last.lines.iter().zip(&self.rows).any(|shown| shown == (&line, &row)) {
                let at = self.rows.partition_point(|&above| above <= row);
                self.rows.insert(at, row);
                last.lines.insert(at, line);
                check_limits(last, count)?;
            }
        }
        Ok(())
    }

    /// Drops a cue that ends before the programme starts, in formats timed by timecode. One such cue is usual: it holds
    /// the title and is not aired. More than one is an error, since it means that the start timecode is wrong.
    pub fn drop_title_card(&mut self) -> Result<()> {
        let before = self.cues.len();
        self.cues.retain(|cue| cue.start >= Time::ZERO || cue.end > Time::ZERO);
        self.cues.iter_mut().for_each(|cue| cue.start = cue.start.max(Time::ZERO));
        match before - self.cues.len() {
            0 => {}
            1 if before > 1 => tracing::warn!("left out a cue that comes before the programme's start timecode"),
            early => {
                return Err(Error::invalid(format_args!(
                    "{early} of {before} cues come before the programme's start timecode: give the right start_timecode"
                )));
            }
        }
        Ok(())
    }

    /// The cues in order of time, numbered. `language` is the one that the file states.
    pub fn into_subtitles(mut self, language: Option<&str>) -> Subtitles {
        self.cues.sort_by_key(|cue| cue.start);
        for (cue, number) in self.cues.iter_mut().zip(1..) {
            cue.id = format!("c{number}");
        }
        let language = language.filter(|stated| !stated.is_empty()).unwrap_or_else(|| language::of(&self.cues));
        Subtitles::new(language, self.cues)
    }
}

/// Refuses a cue with too many lines, or a file with too many cues. `number` is the cue's place in the file, from 1.
pub fn check_limits(cue: &Cue, number: usize) -> Result<()> {
    if cue.lines.len() > MAX_LINES {
        return Err(Error::over_limit(format_args!("the cue at {} is over the limit of {MAX_LINES} lines", cue.start)));
    }
    if number > MAX_CUES {
        return Err(Error::over_limit(format_args!("the file is over the limit of {MAX_CUES} cues")));
    }
    Ok(())
}
