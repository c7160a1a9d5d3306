//! Each kernel against plain float arithmetic, on every instruction set that this processor has.
#![cfg(target_arch = "x86_64")]

use cartouche_kernels::{HEAD_SIZE, Kernels, Linear, Lookup, Memory};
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
    fn a_linear_layer_of_any_size_is_close_to_floats(
        rows in 1..170usize, groups in 1..3usize, inputs in 2..400usize, outputs in 1..200usize,
        (normalise, with_gelu, with_residual) in any::<(bool, bool, bool)>(), mut rng in any_rng(),
    ) {
        let layer = Linear { groups, inputs, outputs, normalise, gelu: with_gelu };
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
                expected.push(added + if with_gelu { gelu(value) } else { value });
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
            let (mut past, mut output) = (vec![-1; heads * 41 * HEAD_SIZE], vec![f32::NAN; heads * HEAD_SIZE]);
            for (position, row) in rows.iter().enumerate() {
                kernels.past_attention(row, position, &mut past, &mut output);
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
    let layer = Linear { groups: 1, inputs: 1, outputs: 4001, normalise: false, gelu: true };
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
