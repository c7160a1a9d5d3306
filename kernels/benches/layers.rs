//! Times each kernel on one core at the sizes of `large-v3-turbo`: `cargo bench -p cartouche-kernels`.

use std::time::Instant;

use cartouche_kernels::{Activation, Kernels, Linear, Lookup, Memory};

const FRAMES: usize = 1500;
const WIDTH: usize = 1280;
const HEADS: usize = 20;
/// Enough copies of the weights that, as in a real model, they are not in the cache.
const COLD_BYTES: usize = 100 << 20;

fn noise(len: usize) -> Vec<f32> {
    (0..len as u32).map(|i| (i.wrapping_mul(0x9E37_79B9) >> 8) as f32 / (1 << 23) as f32 - 1.0).collect()
}

/// Copies of `packed`, end to end, and the index of the first. It starts on a cache line, as a model's weights do.
fn aligned_copies(packed: &[i32], count: usize) -> (Vec<i32>, usize) {
    const LINE_BYTES: usize = 64;
    let mut storage: Vec<i32> = Vec::with_capacity(packed.len() * count + LINE_BYTES);
    let start = storage.as_ptr().align_offset(LINE_BYTES);
    storage.resize(start, 0);
    (0..count).for_each(|_| storage.extend(packed));
    (storage, start)
}

fn time(name: &str, operations: usize, bytes: usize, mut work: impl FnMut(usize)) {
    let mut seconds: Vec<f64> = (0..15)
        .map(|run| {
            let start = Instant::now();
            work(run);
            start.elapsed().as_secs_f64()
        })
        .collect();
    seconds.sort_by(f64::total_cmp);
    let median = seconds[seconds.len() / 2];
    let [operations, bytes] = [operations, bytes].map(|count| count as f64 / median / 1e9);
    println!("{name:28} {:8.3} ms {operations:6.0} GOP/s {bytes:6.1} GB/s of weights", median * 1e3);
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    for kernels in [Kernels::avx512(), Kernels::avx2()].into_iter().flatten() {
        println!("{kernels:?}");
        let layers = [
            (FRAMES, WIDTH, 3 * WIDTH),
            (FRAMES, WIDTH, WIDTH),
            (FRAMES, WIDTH, 4 * WIDTH),
            (FRAMES, 4 * WIDTH, WIDTH),
            (6, WIDTH, 4 * WIDTH),
            (12, WIDTH, 4 * WIDTH),
        ];
        for (rows, inputs, outputs) in layers {
            let activation = if outputs == 4 * inputs { Activation::Gelu } else { Activation::Identity };
            let layer = Linear { groups: 1, inputs, outputs, normalise: outputs > inputs, activation };
            let packed = kernels.pack_linear(layer, &noise(inputs), &noise(inputs * outputs), &noise(outputs));
            let count = COLD_BYTES / (inputs * outputs);
            let (storage, start) = aligned_copies(&packed, count);
            let copies: Vec<&[i32]> = storage[start..].chunks_exact(packed.len()).collect();
            let (input, residual, mut output) = (noise(rows * inputs), noise(rows * outputs), noise(rows * outputs));
            time(
                &format!("linear {rows} × {inputs} × {outputs}"),
                2 * rows * inputs * outputs,
                inputs * outputs,
                |run| {
                    kernels.linear(
                        layer,
                        copies[run % copies.len()],
                        &input,
                        (!layer.normalise).then_some(&residual),
                        &mut output,
                    );
                },
            );
        }

        let (input, mut output) = (noise(FRAMES * 3 * WIDTH), noise(FRAMES * WIDTH));
        time("self-attention", 4 * FRAMES * FRAMES * WIDTH, 0, |_| kernels.self_attention(HEADS, &input, &mut output));

        let memory = Memory { frames: FRAMES, width: WIDTH };
        let mut packed = vec![0; memory.words()];
        kernels.pack_memory(memory, &input[..FRAMES * WIDTH], &mut packed);
        let bytes = size_of_val(&packed[..]);
        let copies = vec![packed; COLD_BYTES / bytes];
        time("cross-attention", 4 * HEADS * FRAMES * WIDTH, bytes, |run| {
            let (packed, queries) = (&copies[run % copies.len()], &input[..HEADS * WIDTH]);
            let lookup = Lookup { memory, packed, queries, watched_heads: &[] };
            kernels.cross_attention(&lookup, &mut output[..HEADS * WIDTH], &mut []);
        });
    }
}
