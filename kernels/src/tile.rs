//! The inner loop of every int8 product: a tile, which is 6 rows of unsigned bytes, times a panel, which is 64 columns
//! of signed bytes.

use crate::simd::{Floats, Ints, LANES, Simd};

/// With 6 rows, a tile's sums fill 24 of AVX-512's 32 registers.
pub const TILE_ROWS: usize = 6;
/// The number of SIMD vectors across a panel.
pub const VECTORS: usize = 4;
pub const COLUMNS: usize = VECTORS * LANES;
const CACHE_LINE: usize = 64;

/// One 32-bit word for each of a panel's columns. In the body of a panel, a word is four consecutive bytes of its column.
pub type IntRow = [Ints; VECTORS];
pub type FloatRow = [Floats; VECTORS];

/// Adds `rows × panel` to `start`. Each item of `rows` holds four bytes of each row.
/// `each_step` is called once for each item, so that a [`Prefetcher`] can work while the arithmetic units are busy.
#[inline(always)]
pub fn product<S: Simd>(
    simd: S,
    start: &IntRow,
    rows: impl Iterator<Item = [i32; TILE_ROWS]> + Clone,
    panel: &[IntRow],
    mut each_step: impl FnMut(),
) -> [[S::I; VECTORS]; TILE_ROWS] {
    if S::HOLDS_A_TILE {
        return part(simd, start, rows, panel, (0, 0), each_step);
    }
    // With fewer registers, the tile is done in parts of 2 rows by 2 vectors. The three calls are written out because
    // a first row that is not a constant makes the compiler copy each item of `rows` to the stack.
    let mut sums = [[simd.splat_int(0); VECTORS]; TILE_ROWS];
    for v in (0..VECTORS).step_by(2) {
        let parts: [[[S::I; 2]; 2]; TILE_ROWS / 2] = [
            part(
                simd,
                start,
                rows.clone(),
                panel,
                (0, v),
                #[inline(always)]
                || {
                    if v == 0 {
                        each_step()
                    }
                },
            ),
            part(simd, start, rows.clone(), panel, (2, v), || {}),
            part(simd, start, rows.clone(), panel, (4, v), || {}),
        ];
        for (sums, part) in sums.iter_mut().zip(parts.as_flattened()) {
            sums[v..v + 2].copy_from_slice(part);
        }
    }
    sums
}

/// Computes `HEIGHT` rows by `WIDTH` vectors of the product, from `corner` on: as much as the registers can hold.
#[inline(always)]
fn part<S: Simd, const HEIGHT: usize, const WIDTH: usize>(
    simd: S,
    start: &IntRow,
    rows: impl Iterator<Item = [i32; TILE_ROWS]> + Clone,
    panel: &[IntRow],
    corner: (usize, usize),
    mut each_step: impl FnMut(),
) -> [[S::I; WIDTH]; HEIGHT] {
    assert!(corner.0 + HEIGHT <= TILE_ROWS && corner.1 + WIDTH <= VECTORS);
    let mut sums = [[simd.splat_int(0); WIDTH]; HEIGHT];
    for sums in &mut sums {
        for (sum, start) in sums.iter_mut().zip(&start[corner.1..]) {
            *sum = simd.load_int(start);
        }
    }
    for (rows, columns) in rows.zip(panel) {
        each_step();
        for (sums, &row) in sums.iter_mut().zip(&rows[corner.0..]) {
            let row = simd.splat_int(row);
            for (sum, columns) in sums.iter_mut().zip(&columns[corner.1..]) {
                *sum = simd.dot(*sum, row, simd.load_int(columns));
            }
        }
    }
    sums
}

/// Prefetches the next panel while the tiles read this one. The hardware prefetcher stops at the end of each page.
pub struct Prefetcher {
    upcoming: *const u8,
    stride: usize,
}

impl Prefetcher {
    /// The panels start at `first`, and have `rows` rows each. Each of `tiles` tiles prefetches its share of the next.
    #[inline(always)]
    pub fn new<T>(first: *const T, rows: usize, tiles: usize) -> Self {
        const LEAST_AHEAD_ROWS: usize = 16;
        let ahead = (rows - rows / tiles + LEAST_AHEAD_ROWS) * size_of::<IntRow>();
        Self { upcoming: first.cast::<u8>().wrapping_add(ahead), stride: size_of::<IntRow>().div_ceil(tiles) }
    }

    /// Call this for each row that a tile reads.
    #[inline(always)]
    pub fn step<S: Simd>(&mut self, simd: S) {
        simd.prefetch(self.upcoming);
        if self.stride > CACHE_LINE {
            simd.prefetch(self.upcoming.wrapping_add(CACHE_LINE));
            if self.stride > 2 * CACHE_LINE {
                simd.prefetch(self.upcoming.wrapping_add(2 * CACHE_LINE));
                simd.prefetch(self.upcoming.wrapping_add(3 * CACHE_LINE));
            }
        }
        self.upcoming = self.upcoming.wrapping_add(self.stride);
    }

    /// Prefetches `rows` rows at once. Call this for a panel's header, for which no tile calls `step`.
    #[inline(always)]
    pub fn skip<S: Simd>(&mut self, simd: S, rows: usize) {
        for _ in 0..rows * VECTORS {
            simd.prefetch(self.upcoming);
            self.upcoming = self.upcoming.wrapping_add(CACHE_LINE);
        }
    }
}

/// Puts a row's bytes in its place among the interleaved `rows` that [`product`] takes.
#[inline(always)]
pub fn set_row(rows: &mut [[i32; TILE_ROWS]], row: usize, bytes: &[[u8; LANES]]) {
    for (step, word) in rows.iter_mut().zip(bytes.as_flattened().as_chunks().0) {
        step[row] = i32::from_ne_bytes(*word);
    }
}

/// Puts a column in a panel, from bytes whose zero is 128, and gives the sum of its values.
#[inline(always)]
pub fn set_column(panel: &mut [IntRow], column: usize, bytes: &[[u8; LANES]]) -> i32 {
    let bytes = bytes.as_flattened();
    for (step, word) in panel.iter_mut().zip(bytes.as_chunks().0) {
        step.as_flattened_mut()[column] = (u32::from_ne_bytes(*word) ^ 0x8080_8080) as i32;
    }
    bytes.iter().map(|&byte| i32::from(byte)).sum::<i32>() - 128 * bytes.len() as i32
}

/// A matrix that several threads write, each to its own rows and columns.
pub struct SharedOutput<'a> {
    start: *mut f32,
    len: usize,
    borrow: std::marker::PhantomData<&'a mut [f32]>,
}

// SAFETY: the only access is `write`, whose callers never write to the same place.
unsafe impl Sync for SharedOutput<'_> {}

impl<'a> SharedOutput<'a> {
    pub fn new(output: &'a mut [f32]) -> Self {
        Self { start: output.as_mut_ptr(), len: output.len(), borrow: std::marker::PhantomData }
    }

    /// # Safety
    /// No other thread may write to the same places.
    #[inline(always)]
    pub unsafe fn write(&self, offset: usize, values: &[f32]) {
        assert!(offset + values.len() <= self.len);
        // SAFETY: the range is inside the borrowed slice, and the caller has it to itself.
        unsafe { self.start.add(offset).copy_from_nonoverlapping(values.as_ptr(), values.len()) }
    }
}
