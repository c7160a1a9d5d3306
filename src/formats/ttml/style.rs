//! Resolves the TTML styles that a cue can keep: colour, italics, visibility and vertical position (TTML1, 8.4).

use std::collections::HashMap;

use super::xml::Element;
use crate::error::{Error, Result};
use crate::formats::colour;
use crate::timeline::{Colour, Position};

const MAX_CHAIN: usize = 100;

/// The style properties that an element sets. Vertical measures are fractions of the picture's height.
#[derive(Clone, Copy, Default)]
pub struct Style {
    pub colour: Option<Colour>,
    pub italic: Option<bool>,
    pub displayed: Option<bool>,
    pub visible: Option<bool>,
    top: Option<f32>,
    height: Option<f32>,
    /// Where the text sits in its region, from 0 at the top to 1.
    align: Option<f32>,
}

impl Style {
    pub fn over(self, under: Self) -> Self {
        Self {
            colour: self.colour.or(under.colour),
            italic: self.italic.or(under.italic),
            displayed: self.displayed.or(under.displayed),
            visible: self.visible.or(under.visible),
            top: self.top.or(under.top),
            height: self.height.or(under.height),
            align: self.align.or(under.align),
        }
    }

    /// The half of the picture that a region's text is in. A region that gives no position counts as the bottom.
    pub fn position(self) -> Position {
        let top = self.top.unwrap_or(0.0);
        let anchor = top + self.align.unwrap_or(0.0) * self.height.unwrap_or(1.0 - top);
        if anchor < 0.5 && self.top.or(self.align).is_some() { Position::Top } else { Position::Bottom }
    }
}

pub struct Styles<'a> {
    defined: HashMap<&'a str, &'a Element<'a>>,
    resolved: HashMap<&'a str, Style>,
    pixel_rows: Option<f32>,
    cell_rows: f32,
}

impl<'a> Styles<'a> {
    pub fn new(root: &'a Element<'a>) -> Self {
        let styles =
            root.named("head").flat_map(|head| head.named("styling")).flat_map(|styling| styling.named("style"));
        let vertical = |name| root.attribute(name)?.split_whitespace().nth(1)?.trim_end_matches("px").parse().ok();
        Self {
            defined: styles.filter_map(|style| Some((style.attribute("id")?, style))).collect(),
            resolved: HashMap::new(),
            pixel_rows: vertical("extent"),
            cell_rows: vertical("cellResolution").unwrap_or(15.0),
        }
    }

    /// An element's style. Its own attributes override its nested `style` elements, which override the styles that it
    /// refers to.
    pub fn specified(&mut self, element: &'a Element<'a>) -> Result<Style> {
        self.follow(element, 0)
    }

    fn follow(&mut self, element: &'a Element<'a>, depth: usize) -> Result<Style> {
        if depth > MAX_CHAIN {
            return Err(Error::over_limit(format_args!("styles name each other in a loop, or over {MAX_CHAIN} deep")));
        }
        let mut style = Style::default();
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

    fn inline(&self, element: &Element) -> Style {
        let vertical = |name| self.share(element.attribute(name)?.split_whitespace().nth(1)?);
        let edge = element.attribute("position").map(|edges| if edges.contains("top") { 0.0 } else { 1.0 });
        Style {
            colour: element.attribute("color").and_then(colour::parse),
            italic: element.attribute("fontStyle").map(|style| style != "normal"),
            displayed: element.attribute("display").map(|display| display != "none"),
            visible: element.attribute("visibility").map(|visibility| visibility != "hidden"),
            top: vertical("origin").or(edge),
            height: vertical("extent"),
            align: element.attribute("displayAlign").map(|align| match align {
                "center" => 0.5,
                "after" => 1.0,
                _ => 0.0,
            }),
        }
    }

    fn share(&self, length: &str) -> Option<f32> {
        let (number, unit) = length.split_at(length.find(|c: char| c.is_alphabetic() || c == '%')?);
        let whole = match unit {
            "%" | "rh" => 100.0,
            "c" => self.cell_rows,
            "px" => self.pixel_rows?,
            _ => return None,
        };
        Some(number.parse::<f32>().ok()? / whole)
    }
}
