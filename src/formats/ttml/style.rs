//! Resolves the TTML styles that a cue can keep: colour, italics, visibility, position and alignment (TTML1, 8.4).

use std::collections::HashMap;

use super::xml::Element;
use crate::error::{Error, Result};
use crate::formats::colour;
use crate::timeline::{Align, Colour, Cue, Place};

/// The longest chain of styles that refer to one another. The limit also stops a loop.
const MAX_CHAIN: usize = 100;
/// A region counts as a band along the top or bottom edge if its middle is further than this from the picture's, as a
/// fraction of the picture's height.
const EDGE_BAND: f32 = 0.33;

/// The style properties that an element sets. Measures are fractions of the picture's width or height.
#[derive(Clone, Copy, Default)]
pub struct StyleProperties {
    pub colour: Option<Colour>,
    pub italic: Option<bool>,
    pub displayed: Option<bool>,
    pub visible: Option<bool>,
    left: Option<f32>,
    top: Option<f32>,
    width: Option<f32>,
    height: Option<f32>,
    /// Where the text sits in its region, from 0 at the top to 1.
    align: Option<f32>,
    /// The same across, from 0 at the left.
    text_align: Option<f32>,
}

impl StyleProperties {
    /// These properties, with each unset one taken from `under`.
    pub fn over(self, under: Self) -> Self {
        Self {
            colour: self.colour.or(under.colour),
            italic: self.italic.or(under.italic),
            displayed: self.displayed.or(under.displayed),
            visible: self.visible.or(under.visible),
            left: self.left.or(under.left),
            top: self.top.or(under.top),
            width: self.width.or(under.width),
            height: self.height.or(under.height),
            align: self.align.or(under.align),
            text_align: self.text_align.or(under.text_align),
        }
    }

    /// The place of a cue in this region, if its paragraph has the style `paragraph`.
    /// What neither of them says is left to the player: the bottom, and the centre.
    pub fn place(self, paragraph: Self, cue: &Cue) -> Place {
        let (left, side) = (self.left.unwrap_or(0.0), paragraph.text_align.unwrap_or(0.5));
        let width = self.width.filter(|_| self.left.is_some()).unwrap_or(1.0 - left);
        let align = Align::nearest(left + side * width, side, cue.width());
        let (top, side) = (self.top.unwrap_or(0.0), self.align.unwrap_or(0.0));
        let anchor = top + side * self.height.unwrap_or(1.0 - top);
        let place = Place::nearest(anchor, side, cue.lines.len(), align);
        match self.top.or(self.align) {
            None => Place { align, ..Place::default() },
            // Text that is centred in a band along an edge is in the usual place, however many lines it has.
            Some(_) if side == 0.5 && (anchor - 0.5).abs() > EDGE_BAND => Place { row: 0, ..place },
            Some(_) => place,
        }
    }
}

pub struct Styles<'a> {
    defined: HashMap<&'a str, &'a Element<'a>>,
    resolved: HashMap<&'a str, StyleProperties>,
    /// The size of the picture, across and down.
    pixels: [Option<f32>; 2],
    cells: [f32; 2],
}

impl<'a> Styles<'a> {
    pub fn new(root: &'a Element<'a>) -> Self {
        let styles =
            root.named("head").flat_map(|head| head.named("styling")).flat_map(|styling| styling.named("style"));
        let size = |name, axis| root.attribute(name)?.split_whitespace().nth(axis)?.trim_end_matches("px").parse().ok();
        Self {
            defined: styles.filter_map(|style| Some((style.attribute("id")?, style))).collect(),
            resolved: HashMap::new(),
            pixels: [size("extent", 0), size("extent", 1)],
            cells: [size("cellResolution", 0).unwrap_or(32.0), size("cellResolution", 1).unwrap_or(15.0)],
        }
    }

    /// An element's style. Its own attributes override its nested `style` elements, which override the styles that it
    /// refers to.
    pub fn specified(&mut self, element: &'a Element<'a>) -> Result<StyleProperties> {
        self.follow(element, 0)
    }

    fn follow(&mut self, element: &'a Element<'a>, depth: usize) -> Result<StyleProperties> {
        if depth > MAX_CHAIN {
            return Err(Error::over_limit(format_args!("styles name each other in a loop, or over {MAX_CHAIN} deep")));
        }
        let mut style = StyleProperties::default();
        for id in element.attribute("style").unwrap_or_default().split_whitespace() {
            let named = match (self.resolved.get(id), self.defined.get(id)) {
                (Some(&named), _) => named,
                (None, Some(&definition)) => {
                    let named = self.follow(definition, depth + 1)?;
                    *self.resolved.entry(id).or_insert(named)
                }
                (None, None) => continue,
            };
            style = named.over(style);
        }
        for nested in element.named("style") {
            style = self.follow(nested, depth + 1)?.over(style);
        }
        Ok(self.inline(element).over(style))
    }

    fn inline(&self, element: &Element) -> StyleProperties {
        let measure = |name, axis| self.share(element.attribute(name)?.split_whitespace().nth(axis)?, axis);
        let edge = element.attribute("position").map(|edges| if edges.contains("top") { 0.0 } else { 1.0 });
        StyleProperties {
            colour: element.attribute("color").and_then(colour::parse),
            italic: element.attribute("fontStyle").map(|style| style != "normal"),
            displayed: element.attribute("display").map(|display| display != "none"),
            visible: element.attribute("visibility").map(|visibility| visibility != "hidden"),
            left: measure("origin", 0),
            top: measure("origin", 1).or(edge),
            width: measure("extent", 0),
            height: measure("extent", 1),
            text_align: element.attribute("textAlign").map(|align| match align {
                "left" | "start" => 0.0,
                "right" | "end" => 1.0,
                _ => 0.5,
            }),
            align: element.attribute("displayAlign").map(|align| match align {
                "center" => 0.5,
                "after" => 1.0,
                _ => 0.0,
            }),
        }
    }

    fn share(&self, length: &str, axis: usize) -> Option<f32> {
        let (number, unit) = length.split_at(length.find(|c: char| c.is_alphabetic() || c == '%')?);
        let whole = match unit {
            "%" | "rw" | "rh" => 100.0,
            "c" => self.cells[axis],
            "px" => self.pixels[axis]?,
            _ => return None,
        };
        Some(number.parse::<f32>().ok()? / whole)
    }
}
