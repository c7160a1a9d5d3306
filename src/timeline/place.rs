//! Where a cue stands in the picture.
//!
//! The safe area, from 10% to 90% of the picture's height, is divided into teletext's 24 rows. A line takes two.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The margin outside the safe area, on each side, as a share of the picture's width or height.
const MARGIN: f32 = 0.1;
const ROWS: usize = 24;
const ROW_HEIGHT: f32 = (1.0 - 2.0 * MARGIN) / ROWS as f32;
/// The mean width of a character, as a share of a 16:9 picture, at the size that our TTML sets.
const CHARACTER_WIDTH: f32 = 0.0155;
/// Text counts as centred if its middle is this close to the picture's.
const NEAR_CENTRE: f32 = 0.1;

/// The edge of the picture from which a cue's row is counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Position {
    Top,
    #[default]
    Bottom,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Align {
    Left,
    #[default]
    Centre,
    Right,
}

impl Align {
    /// The alignment nearest to that of text `characters` wide. `anchor` is a share of the picture's width, and `side`
    /// is the point of the text that stands there, from 0 for its left end to 1 for its right.
    pub fn nearest(anchor: f32, side: f32, characters: usize) -> Self {
        let middle = anchor + (0.5 - side) * characters as f32 * CHARACTER_WIDTH;
        match () {
            () if side == 0.0 && anchor <= 2.0 * MARGIN => Self::Left,
            () if side == 1.0 && anchor >= 1.0 - 2.0 * MARGIN => Self::Right,
            () if middle < 0.5 - NEAR_CENTRE => Self::Left,
            () if middle > 0.5 + NEAR_CENTRE => Self::Right,
            () => Self::Centre,
        }
    }
}

/// A cue's `position`, `row` and `align` together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub position: Position,
    pub row: u8,
    pub align: Align,
}

impl Place {
    /// The place nearest to that of a cue of `lines` lines. `anchor` is a share of the picture's height, and `side` is
    /// the point of the text that stands there, from 0 for its top to 1 for its bottom.
    pub fn nearest(anchor: f32, side: f32, lines: usize, align: Align) -> Self {
        let height = 2.0 * ROW_HEIGHT * lines as f32;
        let top = anchor - side * height;
        let (position, gap) =
            if top + height / 2.0 < 0.5 { (Position::Top, top) } else { (Position::Bottom, 1.0 - top - height) };
        Self { position, row: ((gap - MARGIN) / ROW_HEIGHT).round() as u8, align }
    }

    /// This place, with its row reduced if a cue of `lines` lines would otherwise run off the far side of the safe
    /// area.
    pub fn holding(self, lines: usize) -> Self {
        Self { row: self.row.min(ROWS.saturating_sub(2 * lines.max(1)) as u8), ..self }
    }

    /// The distance from the picture's edge to the text, as a share of its height.
    pub fn gap(self) -> f32 {
        MARGIN + ROW_HEIGHT * f32::from(self.row)
    }

    /// What a cue of `lines` lines covers here, if its longest has `characters`.
    pub fn area(self, lines: usize, characters: usize) -> Area {
        let (width, height) = (characters as f32 * CHARACTER_WIDTH, 2.0 * ROW_HEIGHT * lines as f32);
        let gap = self.holding(lines).gap();
        let top = if self.position == Position::Top { gap } else { 1.0 - gap - height };
        let left = match self.align {
            Align::Left => MARGIN,
            Align::Centre => 0.5 - width / 2.0,
            Align::Right => 1.0 - MARGIN - width,
        };
        Area { left, top, right: left + width, bottom: top + height }
    }
}

/// A rectangle, in shares of the picture's width and height from its top left corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Area {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Area {
    pub fn width(self) -> f32 {
        self.right - self.left
    }

    pub fn height(self) -> f32 {
        self.bottom - self.top
    }

    /// What the two have in common. Its width or height is negative by the gap between them, if there is one.
    pub fn shared(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.shared(other).width() > 0.0 && self.shared(other).height() > 0.0
    }

    /// The smallest area that holds both.
    pub fn with(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }
}
