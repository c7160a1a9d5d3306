//! Each kernel against plain float arithmetic, on every instruction set that this processor has.
#![cfg(target_arch = "x86_64")]

use cartouche_kernels::{
    Activation, HEAD_SIZE, Kernels, Linear, Lookup, Memory, POSITION_MARGIN, RelativePositions, Subsampling,
};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRng};

fn seeded() -> ProptestConfig {
    ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

fn instruction_sets() -> Vec<Kernels> {
    [Some(Kernels::avx2().expect("these tests need AVX2")), Kernels::avx512()].into_iter().flatten().collect()
}

fn any_rng() -> impl Strategy<Value = TestRng> {
    Just(()).prop_perturb(|(), rng| rng)
}

fn noise(rng: &mut TestRng, len: usize, size: f32) -> Vec<f32> {
    (0..len).map(|_| rng.random_range(-size..size)).collect()
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn root_mean_square(values: impl ExactSizeIterator<Item = f32>) -> f32 {
    let len = values.len() as f32;
    (values.map(|value| value * value).sum::<f32>() / len).sqrt()
}

fn worst_error(got: &[f32], expected: &[f32]) -> f32 {
    assert!(got.len() == expected.len() && got.iter().all(|value| value.is_finite()));
    got.iter().zip(expected).map(|(got, expected)| (got - expected).abs()).fold(0.0, f32::max)
}

/// `x × Φ(x)`, with Φ by the midpoint rule.
fn gelu(x: f32) -> f32 {
    let step = f64::from(x.clamp(-8.0, 8.0)) / 400.0;
    let area: f64 = (0..400).map(|i| (-((f64::from(i) + 0.5) * step).powi(2) / 2.0).exp() * step).sum();
    x * (0.5 + area / std::f64::consts::TAU.sqrt()) as f32
}

fn any_activation() -> impl Strategy<Value = Activation> {
    prop::sample::select(vec![Activation::Identity, Activation::Gelu, Activation::Relu, Activation::Silu])
}

fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

fn activate(activation: Activation, x: f32) -> f32 {
    match activation {
        Activation::Identity => x,
        Activation::Gelu => gelu(x),
        Activation::Relu => x.max(0.0),
        Activation::Silu => x * sigmoid(x),
    }
}

/// The probabilities and the output of one query, over frames of a key and a value.
fn attention(query: &[f32], frames: &[(&[f32], &[f32])]) -> (Vec<f32>, Vec<f32>) {
    let weights: Vec<f32> = frames.iter().map(|(key, _)| (dot(query, key) / 8.0).exp()).collect();
    let total: f32 = weights.iter().sum();
    let probabilities: Vec<f32> = weights.iter().map(|weight| weight / total).collect();
    let channel = |c: usize| frames.iter().zip(&probabilities).map(|((_, value), p)| value[c] * p).sum();
    let output = (0..query.len()).map(channel).collect();
    (probabilities, output)
}

fn part(row: &[f32], index: usize) -> &[f32] {
    &row[index * HEAD_SIZE..][..HEAD_SIZE]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn relative_attention_over_any_length_matches_floats(frames in 1..80usize, heads in 1..3usize, mut rng in any_rng()) {
        let (width, reach) = (heads * HEAD_SIZE, frames + POSITION_MARGIN);
        let [input, shift, keys] = [3 * frames * width, width, 2 * reach * width].map(|len| noise(&mut rng, len, 1.5));
        let rows: Vec<&[f32]> = input.chunks(3 * width).collect();
        let mut expected = Vec::new();
        for (i, head) in (0..frames).flat_map(|i| (0..heads).map(move |head| (i, head))) {
            let query = part(rows[i], head);
            let by_position = |j: usize| -> f32 {
                let term = |(c, query): (usize, &f32)| (query + shift[c]) * keys[c * 2 * reach + reach - 1 + j - i];
                (head * HEAD_SIZE..).zip(query).map(term).sum()
            };
            let weights: Vec<f32> = (0..frames).map(|j| ((dot(query, part(rows[j], heads + head)) + by_position(j)) / 8.0).exp()).collect();
            let values = |c: usize| rows.iter().map(|row| part(row, 2 * heads + head)[c]).collect::<Vec<_>>();
            expected.extend((0..HEAD_SIZE).map(|c| dot(&weights, &values(c)) / weights.iter().sum::<f32>()));
        }
        for kernels in instruction_sets() {
            let mut output = vec![f32::NAN; frames * width];
            kernels.relative_attention(&RelativePositions { heads, query_shift: &shift, keys: &keys }, &input, &mut output);
            prop_assert!(worst_error(&output, &expected) < 2e-3);
        }
    }

    #[test]
    fn subsampling_of_any_size_matches_floats(
        frames in 1..40usize, bands in 1..12usize, is_first in any::<bool>(), activation in any_activation(), mut rng in any_rng(),
    ) {
        let (channels, inputs) = (32, if is_first { 1 } else { 32 });
        let [input, weights] = [frames * bands * inputs, 10 * channels].map(|len| noise(&mut rng, len, 1.0));
        let at = |y: usize, x: usize, c: usize| match (1..=frames).contains(&y) && (1..=bands).contains(&x) {
            true => input[((y - 1) * bands + x - 1) * inputs + c % inputs],
            false => 0.0,
        };
        let mut expected = Vec::new();
        for (y, x) in (0..frames).step_by(2).flat_map(|y| (0..bands).step_by(2).map(move |x| (y, x))) {
            let sum = |c: usize| (0..9).map(|tap| weights[tap * channels + c] * at(y + tap / 3, x + tap % 3, c)).sum::<f32>();
            expected.extend((0..channels).map(|c| activate(activation, sum(c) + weights[9 * channels + c])));
        }
        for kernels in instruction_sets() {
            let mut output = vec![f32::NAN; expected.len()];
            kernels.subsample(Subsampling { input: [frames, bands, inputs], channels, activation }, &weights, &input, &mut output);
            prop_assert!(worst_error(&output, &expected) < 2e-3);
        }
    }

    #[test]
    fn the_gated_convolution_over_any_length_matches_floats(frames in 1..30usize, padding in 0..5usize, mut rng in any_rng()) {
        let (channels, taps) = (32, 2 * padding + 1);
        let [input, weights] = [2 * frames * channels, (taps + 1) * channels].map(|len| noise(&mut rng, len, 2.0));
        let gated = |frame: usize, c: usize| {
            input.chunks(2 * channels).nth(frame.wrapping_sub(padding)).map_or(0.0, |row| row[c] * sigmoid(row[channels + c]))
        };
        let sum = |frame: usize, c: usize| (0..taps).map(|tap| weights[tap * channels + c] * gated(frame + tap, c)).sum::<f32>();
        let value = |index: usize| activate(Activation::Silu, sum(index / channels, index % channels) + weights[taps * channels + index % channels]);
        let expected: Vec<f32> = (0..frames * channels).map(value).collect();
        for kernels in instruction_sets() {
            let mut output = vec![f32::NAN; expected.len()];
            kernels.gate_and_convolve(channels, &weights, &input, &mut output);
            prop_assert!(worst_error(&output, &expected) < 5e-3);
        }
    }

    #[test]
    fn a_linear_layer_of_any_size_is_close_to_floats(
        rows in 1..170usize, groups in 1..3usize, inputs in 2..400usize, outputs in 1..200usize,
        (normalise, with_residual) in any::<(bool, bool)>(), activation in any_activation(), mut rng in any_rng(),
    ) {
        let layer = Linear { groups, inputs, outputs, normalise, activation };
        let mut input = noise(&mut rng, rows * groups * inputs, 2.0);
        input.iter_mut().step_by(inputs).for_each(|outlier| *outlier += 20.0);
        let [gain, weights, bias, residual] = [inputs, groups * inputs * outputs, groups * outputs, rows * groups * outputs].map(|len| noise(&mut rng, len, 1.0));

        let (mut expected, mut size) = (Vec::new(), 0f32);
        for (row, group) in input.chunks(inputs).zip((0..groups).cycle()) {
            let mean = row.iter().sum::<f32>() / inputs as f32;
            let spread = root_mean_square(row.iter().map(|x| x - mean));
            let row: Vec<f32> = row.iter().zip(&gain).map(|(x, gain)| gain * if normalise { (x - mean) / spread } else { *x }).collect();
            size = size.max(dot(&row, &row).sqrt());
            for (weights, bias) in weights.chunks(inputs).zip(&bias).skip(group * outputs).take(outputs) {
                let value = dot(&row, weights) + bias;
                let added = if with_residual { residual[expected.len()] } else { 0.0 };
                expected.push(added + activate(activation, value));
            }
        }
        for kernels in instruction_sets() {
            let mut output = vec![f32::NAN; expected.len()];
            let packed = kernels.pack_linear(layer, &gain, &weights, &bias);
            kernels.linear(layer, &packed, &input, with_residual.then_some(&residual), &mut output);
            // Rounding to seven bits leaves an error whose deviation is about 0.01 × size.
            prop_assert!(worst_error(&output, &expected) < 0.07 * size, "{kernels:?}");
        }
    }

    #[test]
    fn self_attention_over_any_number_of_frames_is_close_to_floats(frames in 1..330usize, heads in 1..3usize, mut rng in any_rng()) {
        let input = noise(&mut rng, frames * 3 * heads * HEAD_SIZE, 2.0);
        let rows: Vec<&[f32]> = input.chunks(3 * heads * HEAD_SIZE).collect();
        let mut expected = Vec::new();
        for row in &rows {
            for head in 0..heads {
                let memory: Vec<_> = rows.iter().map(|row| (part(row, heads + head), part(row, 2 * heads + head))).collect();
                expected.extend(attention(part(row, head), &memory).1);
            }
        }
        for kernels in instruction_sets() {
            let mut output = vec![f32::NAN; expected.len()];
            kernels.self_attention(heads, &input, &mut output);
            prop_assert!(worst_error(&output, &expected) < 0.07, "{kernels:?}");
        }
    }

    #[test]
    fn each_token_attends_to_itself_and_to_those_before(tokens in 1..40usize, heads in 1..4usize, mut rng in any_rng()) {
        let input = noise(&mut rng, tokens * 3 * heads * HEAD_SIZE, 2.0);
        let rows: Vec<&[f32]> = input.chunks(3 * heads * HEAD_SIZE).collect();
        for kernels in instruction_sets() {
            let (mut cache, mut output) = (vec![-1; heads * 41 * HEAD_SIZE], vec![f32::NAN; heads * HEAD_SIZE]);
            for (position, row) in rows.iter().enumerate() {
                kernels.cached_attention(row, position, &mut cache, &mut output);
                for head in 0..heads {
                    let memory: Vec<_> = rows[..=position].iter().map(|row| (part(row, heads + head), part(row, 2 * heads + head))).collect();
                    prop_assert!(worst_error(part(&output, head), &attention(part(row, head), &memory).1) < 0.02, "{kernels:?}");
                }
            }
        }
    }

    #[test]
    fn cross_attention_and_its_probabilities_are_close_to_floats(
        frames in 1..700usize, heads in 1..15usize, parts in 1..4usize, mut rng in any_rng(),
    ) {
        let (memory, watched) = (Memory { frames, width: parts * HEAD_SIZE }, rng.random_range(0..heads));
        let queries = noise(&mut rng, heads * memory.width, 2.0 / (parts as f32).sqrt());
        let input = noise(&mut rng, frames * memory.width, 2.0);
        let rows: Vec<_> = input.chunks(memory.width).map(|row| (row, row)).collect();
        let by_head: Vec<_> = queries.chunks(memory.width).map(|query| attention(query, &rows)).collect();
        let expected: Vec<f32> = by_head.iter().flat_map(|(_, output)| output.clone()).collect();
        for kernels in instruction_sets() {
            // A memory is reused from window to window, so what it held must not matter.
            let mut packed = vec![-1; memory.words()];
            kernels.pack_memory(memory, &input, &mut packed);
            let lookup = Lookup { memory, packed: &packed, queries: &queries, watched_heads: &[watched] };
            let (mut output, mut probabilities) = (vec![f32::NAN; queries.len()], vec![f32::NAN; frames]);
            kernels.cross_attention(&lookup, &mut output, &mut probabilities);
            prop_assert!(worst_error(&output, &expected) < 0.07, "{kernels:?}");
            prop_assert!(worst_error(&probabilities, &by_head[watched].0) < 0.02, "{kernels:?}");
        }
    }
}

#[test]
fn gelu_is_exact_to_four_places() {
    let layer = Linear { groups: 1, inputs: 1, outputs: 4001, normalise: false, activation: Activation::Gelu };
    let points: Vec<f32> = (-2000..=2000).map(|i| i as f32 / 100.0).collect();
    let expected: Vec<f32> = points.iter().map(|&x| gelu(x)).collect();
    for kernels in instruction_sets() {
        let mut output = vec![f32::NAN; points.len()];
        kernels.linear(
            layer,
            &kernels.pack_linear(layer, &[1.0], &vec![0.0; points.len()], &points),
            &[1.0],
            None,
            &mut output,
        );
        assert!(worst_error(&output, &expected) < 1e-4, "{kernels:?}");
    }
}
