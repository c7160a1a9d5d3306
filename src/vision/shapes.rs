//! Connected-component labelling: thresholds a frame into light and dark at one brightness `level`, and finds the
//! connected shapes of each. `lines` looks for letters among them.

use crate::media::PictureSample;

/// A rectangle of pixels. `right` and `bottom` are just outside it.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub left: usize,
    pub top: usize,
    pub right: usize,
    pub bottom: usize,
}

impl Bounds {
    pub fn width(self) -> usize {
        self.right - self.left
    }

    pub fn height(self) -> usize {
        self.bottom - self.top
    }

    pub fn shared_columns(self, other: Self) -> usize {
        self.right.min(other.right).saturating_sub(self.left.max(other.left))
    }

    pub fn shared_rows(self, other: Self) -> usize {
        self.bottom.min(other.bottom).saturating_sub(self.top.max(other.top))
    }

    pub fn with(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub bounds: Bounds,
    pub is_light: bool,
    pub pixels: usize,
    /// How many horizontal runs of pixels it is made of.
    pub runs: usize,
}

/// Labels each row's runs, and joins those that touch a run of the row above, corners included.
pub fn find(sample: &PictureSample, level: u8) -> Vec<Shape> {
    // Each shape, with the index of the one that it was joined to, or else its own.
    let mut shapes: Vec<(Shape, usize)> = Vec::new();
    // Each run's bounds, and its shape.
    let (mut above, mut runs) = (Vec::<(Bounds, usize)>::new(), Vec::new());
    for top in 0..sample.height {
        let (row, mut left, mut first) = (sample.row(top), 0, 0);
        while left < row.len() {
            let is_light = row[left] > level;
            let length = run_length(&row[left..], level);
            let bounds = Bounds { left, top, right: left + length, bottom: top + 1 };
            let run = Shape { bounds, is_light, pixels: length, runs: 1 };
            first += above[first..].iter().take_while(|(other, _)| other.right < left).count();
            let mut own = None;
            for &(_, other) in above[first..].iter().take_while(|(other, _)| other.left <= bounds.right) {
                let other = root(&mut shapes, other);
                if shapes[other].0.is_light == is_light && own != Some(other) {
                    let joined = own.map_or(run, |own: usize| shapes[own].0);
                    own.inspect(|&own| shapes[own].1 = other);
                    let shape = &mut shapes[other].0;
                    shape.bounds = shape.bounds.with(joined.bounds);
                    (shape.pixels, shape.runs) = (shape.pixels + joined.pixels, shape.runs + joined.runs);
                    own = Some(other);
                }
            }
            let own = own.unwrap_or_else(|| {
                shapes.push((run, shapes.len()));
                shapes.len() - 1
            });
            runs.push((bounds, own));
            left = bounds.right;
        }
        std::mem::swap(&mut above, &mut runs);
        runs.clear();
    }
    shapes.into_iter().enumerate().filter(|(index, (_, root))| root == index).map(|(_, (shape, _))| shape).collect()
}

/// How many pixels lie on the same side of `level` as the first.
fn run_length(pixels: &[u8], level: u8) -> usize {
    let differs = |pixel: &u8| (*pixel > level) != (pixels[0] > level);
    // The compiler tests a whole block at once, if the test has no early exit.
    let blocks = pixels.as_chunks::<16>().0.iter();
    let skipped = 16 * blocks.take_while(|block| !block.iter().fold(false, |any, pixel| any | differs(pixel))).count();
    pixels[skipped..].iter().position(differs).map_or(pixels.len(), |rest| skipped + rest)
}

/// The index of the shape into which this one has been merged (union-find, with path halving).
fn root(shapes: &mut [(Shape, usize)], mut index: usize) -> usize {
    while shapes[index].1 != index {
        shapes[index].1 = shapes[shapes[index].1].1;
        index = shapes[index].1;
    }
    index
}
