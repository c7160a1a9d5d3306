//! Moves all of a file's cues by an offset, or to another speed.

use std::str::FromStr;

use crate::error::{Error, Result};
use crate::timeline::{Duration, FrameRate, Subtitles, Time, Timecode};

const HOUR: Duration = Duration::from_millis(3_600_000);
/// A first cue this soon after a whole hour suggests that the times are those of a tape that starts on the hour.
const FIRST_CUE_WITHIN: Duration = Duration::from_millis(15 * 60_000);

/// A signed shift in time, written `-10:00:00:00`, `00:00:01.5` or `2.4`.
#[derive(Clone, Copy, Debug)]
pub enum Offset {
    Time(Duration),
    Timecode { timecode: Timecode, sign: i64 },
}

impl FromStr for Offset {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (sign, size) = text.strip_prefix('-').map_or((1, text.trim_start_matches('+')), |size| (-1, size));
        if let Ok(timecode) = size.parse() {
            return Ok(Self::Timecode { timecode, sign });
        }
        let seconds = size.trim_end_matches('s').replace(',', ".").parse().ok();
        let seconds = seconds.filter(|seconds: &f64| seconds.is_finite() && *seconds >= 0.0).map(Time::from_seconds);
        let time = seconds
            .or_else(|| super::markup::time(size))
            .ok_or_else(|| Error::invalid("write seconds, such as -2.5, or a timecode, such as -10:00:00:00"))?;
        Ok(Self::Time((time - Time::ZERO) * sign))
    }
}

impl Offset {
    /// Adds the offset to each cue. A cue that then ends before the programme starts is left out, with a warning.
    pub(super) fn apply(self, subtitles: &mut Subtitles) -> Result<()> {
        let offset = match self {
            Self::Time(offset) => offset,
            Self::Timecode { timecode, sign } => length(timecode, subtitles)? * sign,
        };
        let count = subtitles.cues.len();
        subtitles.cues.retain(|cue| cue.end + offset > Time::ZERO);
        for cue in &mut subtitles.cues {
            (cue.start, cue.end) = (Time::ZERO.max(cue.start + offset), cue.end + offset);
        }
        match count - subtitles.cues.len() {
            0 => {}
            all if all == count => return Err(Error::invalid("the offset puts every cue before the programme")),
            early => tracing::warn!("the offset puts {early} of {count} cues before the programme: they are left out"),
        }
        Ok(())
    }
}

/// The duration that a timecode stands for. For a file timed by timecode it is a count of frames, and for any other it
/// is clock time. The two differ at rates such as 29.97.
fn length(timecode: Timecode, subtitles: &Subtitles) -> Result<Duration> {
    let rate = subtitles.frame_rate.unwrap_or_default();
    if u32::from(timecode.frames) >= rate.nominal() {
        return Err(Error::invalid(format_args!("{timecode} is not a timecode at {} frames a second", rate.nominal())));
    }
    if let Some(Timecode { drop_frame, .. }) = subtitles.start_timecode {
        return Ok(rate.duration_of(Timecode { drop_frame, ..timecode }.frame_number(rate)));
    }
    let seconds = (i64::from(timecode.hours) * 60 + i64::from(timecode.minutes)) * 60 + i64::from(timecode.seconds);
    Ok(Duration::from_millis(1000 * seconds) + rate.duration_of(timecode.frames.into()))
}

/// Handles a file that states no start of programme, but whose times seem to include one, such as ten hours. If that
/// matches the given `start`, it is subtracted. Otherwise the user gets a warning.
pub(super) fn count_from_start(subtitles: &mut Subtitles, start: Option<Timecode>) -> Result<()> {
    let Some(first) = subtitles.cues.first().map(|cue| cue.start) else { return Ok(()) };
    let is_just_after =
        |origin: Duration| origin >= HOUR && (Time::ZERO..Time::ZERO + FIRST_CUE_WITHIN).contains(&(first - origin));
    if let Some(timecode) = start
        && is_just_after(length(Timecode { frames: 0, ..timecode }, subtitles)?)
    {
        tracing::warn!("the first cue is at {first}, so the times are taken to include the start timecode {timecode}");
        return Offset::Timecode { timecode, sign: -1 }.apply(subtitles);
    }
    let hours = first.micros() / HOUR.micros();
    if is_just_after(HOUR * hours) {
        tracing::warn!(
            "the first cue is at {first}, and the file gives no start of programme. If that is {hours:02}:00:00:00, \
             give it with --start-timecode, or take it off with `cartouche convert --offset=-{hours:02}:00:00:00`"
        );
    }
    Ok(())
}

/// A change of speed, written `25:24`: the same frames, made at one rate and played at another.
#[derive(Clone, Copy, Debug)]
pub struct Retime {
    pub from: FrameRate,
    pub to: FrameRate,
}

impl FromStr for Retime {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (from, to) = text.split_once(':').ok_or_else(|| Error::invalid("write two frame rates, such as 25:24"))?;
        Ok(Self { from: from.parse()?, to: to.parse()? })
    }
}

impl Retime {
    pub fn apply(self, subtitles: &mut Subtitles) {
        let (from, to) = (self.from.fraction(), self.to.fraction());
        let speed = (f64::from(from.0) * f64::from(to.1)) / (f64::from(from.1) * f64::from(to.0));
        for time in subtitles.cues.iter_mut().flat_map(|cue| [&mut cue.start, &mut cue.end]) {
            *time = Time::from_seconds(time.seconds() * speed);
        }
        subtitles.frame_rate = Some(self.to);
    }
}
