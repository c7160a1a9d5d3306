//! Converts a cue's place in the picture to and from WebVTT's `line`, `position` and `align` settings.

use std::collections::HashMap;

use super::setting;
use crate::timeline::{Align, Cue, Place, Position};

/// A browser fits about sixteen lines on the picture.
const LINES: f32 = 16.0;

/// Where a cue or a region is anchored: the point (`text_x`, `text_y`) of its text lies on the point (`x`, `y`) of the
/// picture. Each is a fraction of the text's or the picture's width or height, from the top left.
#[derive(Clone, Copy)]
pub struct RegionAnchor {
    x: f32,
    pub y: f32,
    text_x: f32,
    text_y: f32,
}

impl RegionAnchor {
    /// The default anchor, which is the bottom centre.
    const USUAL: Self = Self { x: 0.5, y: 1.0, text_x: 0.5, text_y: 1.0 };

    /// Where the last line of a region's text stands. Lines fill a region from its bottom.
    pub fn of_region(settings: &str) -> Option<Self> {
        let point = |name| setting(settings, name)?.split_once(',').and_then(|(x, y)| share(x).zip(share(y)));
        let ((x, y), (own_x, own_y)) = (point("viewportanchor")?, point("regionanchor").unwrap_or((0.0, 1.0)));
        let width = setting(settings, "width").and_then(share).unwrap_or(1.0);
        let lines: f32 = setting(settings, "lines").and_then(|lines| lines.parse().ok()).unwrap_or(3.0);
        Some(Self { x: x + (0.5 - own_x) * width, y: y + (1.0 - own_y) * lines / LINES, ..Self::USUAL })
    }

    pub fn of_cue(settings: &str, regions: &HashMap<String, Self>) -> Self {
        let region = setting(settings, "region").and_then(|id| regions.get(id)).copied().unwrap_or(Self::USUAL);
        let parts = |name| setting(settings, name).map(|value| value.split_once(',').unwrap_or((value, "")));
        let line = parts("line").and_then(|(line, side)| match share(line) {
            Some(y) => Some((y, side_named(side).unwrap_or(0.0))),
            // A negative line number counts from the bottom.
            None => line.parse::<f32>().ok().map(|n| (n / LINES + f32::from(n < 0.0), 0.0)),
        });
        let (y, text_y) = line.unwrap_or((region.y, region.text_y));
        let text_x = setting(settings, "align").and_then(side_named).unwrap_or(0.5);
        let size = setting(settings, "size").and_then(share);
        // `position` places the cue's box, by the side that it names or else by the side that the text is aligned to.
        let x = parts("position").and_then(|(x, side)| {
            Some(share(x)? + (text_x - side_named(side).unwrap_or(text_x)) * size.unwrap_or(1.0))
        });
        Self { x: x.unwrap_or(region.x + text_x - 0.5), y, text_x, text_y }
    }

    pub fn placed(self, mut cue: Cue) -> Cue {
        let align = Align::nearest(self.x, self.text_x, cue.width());
        cue.set_place(Place::nearest(self.y, self.text_y, cue.lines.len(), align));
        cue
    }
}

fn share(percentage: &str) -> Option<f32> {
    percentage.strip_suffix('%')?.parse::<f32>().ok().map(|percent| percent / 100.0)
}

fn side_named(name: &str) -> Option<f32> {
    match name {
        "start" | "left" | "line-left" => Some(0.0),
        "center" | "middle" => Some(0.5),
        "end" | "right" | "line-right" => Some(1.0),
        _ => None,
    }
}

/// The settings to write after a cue's times. `line` gives the top of the text, since not every browser supports the
/// `,end` alignment that would give its bottom.
pub fn settings(cue: &Cue) -> String {
    let line = match (cue.position, cue.row) {
        (Position::Bottom, 0) => String::new(),
        (Position::Top, 0) => " line:1".into(),
        _ => format!(" line:{}%", (100.0 * cue.area().top).round()),
    };
    line + match cue.align {
        Align::Left => " position:10% align:left",
        Align::Centre => "",
        Align::Right => " position:90% align:right",
    }
}
