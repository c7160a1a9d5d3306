//! Decides whether a cue hides text in the picture, such as a strap (a lower third: a name or a headline, usually on a
//! coloured band). Captioning moves cues by this test and the checker reports by it, so the two agree.

use crate::timeline::{Area, Cue, Duration, Place, Sighting, Sightings};

/// The times of text in the picture are known to a quarter of a second, so a shorter overlap with a cue is ignored.
const SHORTEST_MEETING: Duration = Duration::from_millis(250);
/// Text narrower than this share of the picture's width is a logo or a clock, unless it reaches the middle half of the
/// picture.
const WIDEST_LOGO: f32 = 0.12;
/// Against text that is wider than a logo, every cue is taken to span at least this area's width, since a strap's band
/// reaches further to the sides than the text that was detected.
const WIDEST_CUE: Area = Area { left: 0.12, top: 0.0, right: 0.88, bottom: 1.0 };
/// A cue may overlap the text's area by this share of the area's height, since the area includes a margin.
const BAND_MARGIN: f32 = 0.2;
/// The cap on that allowed overlap, as a share of the picture's height.
const WIDEST_MARGIN: f32 = 0.025;

/// The text in a programme's picture, less its logos.
pub struct PictureText {
    /// In order of start.
    text: Vec<Sighting>,
}

impl PictureText {
    pub fn new(sightings: Option<&Sightings>) -> Self {
        let is_logo = |area: Area| area.width() < WIDEST_LOGO && (area.right < 0.25 || area.left > 0.75);
        let all = sightings.iter().flat_map(|sightings| &sightings.text);
        let mut text: Vec<Sighting> = all.filter(|text| !is_logo(text.area)).copied().collect();
        text.sort_by_key(|text| text.start);
        Self { text }
    }

    /// The text that shows during each of `cues`, which are in order of start.
    pub fn during<'a>(&self, cues: impl IntoIterator<Item = &'a Cue>) -> Vec<Vec<Area>> {
        let (mut later, mut begun) = (self.text.iter().peekable(), Vec::new());
        let during = |cue: &Cue| {
            begun.extend(std::iter::from_fn(|| later.next_if(|text| text.start < cue.end)));
            begun.retain(|text: &&Sighting| text.end > cue.start);
            let met = begun.iter().filter(|text| text.end.min(cue.end) - text.start.max(cue.start) >= SHORTEST_MEETING);
            met.map(|text| text.area).collect()
        };
        cues.into_iter().map(during).collect()
    }
}

/// Whether `cue`, where it stands, hides any of `text`.
pub fn hides(cue: &Cue, text: &[Area]) -> bool {
    text.iter().any(|&text| depth(cue, cue.place(), text) > WIDEST_MARGIN.min(BAND_MARGIN * text.height()))
}

/// Whether `cue` would touch none of `text` at `place`.
pub fn clears(cue: &Cue, place: Place, text: &[Area]) -> bool {
    text.iter().all(|&text| depth(cue, place, text) <= 0.0)
}

/// The height over which the cue would cover the text.
fn depth(cue: &Cue, place: Place, text: Area) -> f32 {
    let own = place.area(cue.lines.len(), cue.width());
    let across = if text.width() < WIDEST_LOGO { own } else { own.with(WIDEST_CUE) };
    if across.shared(text).width() > 0.0 { own.shared(text).height() } else { 0.0 }
}
