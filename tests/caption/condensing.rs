//! What goes, what never does, and how the sentence reads afterwards.

use cartouche::timeline::{Flag, Line, Subtitles};
use serde_json::json;

use crate::{BREATHLESS, assert_each, caption, lines, settings, shown, spoken, squeezed};

#[test]
fn fillers_and_restarts_go_and_the_sentence_is_mended() {
    let cases = [
        ("Euh, le, le ministre a, euh, démissionné, hein.", "Le ministre a démissionné."),
        ("Je pense que, euh, il va venir.", "Je pense qu'il va venir."),
        ("Bon, ben, on a, on a vendu la maison, quoi.", "On a vendu la maison."),
        ("C'est une espèce de, d'île.", "C'est une espèce d'île."),
        ("Il est parti, euh, mais elle est restée.", "Il est parti, mais elle est restée."),
        ("C'est une conférence de, d'histoire.", "C'est une conférence d'histoire."),
        ("Il a du foin, pas de la, de la vraie paille.", "Il a du foin, pas de la vraie paille."),
        ("Il parle du, de la fabrication.", "Il parle de la fabrication."),
        ("Pas pour gagner, mais pour, euh, essayer.", "Pas pour gagner, mais pour essayer."),
        ("Mon père a dit, euh, il faut partir.", "Mon père a dit, il faut partir."),
        ("Euh, l'Afghanistan est loin.", "L'Afghanistan est loin."),
        ("Il ne reste personne à part, euh.", "Il ne reste personne à part..."),
        ("Le car, euh, franchement, j'ai testé.", "Le car, franchement, j'ai testé."),
        ("Il reste parce que il pleut.", "Il reste parce qu'il pleut."),
    ];
    assert_each(&cases, |said| shown(said, 8.0, "clean"));
    assert_each(&cases.map(|(said, _)| (said, said)), |said| shown(said, 8.0, "verbatim"));
}

#[test]
fn words_that_only_look_like_fillers_or_restarts_stay() {
    for said in [
        "Non, non, non, je refuse.",
        "Nous nous sommes trompés.",
        "Ben Ali a quitté le pays.",
        "Il était bon en maths.",
        "Il est arrivé mardi, enfin, mercredi.",
        "Il y a eu une crise, avec, pendant un temps, un discours très dur.",
        "Nous avons, et je m'en souviens, augmenté les salaires.",
        "Ce sont des métiers qui sont de moins en moins choisis.",
        "Il a dit : « Euh, je reste, hein. »",
        "Tu veux quoi ?",
        "Ah bon ?",
        "Euh...",
    ] {
        assert_eq!(shown(said, 8.0, "clean"), said);
    }
}

#[test]
fn a_passage_that_fits_loses_nothing() {
    let said =
        "Alors, c'est vraiment une très belle maison, avec vingt-deux fenêtres et un petit jardin, monsieur Durand.";
    assert_eq!(shown(said, 13.0, "standard"), said);
    assert_eq!(shown(said, BREATHLESS, "clean"), said);
}

#[test]
fn a_short_burst_borrows_the_silence_around_it_before_it_loses_a_word() {
    let said = "C'est vraiment une très belle maison.";
    let subtitles = caption(&spoken(said, 25.0), &settings(json!({})));
    assert_eq!((lines(&subtitles).join(" ").as_str(), subtitles.cues[0].flags.len()), (said, 0));
}

#[test]
fn fast_speech_is_contracted_and_trimmed() {
    let cases = [
        ("Les prix montent de vingt-cinq pour cent.", "Les prix montent de 25 %."),
        ("Il est né en mille neuf cent quatre-vingt-douze.", "Il est né en 1992."),
        ("Le match commence à vingt heures trente.", "Le match commence à 20h30."),
        ("Il part tôt afin d'éviter la foule.", "Il part tôt pour éviter la foule."),
        ("Est-ce qu'il viendra nous voir ?", "Il viendra nous voir ?"),
        ("Alors, la situation est vraiment très grave.", "La situation est très grave."),
        ("Elle habite au vingt quatrième étage.", "Elle habite au vingt quatrième étage."),
        ("Les prix montent de deux pour cent.", "Les prix montent de 2 %."),
        ("Il en faudrait deux trois.", "Il en faudrait deux trois."),
    ];
    assert_each(&cases, squeezed);
}

#[test]
fn meaning_outranks_the_reading_speed() {
    for said in [
        "Il demande une interdiction de l'IVG.",
        "Selon la police, le tueur présumé serait peut-être à Lille.",
        "Ce n'est pas vraiment une bonne idée.",
        "Il a rencontré Nicolas Durand rue Victor Hugo.",
        "Il ne conduit jamais la nuit.",
        "L'ancien ministre a utilisé de faux papiers.",
        "Elle a dit : « C'est vraiment très grave. »",
    ] {
        assert_eq!(squeezed(said), said);
    }
}

#[test]
fn a_cue_records_what_went_and_is_flagged_if_it_is_still_fast() {
    let cues = caption(&spoken("Euh, je pars, euh, demain.", 10.0), &settings(json!({}))).cues;
    assert_eq!(
        (cues[0].words, &cues[0].dropped[..], &cues[0].flags[..]),
        (Some([0, 4]), &[0, 3][..], &[Flag::Condensed][..])
    );
    let cues = caption(&spoken(&"Le train arrive à Paris. ".repeat(9), 25.0), &settings(json!({}))).cues;
    assert!(cues.iter().any(|cue| cue.flags == [Flag::Fast]), "{cues:?}");
}

const TALK: &str = "Alors, on a vraiment eu une très belle surprise en arrivant dans ce petit village, parce que les habitants \
    avaient tout simplement décidé de rouvrir le café. Et puis, évidemment, tout le monde a voulu donner un petit coup de main, \
    les jeunes comme les vieux. Donc c'est quand même une histoire absolument formidable, qui montre d'ailleurs très bien \
    ce qu'on peut faire avec de la volonté. Et franchement, moi, je trouve ça vraiment très encourageant pour la suite.";

#[test]
fn genres_differ_as_the_thesiss_tables_do() {
    let [journal, jeu, cartoon] = ["journal", "jeu", "dessin-anime"]
        .map(|genre| caption(&spoken(TALK, 19.0), &settings(json!({"genre": genre}))));
    let dropped = |subtitles: &Subtitles| subtitles.cues.iter().map(|cue| cue.dropped.len()).sum::<usize>();
    let length = |subtitles: &Subtitles| {
        subtitles.cues.iter().flat_map(|cue| &cue.lines).map(Line::width).sum::<usize>() / subtitles.cues.len()
    };
    assert!(dropped(&journal) < dropped(&cartoon) && dropped(&cartoon) < dropped(&jeu));
    assert!(dropped(&journal) as f64 <= 0.13 * TALK.split_whitespace().count() as f64);
    assert!(length(&journal) > length(&jeu) && length(&journal) > length(&cartoon));
}

#[test]
fn the_jobs_reading_speed_decides_whether_anything_goes() {
    let at = |speed: f64| lines(&caption(&spoken(TALK, 19.0), &settings(json!({"reading_speed": speed})))).join(" ");
    assert_eq!(at(25.0), TALK);
    assert!(at(15.0).len() < TALK.len() * 85 / 100);
}

#[test]
fn replies_names_corrections_and_meant_repeats_survive_any_hurry() {
    for (said, kept) in [
        ("S1> Vous l'avez volé. S2> Oui. S1> Vous l'avez volé pendant son absence.", "-Oui."),
        ("S1> Vous partirez si le texte tombe. S2> Absolument. S1> Passons à la suite.", "-Absolument."),
        ("Voyelle. Voyelle. Consonne.", "Voyelle. Voyelle."),
        ("Monsieur Roux est parti, mais Marie Roux est restée.", "Marie Roux"),
        ("J'étais à la gare, enfin, au café de la gare.", "enfin, au café"),
        ("Il a reçu Omar ben Salem, puis il a visité Big Ben.", "Omar ben Salem"),
        ("Elle a voté contre, contre toute attente.", "contre, contre"),
        ("Ah non, ah non, tu as cassé mon jouet !", "Ah non"),
        ("Ils étaient entre quatre et cinq mille.", "entre quatre et cinq mille"),
        ("Le roi Henri quatre est mort à Paris.", "Henri quatre"),
        ("C'est une bonne idée, c'est une très bonne idée, bravo !", "bonne idée"),
    ] {
        let around = "Le train arrive à Paris. Il repart pour Lyon.";
        let shown = shown(&format!("{around} {said} {around}"), BREATHLESS, "standard");
        assert!(shown.contains(kept), "{shown}");
    }
}

#[test]
fn a_long_number_is_written_in_figures_at_any_speed() {
    let said = "Il est né le six mars mille neuf cent quatre-vingt-neuf.";
    assert_eq!(shown(said, 10.0, "standard"), "Il est né le 6 mars 1989.");
}
