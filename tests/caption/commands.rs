//! `segment`, and `subtitle` on text, through the binary.

use std::fs;

use crate::common::{cartouche, refusal, run};

fn segment(text: &[u8], options: &[&str]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    run(cartouche().arg("segment").arg(file.path()).args(options))
}

#[test]
fn segment_gives_the_same_words_a_sentence_a_line() {
    let text = "Je n'ai pas d'argent sur moi, revenez demain.\r\n\r\nEuh,  <s> 1 500 € ?\r\n";
    let tagged = "Je n'ai pas d'argent sur moi, <eol> revenez demain. <eob>\n\nEuh, <s> 1 500 € ? <eob>\n";
    assert_eq!(segment(format!("\u{feff}{text}").as_bytes(), &[]), tagged);
    assert_eq!(segment(tagged.as_bytes(), &[]), tagged);
}

#[test]
fn segment_follows_the_profile_and_the_language() {
    let text = b"The children in my grandmother's village had never seen a library or a bookshop.";
    let tagged = segment(text, &["--profile", "ted", "--language", "en"]);
    assert_eq!(
        tagged,
        "The children in my grandmother's village <eol> had never seen a library or a bookshop. <eob>\n"
    );
}

#[test]
fn a_model_is_read_from_a_folder_and_a_broken_one_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let command = || {
        let mut command = cartouche();
        command.args(["segment", "-", "--caption-model"]).arg(folder.path());
        command
    };
    assert!(refusal(&mut command()).contains("model.json"));
    for name in ["model.json", "tokenizer.json", "model.onnx"] {
        fs::copy(format!("{}/onnx/model/{name}", env!("CARGO_MANIFEST_DIR")), folder.path().join(name)).unwrap();
    }
    let text = b"Le ministre a annonc\xe9 hier soir une hausse du prix des carburants.";
    assert_eq!(segment(text, &["--caption-model", folder.path().to_str().unwrap()]), segment(text, &[]));
    fs::write(folder.path().join("model.onnx"), "not a model").unwrap();
    assert!(refusal(&mut command()).contains("model.onnx"));
}

#[test]
fn subtitle_makes_an_existing_file_legal() {
    let folder = tempfile::tempdir().unwrap();
    let [before, after] = ["before.srt", "after.srt"].map(|name| folder.path().join(name));
    let line = "Euh, le ministre a annoncé hier soir une hausse du prix des carburants.";
    fs::write(&before, format!("1\n00:00:02,000 --> 00:00:08,000\n{line}\n")).unwrap();
    run(cartouche().arg("subtitle").arg(&before).arg("-o").arg(&after));
    run(cartouche().arg("check").arg(&after));
    let written = fs::read_to_string(after).unwrap().replace('\r', "");
    assert!(written.contains("Le ministre a annoncé hier soir\nune hausse du prix des carburants."), "{written}");
}

#[test]
fn subtitle_warns_of_a_broken_hard_limit_and_of_options_that_did_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let said =
        crate::spoken("S1> Le ministre ne viendra pas à Lyon le 12 mars. Il ne viendra pas non plus le 13.", 90.0);
    let said = cartouche::timeline::Transcript { duration: Some(4.0.into()), ..said };
    fs::write(folder.path().join("said.json"), serde_json::to_string(&said).unwrap()).unwrap();
    fs::write(folder.path().join("strict.toml"), "hard = ['reading_speed']\nspeaker_changes = false").unwrap();
    let speakers = r#"{"S1": {"name": "A. Martin"}, "S9": {"colour": "yellow"}}"#;
    let arguments = ["subtitle", "said.json", "--profile", "strict.toml", "--speakers", speakers];
    let output = cartouche().current_dir(&folder).args(arguments).output().unwrap();
    let warnings = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{warnings}");
    assert!(["hard limits", "S9", "`speaker_changes`"].iter().all(|cause| warnings.contains(cause)), "{warnings}");
}
