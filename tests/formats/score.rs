//! `cartouche score`, on texts small enough to work by hand.

use serde_json::Value;

use crate::Folder;
use crate::common::{refusal, run};

const REFERENCE: &str = "Le chat dort <eol> sur le lit. <eob>\nLe chien aboie <eob> dans la cour. <eob>\n";

fn assert_scores(files: &[&str], expected: &[(&str, Option<f64>)]) {
    let named: Vec<_> = ["found", "wanted", "said"].into_iter().zip(files.iter().copied()).collect();
    let source = if files.len() == 3 { " --source said" } else { "" };
    let scores = run(&mut Folder::with(&named).cartouche(&format!("score found --reference wanted --json{source}")));
    let scores: Value = serde_json::from_str(&scores).unwrap();
    let rounded = |value: Option<f64>| value.map(|value| format!("{value:.3}"));
    for &(name, value) in expected {
        assert_eq!(rounded(scores[name].as_f64()), rounded(value), "{name} in {scores}");
    }
}

#[test]
fn sentences_that_do_not_pair_up_are_realigned() {
    let perfect = [("wer", 0.0), ("bleu_br", 100.0), ("ter_br", 0.0), ("sigma", 100.0), ("f1", 1.0), ("pk", 0.0)];
    let perfect = perfect.map(|(name, value)| (name, Some(value)));
    let one_line = REFERENCE.replace('\n', " ");
    assert_scores(&[&one_line, REFERENCE], &perfect);
    assert_scores(&[&one_line.replace("<eol> ", "<eol>\n"), REFERENCE], &perfect);
}

#[test]
fn breaks_are_projected_onto_the_references_words() {
    // Three of four breaks are in place, and the first is a word early.
    let found = "Ce gros chat <eol> dort sur son lit. <eob>\nUn chien aboie <eob> dehors. <eob>\n";
    assert_scores(
        &[found, REFERENCE],
        &[("precision", Some(0.75)), ("recall", Some(0.75)), ("bound_sim", Some(2.5 / 3.0))],
    );
}

#[test]
fn only_strict_wer_sees_case_and_punctuation() {
    let transcript = r#"{"words": [{"text": "c'est", "start": 0, "end": 1}, {"text": "peut être", "start": 1, "end": 2},
                                   {"text": "faux", "start": 2, "end": 3}]}"#;
    let expected = [("wer", Some(20.0)), ("wer_strict", Some(400.0 / 3.0)), ("bleu_br", None), ("suber", None)];
    assert_scores(&[transcript, "C’est peut-être vrai."], &expected);
}

#[test]
fn sari_rewards_what_the_reference_keeps_drops_and_adds() {
    let (source, reference) = ("a b c d e f g h i", "a b c d x");
    assert_scores(&[reference, reference, source], &[("sari", Some(100.0))]);
    // A copy scores only for keeping: 4 of its 9 words, 3 of 8 pairs, 2 of 7 triples and 1 of 6.
    let keeping = 8.0 / 13.0 + 6.0 / 11.0 + 4.0 / 9.0 + 2.0 / 7.0;
    assert_scores(&[source, reference, source], &[("sari", Some(100.0 * keeping / 12.0))]);
}

#[test]
fn suber_counts_a_shift_as_one_edit_and_matches_only_what_shows_together() {
    let cue = |second, text| format!("00:00:0{second},000 --> 00:00:0{second},900\n{text}\n");
    assert_scores(&[&cue(1, "C d, a b"), &cue(1, "a b c d")], &[("suber", Some(20.0))]);
    assert_scores(&[&cue(2, "a b c d"), &cue(1, "a b c d")], &[("suber", Some(200.0))]);
}

#[test]
fn nothing_found_scores_zero_and_an_empty_reference_is_refused() {
    assert_scores(&["WEBVTT", REFERENCE], &[("wer", Some(100.0)), ("bleu_br", Some(0.0)), ("f1", Some(0.0))]);
    let folder = Folder::with(&[("found", REFERENCE), ("wanted", "WEBVTT")]);
    assert!(refusal(&mut folder.cartouche("score found --reference wanted")).contains("the reference has no words"));
}
