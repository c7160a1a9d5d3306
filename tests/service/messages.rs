//! Problems and findings in the client's language, from one catalogue.

use std::path::Path;

use regex::Regex;
use reqwest::Method;
use serde_json::json;

use crate::harness::*;

/// The code whose errors reach a client, under `src/`.
const CLIENT_FACING: [&str; 13] = [
    "api",
    "check",
    "conform",
    "dashboard",
    "formats",
    "jobs",
    "media",
    "outbound",
    "pipeline",
    "settings",
    "text",
    "timeline",
    "worker",
];
/// Files whose errors are about the operator's configuration or the command line, and show only in a terminal or a log.
const OPERATOR_FILES: [&str; 7] = [
    "settings/config.rs",
    "settings/genre.rs",
    "settings/profile.rs",
    "outbound/signature.rs",
    "worker/feeds.rs",
    "formats/output.rs",
    "formats/retime.rs",
];
const OPERATOR_MESSAGES: [&str; 3] = ["cors.origins", "outbound.allow:", "the extension must be"];

fn sources(folder: &Path, found: &mut Vec<std::path::PathBuf>) {
    for path in std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            sources(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            found.push(path);
        }
    }
}

#[test]
fn the_catalogue_has_every_error_and_finding_that_the_code_words() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let catalogue = std::fs::read_to_string(root.join("messages/messages.toml")).unwrap();
    let raised = Regex::new(concat!(
        r"(?:Error::(?:invalid|unsupported|over_limit|unavailable)\(|\.because\(|\(Rule::\w+,|let (?:detail|message) =)",
        r#"\s*(?:format(?:_args)?!\(\s*)?"((?:[^"\\]|\\.)*)""#,
    ));
    let (raised, variable) = (raised.unwrap(), Regex::new(r"\{[^}]*\}|: |-?\d+").unwrap());
    let (mut files, mut missing, mut count) = (Vec::new(), Vec::new(), 0);
    CLIENT_FACING.iter().for_each(|folder| sources(&root.join(folder), &mut files));
    for file in files.iter().filter(|file| !OPERATOR_FILES.iter().any(|name| file.ends_with(name))) {
        let code = std::fs::read_to_string(file).unwrap();
        for (_, [message]) in
            raised.captures_iter(code.split("#[cfg(test)]").next().unwrap()).map(|found| found.extract())
        {
            count += 1;
            let mut phrases = variable.split(message).map(str::trim).filter(|phrase| phrase.contains(' '));
            if !phrases.all(|phrase| catalogue.contains(phrase))
                && !OPERATOR_MESSAGES.iter().any(|text| message.contains(text))
            {
                missing.push(format!("{}: {message}", file.display()));
            }
        }
    }
    assert!(count > 100, "only {count} messages were found in the code");
    assert!(missing.is_empty(), "add these to src/messages/messages.toml:\n{}", missing.join("\n"));
}

#[test]
fn a_refusal_a_failure_and_a_finding_are_in_french_only_for_a_client_that_asks() {
    let site = Site::new();
    let (_server, api) = site.serve(1);
    let french = |request: reqwest::blocking::RequestBuilder| {
        Answer::of(request.header("Accept-Language", "fr-FR, en;q=0.5")).unwrap()
    };
    let refusal = french(api.form(TRANSCRIPT, &[("reading_speed", "400")])).json(422);
    assert_eq!(refusal["title"], "Données incorrectes");
    assert_eq!(refusal["detail"], "reading_speed\u{a0}: 400 n’est pas compris entre 1 et 100 caractères par seconde");
    let reason = json!({"code": "bad_reading_speed", "arguments": {"subject": "reading_speed", "value": "400"}});
    assert_eq!(refusal["reason"], reason);
    assert_eq!(api.upload(TRANSCRIPT, &[("reading_speed", "400")]).json(422)["reason"], reason);

    let failed = api.upload("not a programme", &[]).id();
    assert_eq!(api.ends(&failed, "failed")["error"]["reason"]["code"], "not_media");
    let job = french(api.request(Method::GET, &format!("/v1/jobs/{failed}"))).json(200);
    assert_eq!(job["error"]["detail"], "le fichier n’est ni un son ni une vidéo lisible");

    let id = api.upload(TRANSCRIPT, &[]).id();
    api.ends(&id, "succeeded");
    let long = saying("Une ligne beaucoup trop longue pour passer à l'antenne.");
    let report = french(api.request(Method::POST, &format!("/v1/jobs/{id}/check")).json(&long)).json(200);
    assert_eq!(report["cues"][0]["findings"][0]["message"], "la ligne 1 a 55 caractères, plus de 36");
}
