//! Formats and metrics on public files. `.ci/formats.sh` compares them with outside tools.

use serde_json::Value;

use crate::common::{cartouche, run};
use crate::data;

fn assert_scores(file: &str, reference: &str, expected: &[(&str, f64)]) {
    let [file, reference] = [file, reference].map(|name| data(&format!("metrics/{name}.tagged")));
    let scores = run(cartouche().args(["score", "--json"]).arg(file).arg("--reference").arg(reference));
    let scores: Value = serde_json::from_str(&scores).unwrap();
    for &(name, value) in expected {
        let tolerance = if value > 1.0 { 1e-3 } else { 1e-5 };
        assert!((scores[name].as_f64().unwrap() - value).abs() < tolerance, "{name}: {} for {value}", scores[name]);
    }
}

/// The expected figures come from EvalSubtitle.
#[test]
fn scores_are_those_of_the_thesis_authors_tool() {
    assert_scores("nmt", "cascade", &[("bleu_nb", 40.310), ("bleu_br", 40.334), ("ter_br", 15.667), ("sigma", 86.695)]);
    assert_scores(
        "e2e_pt",
        "cascade",
        &[("bleu_nb", 39.747), ("bleu_br", 39.864), ("ter_br", 16.029), ("sigma", 85.817)],
    );
    let text = [("bleu_nb", 100.0), ("bleu_br", 69.629), ("ter_br", 10.185), ("sigma", 69.629)];
    let breaks =
        [("precision", 0.58435), ("recall", 0.60202), ("f1", 0.59305), ("pk", 0.23672), ("window_diff", 0.25544)];
    let similarities = [("seg_sim", 0.96354), ("bound_sim", 0.45048)];
    assert_scores("english-rules", "english", &[&text[..], &breaks, &similarities].concat());
}

#[test]
fn france_tv_is_read_at_25_frames_a_second() {
    let output = cartouche().args(["check", "--json"]).arg(data("formats/france2-excerpt.ttml")).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["totals"]["cues"], 400);
    // The file says 00:00:08:21.
    assert_eq!(report["cues"][1]["end"], 8.84);
}
