//! A linear layer in int8, with the normalisation before it and the activation and residual after it.
//!
//! [`pack`] quantises the weights once, and lays them out in the order in which [`apply`] reads them. Each group of a
//! packed layer is its gain (a factor for each input), then a panel for each 64 outputs. A panel is a row of column
//! sums, a row of scales, a row of biases, and the weights. A tile is up to six input rows, multiplied at once.

use std::ops::Range;

use bytemuck::{cast_mut, cast_ref, cast_slice, cast_slice_mut};
use rayon::prelude::*;

use crate::activation::Activation;
use crate::quantise::{self, BLOCK, NARROW_BLOCK};
use crate::simd::{Floats, LANES, Simd};
use crate::tile::{self, COLUMNS, FloatRow, IntRow, Prefetcher, SharedOutput, TILE_ROWS, VECTORS};

/// The rows of a panel that come before its weights: the column sums, the scales and the biases.
const HEADER_ROWS: usize = 3;
/// A task takes at most this much input, which then stays in the L2 cache while the weights stream through.
const TASK_INPUT_BYTES: usize = 320 << 10;
/// A task takes about this much of the weights: enough work to be worth handing to another thread.
const TASK_WEIGHT_BYTES: usize = 320 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Linear {
    /// The number of groups, as in a grouped convolution. Each reads `inputs` values of a row, and writes `outputs`.
    pub groups: usize,
    pub inputs: usize,
    pub outputs: usize,
    /// Give each input row a mean of 0 and a variance of 1 first.
    pub normalise: bool,
    pub activation: Activation,
}

impl Linear {
    fn block(self) -> usize {
        if self.inputs <= NARROW_BLOCK { NARROW_BLOCK } else { BLOCK }
    }

    fn padded_inputs(self) -> usize {
        self.inputs.next_multiple_of(self.block())
    }

    /// The number of 32-bit words in a quantised input row, which is also the number of rows in a panel's body.
    fn depth(self) -> usize {
        self.padded_inputs() / 4
    }

    fn group_len(self) -> usize {
        self.padded_inputs() + self.outputs.div_ceil(COLUMNS) * (HEADER_ROWS + self.depth()) * COLUMNS
    }
}

/// Scratch space for quantising one row.
struct RowBuffer {
    floats: Vec<Floats>,
    bytes: Vec<[u8; LANES]>,
}

impl RowBuffer {
    fn new(layer: Linear) -> Self {
        let vectors = layer.padded_inputs() / LANES;
        Self { floats: vec![[0.0; LANES]; vectors], bytes: vec![[0; LANES]; vectors] }
    }

    /// Rotates and quantises a row into `bytes`, and returns its scale.
    #[inline(always)]
    fn quantise<S: Simd>(&mut self, simd: S, row: &[f32], normalise: bool, gain: &[Floats], zero: i32) -> f32 {
        let (values, padding) = self.floats.as_flattened_mut().split_at_mut(row.len());
        values.copy_from_slice(row);
        padding.fill(0.0);
        if normalise {
            quantise::normalise(simd, &mut self.floats, row.len());
        }
        quantise::rotate(simd, &mut self.floats, gain, row.as_ptr_range().end);
        quantise::to_bytes(simd, &self.floats, zero, &mut self.bytes)
    }
}

pub fn pack<S: Simd>(simd: S, layer: Linear, gain: &[f32], weights: &[f32], bias: &[f32]) -> Vec<i32> {
    assert_eq!(
        (gain.len(), weights.len(), bias.len()),
        (layer.inputs, layer.inputs * bias.len(), layer.groups * layer.outputs)
    );
    let mut packed = vec![0; layer.groups * layer.group_len()];
    let groups = weights.chunks(layer.inputs * layer.outputs).zip(bias.chunks(layer.outputs));
    for (packed, (weights, bias)) in packed.chunks_mut(layer.group_len()).zip(groups) {
        pack_group(simd, layer, gain, weights, bias, packed);
    }
    packed
}

fn pack_group<S: Simd>(simd: S, layer: Linear, gain: &[f32], weights: &[f32], bias: &[f32], packed: &mut [i32]) {
    let signs: Vec<f32> = (0..layer.padded_inputs()).map(quantise::sign).collect();
    let (packed_gain, panels) = packed.split_at_mut(layer.padded_inputs());
    for ((packed, gain), sign) in cast_slice_mut::<_, f32>(packed_gain).iter_mut().zip(gain).zip(&signs) {
        *packed = gain * sign;
    }
    let panels = cast_slice_mut::<_, IntRow>(panels).par_chunks_mut(HEADER_ROWS + layer.depth());
    panels.zip(weights.par_chunks(COLUMNS * layer.inputs)).zip(bias.par_chunks(COLUMNS)).for_each(
        |((panel, weights), bias)| {
            let ([sums, scales, biases], body) = panel.split_first_chunk_mut().expect("a panel has a header");
            cast_mut::<_, FloatRow>(biases).as_flattened_mut()[..bias.len()].copy_from_slice(bias);
            let mut buffer = RowBuffer::new(layer);
            simd.enable(
                #[inline(always)]
                || {
                    for (column, weights) in weights.chunks(layer.inputs).enumerate() {
                        let scale = buffer.quantise(simd, weights, false, signs.as_chunks().0, 128);
                        cast_mut::<_, FloatRow>(scales).as_flattened_mut()[column] = scale / layer.block() as f32;
                        sums.as_flattened_mut()[column] = tile::set_column(body, column, &buffer.bytes);
                    }
                },
            );
        },
    );
}

/// Up to six input rows, quantised.
struct InputTile {
    rows: Vec<[i32; TILE_ROWS]>,
    scales: [f32; TILE_ROWS],
    len: usize,
}

pub fn apply<S: Simd>(
    simd: S,
    layer: Linear,
    packed: &[i32],
    input: &[f32],
    residual: Option<&[f32]>,
    output: &mut [f32],
) {
    assert_eq!(packed.len(), layer.groups * layer.group_len());
    assert_eq!(input.len() * layer.outputs, output.len() * layer.inputs);
    assert!(residual.is_none_or(|residual| residual.len() == output.len()));
    let output = &SharedOutput::new(output);

    let rows_a_task = TILE_ROWS * (TASK_INPUT_BYTES / TILE_ROWS / layer.padded_inputs()).clamp(1, 25);
    let panels_a_task = TASK_WEIGHT_BYTES.div_ceil(COLUMNS * layer.padded_inputs());
    let panel_count = layer.outputs.div_ceil(COLUMNS);
    packed.par_chunks(layer.group_len()).enumerate().for_each(|(group, packed)| {
        let (gain, panels) = packed.split_at(layer.padded_inputs());
        let product = Product { layer, group, panels: cast_slice(panels), residual, output };
        input.par_chunks(rows_a_task * layer.groups * layer.inputs).enumerate().for_each(|(task, input)| {
            let tiles = simd.enable(
                #[inline(always)]
                || quantise_tiles(simd, layer, group, cast_slice(gain), input),
            );
            (0..panel_count).into_par_iter().step_by(panels_a_task).for_each(|first| {
                simd.enable(
                    #[inline(always)]
                    || product.compute(simd, &tiles, task * rows_a_task, first..panel_count.min(first + panels_a_task)),
                );
            });
        });
    });
}

#[inline(always)]
fn quantise_tiles<S: Simd>(simd: S, layer: Linear, group: usize, gain: &[Floats], input: &[f32]) -> Vec<InputTile> {
    let (mut buffer, mut tiles, width) = (RowBuffer::new(layer), Vec::new(), layer.groups * layer.inputs);
    for rows in input.chunks(TILE_ROWS * width) {
        let mut tile =
            InputTile { rows: vec![[0; TILE_ROWS]; layer.depth()], scales: [0.0; TILE_ROWS], len: rows.len() / width };
        for (r, row) in rows.chunks(width).enumerate() {
            let row = &row[group * layer.inputs..][..layer.inputs];
            tile.scales[r] = buffer.quantise(simd, row, layer.normalise, gain, S::ZERO_BYTE);
            tile::set_row(&mut tile.rows, r, &buffer.bytes);
        }
        tiles.push(tile);
    }
    tiles
}

struct Product<'a> {
    layer: Linear,
    group: usize,
    panels: &'a [IntRow],
    residual: Option<&'a [f32]>,
    output: &'a SharedOutput<'a>,
}

impl Product<'_> {
    /// Computes the outputs of `panels` for the rows of `tiles`, which no other task has.
    #[inline(always)]
    fn compute<S: Simd>(&self, simd: S, tiles: &[InputTile], first_row: usize, panels: Range<usize>) {
        let Linear { groups, outputs, activation, .. } = self.layer;
        let (panel_rows, stride) = (HEADER_ROWS + self.layer.depth(), groups * outputs);
        let mut prefetcher = Prefetcher::new(&self.panels[panels.start * panel_rows], panel_rows, tiles.len());
        for index in panels {
            let panel = &self.panels[index * panel_rows..][..panel_rows];
            let ([sums, scales, biases], body) = panel.split_first_chunk().expect("a panel has a header");
            let (scales, biases): (&FloatRow, &FloatRow) = (cast_ref(scales), cast_ref(biases));
            let start = sums.map(|sums| sums.map(|sum| -S::ZERO_BYTE * sum));
            let width = COLUMNS.min(outputs - index * COLUMNS);
            prefetcher.skip(simd, HEADER_ROWS);

            for (t, tile) in tiles.iter().enumerate() {
                let offset = (first_row + t * TILE_ROWS) * stride + self.group * outputs + index * COLUMNS;
                if let Some(residual) = self.residual {
                    for line in 0..TILE_ROWS * VECTORS {
                        simd.prefetch(
                            residual.as_ptr().wrapping_add(offset + line / VECTORS * stride + line % VECTORS * LANES),
                        );
                    }
                }
                let products = tile::product(simd, &start, tile.rows.iter().copied(), body, || prefetcher.step(simd));
                for (r, products) in products.iter().enumerate().take(tile.len) {
                    let offset = offset + r * stride;
                    let mut row: FloatRow = [[0.0; LANES]; VECTORS];
                    for v in 0..VECTORS {
                        let scale = simd.mul(simd.splat(tile.scales[r]), simd.load(&scales[v]));
                        let value = simd.mul_add(simd.to_float(products[v]), scale, simd.load(&biases[v]));
                        row[v] = simd.floats(activation.apply(simd, value));
                    }
                    // A full row has its own branch, because a copy of constant length is much faster.
                    if width == COLUMNS {
                        self.finish(offset, row.as_flattened_mut());
                    } else {
                        self.finish(offset, &mut row.as_flattened_mut()[..width]);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn finish(&self, offset: usize, values: &mut [f32]) {
        if let Some(residual) = self.residual {
            let residual = &residual[offset..][..values.len()];
            for (value, residual) in values.iter_mut().zip(residual) {
                *value += residual;
            }
        }
        // SAFETY: each task has its own rows, or its own panels of them.
        unsafe { self.output.write(offset, values) }
    }
}
