//! The measures that count n-grams: BLEU, Sigma (for the breaks) and SARI (for condensing). `found` is the hypothesis
//! and `wanted` is the reference.

use super::vocabulary::{Sentence, WordId};

/// N-grams of one to this many tokens are counted.
const ORDERS: usize = 4;

/// Calls `tally` for each distinct n-gram, with how often it comes in each of the sentences.
fn count<const N: usize>(sentences: [&[WordId]; N], n: usize, mut tally: impl FnMut([usize; N])) {
    let mut all = Vec::with_capacity(sentences.iter().map(|sentence| sentence.len()).sum());
    for (side, sentence) in sentences.iter().enumerate() {
        // A file within the size limit has fewer than 2^30 distinct words.
        let pack = |gram: &[WordId]| gram.iter().fold(0, |packed, token| packed << 30 | u128::from(token.0));
        all.extend(sentence.windows(n).map(|gram| pack(gram) << 8 | side as u128));
    }
    all.sort_unstable();
    for same in all.chunk_by(|a, b| a >> 8 == b >> 8) {
        let mut counts = [0; N];
        same.iter().for_each(|&entry| counts[usize::from(entry as u8)] += 1);
        tally(counts);
    }
}

/// Corpus BLEU with exponential smoothing, as sacreBLEU computes it.
pub struct Bleu {
    precisions: [f64; ORDERS],
    brevity_penalty: f64,
}

impl Bleu {
    pub fn new(found: &[Sentence], wanted: &[Sentence]) -> Self {
        let (mut right, mut total) = ([0; ORDERS], [0; ORDERS]);
        for (found, wanted) in found.iter().zip(wanted) {
            for order in 0..ORDERS {
                count([found, wanted], order + 1, |[found, wanted]| {
                    right[order] += found.min(wanted);
                    total[order] += found;
                });
            }
        }
        let mut smoothing = 1.0;
        let precisions = std::array::from_fn(|order| match (right[order], total[order]) {
            (_, 0) => 0.0,
            _ if right[0] == 0 => 0.0,
            (0, total) => {
                smoothing /= 2.0;
                smoothing / total as f64
            }
            (right, total) => right as f64 / total as f64,
        });
        let wanted_length = wanted.iter().map(Vec::len).sum::<usize>() as f64;
        Self { precisions, brevity_penalty: (1.0 - wanted_length / total[0] as f64).exp().min(1.0) }
    }

    pub fn score(&self) -> f64 {
        100.0 * self.brevity_penalty * self.precisions.iter().product::<f64>().powf(1.0 / ORDERS as f64)
    }
}

/// Sigma: BLEU_br as a percentage of the best that this text could get (Buet's thesis, 7.3.2 and annex A). `alpha` is
/// the hypothesis's number of breaks divided by its number of words.
pub fn sigma(no_breaks: &Bleu, with_breaks: &Bleu, alpha: f64) -> Option<f64> {
    let precisions = std::array::from_fn(|order| {
        let shorter = order.checked_sub(1).map_or(1.0, |shorter| no_breaks.precisions[shorter]);
        let n = order as f64 + 1.0;
        ((1.0 - (n - 1.0) * alpha) * no_breaks.precisions[order] + n * alpha * shorter) / (1.0 + alpha)
    });
    let bound = Bleu { precisions, ..*with_breaks }.score();
    (bound > 0.0).then(|| 100.0 * with_breaks.score() / bound)
}

/// Corpus SARI of a source, a hypothesis and a reference, as EASSE computes it: the mean F1 of adding, keeping and
/// deleting, over the four orders of n-gram.
pub fn sari([source, found, wanted]: [Vec<Sentence>; 3]) -> f64 {
    let mut sum = 0.0;
    for n in 1..=ORDERS {
        // For each operation (add, keep, delete): the n-grams on which both the hypothesis and the reference did it,
        // and the sum of those on which each did.
        let mut operations = [(0, 0); 3];
        for ((source, found), wanted) in source.iter().zip(&found).zip(&wanted) {
            count([source, found, wanted], n, |[source, found, wanted]| {
                let done = |times: usize| {
                    [usize::from(source == 0 && times > 0), source.min(times), source.saturating_sub(times)]
                };
                for (operation, (found, wanted)) in operations.iter_mut().zip(done(found).into_iter().zip(done(wanted)))
                {
                    *operation = (operation.0 + found.min(wanted), operation.1 + found + wanted);
                }
            });
        }
        sum += operations.iter().map(|&(both, either)| 2.0 * both as f64 / either.max(1) as f64).sum::<f64>();
    }
    100.0 * sum / (3 * ORDERS) as f64
}
