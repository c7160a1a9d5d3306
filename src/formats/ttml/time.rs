//! Time expressions (TTML1, 10.3.1) and the parameters that give them their meaning (6.2).

use super::xml::{Element, START_OF_PROGRAMME};
use crate::error::{Error, Result};
use crate::formats::{MAX_TIME, ReadOptions};
use crate::timeline::{Duration, FrameRate, Time, Timecode};

pub struct TimeBase {
    rate: FrameRate,
    /// Whether the document declares a frame rate, or has times that count frames.
    has_frames: bool,
    sub_frames: f64,
    ticks_a_second: f64,
    /// Whether times are SMPTE timecodes, and not durations from the start.
    is_smpte: bool,
    drop_frame: bool,
    /// The timecode of the first picture, where times are timecodes.
    pub start: Option<Timecode>,
}

impl TimeBase {
    pub fn new(root: &Element, options: &ReadOptions) -> Result<Self> {
        let whole = |name: &str, text: &str| {
            let number = text.parse::<u32>().ok().filter(|&number| number > 0);
            number.ok_or_else(|| Error::invalid(format_args!("ttp:{name}: {text:?} is not a whole number above 0")))
        };
        let parameter = |name| root.attribute(name).map(|text| whole(name, text)).transpose();
        let declared = match (root.attribute("frameRate"), root.attribute("frameRateMultiplier")) {
            (None, None) => None,
            (Some(rate), None) => Some(rate.parse()?),
            (_, Some(multiplier)) => {
                let (above, below) = multiplier.split_once([' ', ':']).unwrap_or((multiplier, ""));
                let part = |text: &str| whole("frameRateMultiplier", text.trim());
                Some(FrameRate::new(parameter("frameRate")?.unwrap_or(30).saturating_mul(part(above)?), part(below)?)?)
            }
        };
        let highest_frame = highest_frame(root);
        // TTML's default is 30, but France TV counts 25 without saying so.
        let is_french = root.attribute("lang").is_some_and(|language| language.to_ascii_lowercase().starts_with("fr"));
        let rate = match declared.or(options.frame_rate) {
            Some(rate) => rate,
            None => FrameRate::new(if is_french && highest_frame < Some(25) { 25 } else { 30 }, 1)?,
        };
        let unsupported = |what: &str| Err(Error::unsupported(format_args!("{what} is not supported")));
        let (is_smpte, drop_frame) = match (root.attribute("timeBase"), root.attribute("dropMode")) {
            (Some("clock"), _) => return unsupported("the time of day (ttp:timeBase=\"clock\")"),
            (Some("smpte"), Some("dropPAL")) => return unsupported("ttp:dropMode=\"dropPAL\""),
            (Some("smpte"), mode) => (true, mode == Some("dropNTSC")),
            _ => (false, false),
        };
        let start = root.metadata(START_OF_PROGRAMME).filter(|_| is_smpte).map(|text| text.parse()).transpose()?;
        let sub_frames = f64::from(parameter("subFrameRate")?.unwrap_or(1));
        let default_ticks = declared.map_or(1.0, |rate| frames_a_second(rate) * sub_frames);
        Ok(Self {
            rate,
            has_frames: declared.is_some() || highest_frame.is_some(),
            sub_frames,
            ticks_a_second: parameter("tickRate")?.map_or(default_ticks, f64::from),
            is_smpte,
            drop_frame,
            start: is_smpte.then(|| Timecode { drop_frame, ..options.start_timecode.or(start).unwrap_or_default() }),
        })
    }

    pub fn known_rate(&self) -> Option<FrameRate> {
        self.has_frames.then_some(self.rate)
    }

    /// What to subtract from the document's times so that the programme starts at zero.
    pub fn origin(&self) -> Duration {
        self.rate.duration_of(self.start.map_or(0, |start| start.frame_number(self.rate)))
    }

    /// Adds a day to a time if the programme has run past midnight. `has_begun` says that an earlier cue was in the
    /// programme: until then, a low timecode is more likely to be a title card's.
    pub fn past_midnight(&self, time: Duration, has_begun: bool) -> Duration {
        let day = Timecode { hours: 24, drop_frame: self.drop_frame, ..Timecode::default() };
        let day = self.rate.duration_of(day.frame_number(self.rate));
        let may_wrap = self.start.is_some_and(|start| has_begun || start.hours == 23);
        if may_wrap && time + day / 2 <= self.origin() { time + day } else { time }
    }

    pub fn parse(&self, text: &str) -> Result<Duration> {
        let seconds = if text.contains(':') { self.clock_time(text) } else { self.offset_time(text) };
        seconds.map(Duration::from_seconds).filter(|&length| Time::ZERO + length < MAX_TIME).ok_or_else(|| {
            let (text, rate) = (text.chars().take(40).collect::<String>(), self.rate.nominal());
            Error::invalid(format_args!(
                "{text:?} is not a time: write 00:00:01.500, 1.5s, or 00:00:01:12 with frames below {rate}"
            ))
        })
    }

    fn clock_time(&self, text: &str) -> Option<f64> {
        let mut fields = text.splitn(4, [':', ';']);
        let mut field = || decimal(fields.next()?);
        let (hours, minutes, seconds) = (field()?, field()?, field()?);
        let frames = fields.next().unwrap_or("0");
        let (frames, sub_frames) = frames.split_once('.').unwrap_or((frames, "0"));
        let (frames, nominal) = (decimal(frames)?, f64::from(self.rate.nominal()));
        if minutes >= 60.0 || seconds >= 61.0 || frames > nominal {
            return None;
        }
        let (frames, minutes) = (frames + decimal(sub_frames)? / self.sub_frames, hours * 60.0 + minutes);
        if !self.is_smpte {
            return Some(minutes * 60.0 + seconds + frames / frames_a_second(self.rate));
        }
        let (hours, minutes) = (u8::try_from(minutes as u64 / 60).ok()?, (minutes % 60.0) as u8);
        let minute = Timecode { hours, minutes, drop_frame: self.drop_frame, ..Timecode::default() };
        Some((minute.frame_number(self.rate) as f64 + seconds * nominal + frames) / frames_a_second(self.rate))
    }

    fn offset_time(&self, text: &str) -> Option<f64> {
        let (count, metric) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit = match metric {
            "h" => 3600.0,
            "m" => 60.0,
            "s" | "" => 1.0,
            "ms" => 0.001,
            "f" => 1.0 / frames_a_second(self.rate),
            "t" => 1.0 / self.ticks_a_second,
            _ => return None,
        };
        Some(decimal(count)? * unit)
    }
}

/// The highest frame number in the times of an element and of those below it.
fn highest_frame(element: &Element) -> Option<u32> {
    let frame = |time: &str| {
        let (clock, frames) = time.rsplit_once([':', ';']).filter(|(clock, _)| clock.len() > "hh:mm".len())?;
        frames.split('.').next()?.parse().ok().filter(|_| clock.matches(':').count() == 2)
    };
    let own = ["begin", "end", "dur"].into_iter().filter_map(|name| frame(element.attribute(name)?));
    own.chain(element.elements().filter_map(highest_frame)).max()
}

fn frames_a_second(rate: FrameRate) -> f64 {
    let (numerator, denominator) = rate.fraction();
    f64::from(numerator) / f64::from(denominator)
}

/// Parses digits, with a dot or a comma before the fraction.
fn decimal(text: &str) -> Option<f64> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte));
    text.parse().or_else(|_| text.replace(',', ".").parse()).ok().filter(|_| is_plain)
}
