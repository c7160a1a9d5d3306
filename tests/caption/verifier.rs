//! The verifier, on parses written here so that each guard is really reached, whatever the model would propose.

use cartouche::caption::condense::{Edit, Refusal, Speech, Verifier, mend};
use cartouche::caption::{Analysis, tokens};
use cartouche::text::language::{Fact, Language};
use cartouche::text::words;
use cartouche::timeline::EditSource;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::spoken;

/// Each word is `text/CLASS/relation/offset`, where the offset leads to its head and is 0 for a root. A word with no
/// slash has no analysis. `S1>` hands over to a speaker, and `_` is a no-break space.
fn with_verifier<T>(parse: &str, test: impl FnOnce(Verifier) -> T) -> T {
    let entries: Vec<Vec<&str>> = parse.split(' ').map(|entry| entry.split('/').collect()).collect();
    let text = entries.iter().map(|entry| entry[0]).collect::<Vec<_>>().join(" ");
    let mut transcript = spoken(&text, 15.0);
    transcript.words.iter_mut().for_each(|word| word.text = word.text.replace('_', "\u{a0}"));
    let tokens = tokens::of_transcript(&transcript);
    let analysis = |(index, entry): (usize, &Vec<&str>)| match entry[..] {
        [_, class, relation, offset] => {
            let head = index.checked_add_signed(offset.parse().unwrap()).filter(|&head| head != index);
            let likely_heads = head.map(|head| (head, 1.0)).into_iter().collect();
            let [filler, restart] = ["discourse", "reparandum"].map(|role| f32::from(relation == role));
            Analysis {
                head,
                likely_heads,
                relation: relation.into(),
                class: class.into(),
                filler,
                restart,
                ..Analysis::default()
            }
        }
        _ => Analysis::default(),
    };
    let analyses: Vec<Analysis> =
        entries.iter().filter(|entry| !entry[0].ends_with('>')).enumerate().map(analysis).collect();
    assert_eq!(tokens.len(), analyses.len(), "{text}");
    test(Verifier::new(&Speech::new(&tokens, &analyses, Language::of("fr"))))
}

fn text(verifier: &Verifier) -> String {
    mend(verifier).iter().map(|token| token.text.replace('\u{a0}', " ")).collect::<Vec<_>>().join(" ")
}

/// Makes the edit whose words are in brackets, and gives the mended text.
fn judge(parse: &str, replacement: &str) -> Result<String, Refusal> {
    judge_from(EditSource::Model, parse, replacement)
}

pub fn judge_from(source: EditSource, parse: &str, replacement: &str) -> Result<String, Refusal> {
    let words: Vec<&str> = parse.split(' ').filter(|word| !word.ends_with('>')).collect();
    let [first, last] = ['[', ']'].map(|bracket| words.iter().position(|word| word.contains(bracket)).unwrap());
    with_verifier(&parse.replace(['[', ']'], ""), |mut verifier| {
        verifier.admit(Edit::new(source, first..last + 1, replacement.replace('_', "\u{a0}")))?;
        Ok(text(&verifier))
    })
}

#[test]
fn no_fact_is_lost_or_changed() {
    for (parse, replacement, fact) in [
        ("Il [ne] vient pas.", "", Fact::Negation),
        ("Il ne vient [pas.]", "", Fact::Negation),
        ("Il ne ment [jamais.]", "", Fact::Negation),
        ("Il [n'est] pas là.", "est", Fact::Negation),
        ("[Non,] non, je refuse.", "", Fact::Negation),
        ("Il a [trois] chats.", "des", Fact::Number),
        ("Il gagne 20 millions [d'euros.]", "", Fact::Number),
        ("On en reste [à un/NUM/obl/-2] à un/NUM/nmod/-2", "", Fact::Number),
        ("Il part [mardi.]", "", Fact::Date),
        ("[Maintenant,] c'est normal.", "", Fact::Date),
        ("Il voit [Marie] Lenoir.", "", Fact::Name),
        ("Il voit [Marie] Lenoir.", "m", Fact::Name),
        ("Il voit Mohammed [ben] Salmane.", "", Fact::Name),
        ("[Ben] Ali est parti.", "", Fact::Name),
        ("Il reçoit [MM.] Dupont et Durand.", "", Fact::Name),
        ("Il quitte l'Union [européenne./ADJ/amod/-1]", "", Fact::Name),
        ("[Paul/PROPN/nsubj/1] part./VERB/root/0", "il", Fact::Name),
        ("Le tueur [présumé] dort.", "", Fact::Hedge),
        ("Il [serait] malade.", "est", Fact::Hedge),
        ("Je viens [s'il pleut.]", "", Fact::Condition),
        ("[Selon lui,] tout brûle.", "", Fact::Attribution),
        ("Il est lent [mais sûr.]", "", Fact::Contrast),
        ("J'étais chez moi, [enfin,] chez ma sœur.", "", Fact::Correction),
        ("J'étais chez moi,/PRON/reparandum/4 [enfin,/ADV/discourse/3] chez ma sœur.", "", Fact::Correction),
        ("Il a perdu la montre, [je veux dire,] la/DET/det/1 bague.", "", Fact::Correction),
        ("Il quitte l'Iran, l'Irak, [excusez-moi,] ce matin.", "", Fact::Correction),
        ("Ils mentent, [affirme-t-elle,] sur tout.", "", Fact::Attribution),
        ("[Je vous entendais dire que] tout va mal.", "", Fact::Attribution),
        ("[Ben] est/AUX/aux/1 parti.", "", Fact::Name),
        ("Je cherche Ben. [Ben,] viens ici.", "", Fact::Name),
        ("A> Il roule. B> [Oui,] il roule vite.", "", Fact::Reply),
    ] {
        assert_eq!(judge(parse, replacement), Err(Refusal::Loses(fact)), "{parse}");
    }
}

#[test]
fn no_fact_is_added() {
    for (parse, replacement, fact) in [
        ("Il [arrive vraiment] là.", "n'arrive", Fact::Negation),
        ("Il a [de nombreux] chats.", "12", Fact::Number),
        ("Il voit [le maire.]", "Dupont", Fact::Name),
        ("Il voit [Marie] Lenoir.", "M.", Fact::Name),
        ("Il [est vraiment] malade.", "serait", Fact::Hedge),
        ("Il a [vingt-deux] chats.", "23", Fact::Number),
        ("Entre deux et [trois mille] personnes.", "3000", Fact::Number),
        ("Il mesure un mètre [quarante.]", "40", Fact::Number),
        ("Le vélo est tout [neuf.]", "9", Fact::Number),
        ("Il est [huit/NUM/nummod/1] heures/NOUN/root/0 moins le quart.", "8", Fact::Number),
        ("Il admire Louis [quatorze.]", "14", Fact::Number),
    ] {
        assert_eq!(judge(parse, replacement), Err(Refusal::Adds(fact)), "{parse}");
    }
}

#[test]
fn an_edit_that_breaks_the_sentence_or_its_meaning_is_refused() {
    for (parse, replacement, refusal) in [
        ("Il dort [bien. Elle] part.", "", Refusal::Malformed),
        ("Il [dort.]", "sommeille", Refusal::Malformed),
        ("Il [dort profondément.]", "<b>dort", Refusal::Malformed),
        ("Il crie «_c'est [très] grave_».", "", Refusal::Quotation),
        ("A> Vous l'avez tué. B> [Bon.] A> Hier.", "", Refusal::Sentence),
        ("A> Vous venez_? B> [Hum.] A> Bien.", "", Refusal::Sentence),
        ("A> Consonne. [Consonne.] Voyelle.", "", Refusal::Sentence),
        ("C'est grave, [vous suivez_?]", "", Refusal::Sentence),
        ("Ce n'est pas [vraiment/ADV/advmod/1] beau./ADJ/root/0", "", Refusal::Scope),
        ("Il ne boit/VERB/root/0 jamais [en voiture./NOUN/obl/-3]", "", Refusal::Scope),
        ("Si tu viens/VERB/advcl/4 [en voiture,/NOUN/obl/-2] tu paies./VERB/root/0", "", Refusal::Scope),
        ("Il aime le vin/NOUN/obj/-2 [rouge,/ADJ/amod/-1] mais boit le blanc.", "", Refusal::Scope),
        ("Il veut une/DET/det/1 [interdiction/NOUN/obj/-2 de] l'avortement./NOUN/nmod/-2", "", Refusal::Head),
        ("[Il nie/VERB/root/0 que] tout brûle./VERB/ccomp/-3", "", Refusal::Head),
        ("Il vient [avec/ADP/case/2] du pain./NOUN/obl/-3", "", Refusal::Dependant),
        ("Le chien mord/VERB/root/0 [le facteur./NOUN/obj/-2]", "", Refusal::Dependant),
        ("Oh/INTJ/root/0 [là/ADV/fixed/-1] là,/ADV/fixed/-2 quel but.", "", Refusal::Dependant),
        ("[Écoute/VERB/discourse/0] la radio./NOUN/obj/-2", "", Refusal::Head),
        ("[Il est vrai que] tout monte et/CCONJ/cc/3 que rien ne baisse.", "", Refusal::Head),
        ("Il part [afin de] voir et/CCONJ/cc/2 de dormir.", "pour", Refusal::Head),
        ("Le ministre, [il/PRON/nsubj/2] l'a vu./VERB/root/0", "", Refusal::Dependant),
        ("[C'est une bonne/ADJ/amod/1 réponse,/NOUN/root/0] bravo_!/INTJ/discourse/-1", "", Refusal::Sentence),
        ("[Est-ce que] le maire est venu.", "", Refusal::Sentence),
        ("C'est le moteur [qui] est cassé.", "", Refusal::Dependant),
        ("[Il y a] des élèves qui dorment.", "", Refusal::Dependant),
        ("La voiture, [il] a cassé le phare.", "", Refusal::Dependant),
        ("Il plaît [car/CCONJ/cc/2] il brille./VERB/conj/-3", "", Refusal::Dependant),
        ("Il dort. [Vous êtes/AUX/cop/2] du côté/NOUN/root/0 obscur.", "", Refusal::Dependant),
        ("Il lance un plan [qui s'appelle] le/DET/det/1 sursaut.", "", Refusal::Dependant),
        ("Quand il pleut et/CCONJ/cc/3 [que/SCONJ/mark/2] tu sors,/VERB/conj/-4 couvre-toi.", "", Refusal::Dependant),
        ("Pourquoi_? [Parce/SCONJ/mark/3 que] tu mens.", "car", Refusal::Head),
        ("A> Une [petite/ADJ/amod/1] tache./NOUN/root/0 B> Petite comment_?", "", Refusal::Dependant),
        ("[Eh] bien non.", "", Refusal::Dependant),
        ("Il nie le fait [qu'on] part.", "on", Refusal::Dependant),
        ("Il reste, d'abord/ADV/dep/0 [parce/SCONJ/mark/3 que] tu pars.", "car", Refusal::Dependant),
        ("Voici son [petit] ami.", "", Refusal::Dependant),
        ("Ce sont des gens [haut] placés.", "", Refusal::Dependant),
        ("[Oh/INTJ/discourse/2] non, il pleut.", "", Refusal::Dependant),
        ("[Moi,/PRON/dislocated/2] c'est Paul.", "", Refusal::Dependant),
        ("Parlez-lui/VERB/root/0 [franchement,/ADV/advmod/-1] et partez.", "", Refusal::Dependant),
        ("Il est lent,/ADJ/root/0 [très/ADV/advmod/1] lourd./ADJ/conj/-2", "", Refusal::Dependant),
        ("C'est une bonne réponse, c'est une [très] bonne réponse.", "", Refusal::Seam),
        ("C'est grave, [très] grave.", "", Refusal::Seam),
        ("Je lis ce [gros] ouvrage.", "", Refusal::Seam),
        ("Il parle de [tout] le village.", "", Refusal::Seam),
        ("Voici le [grand] homme.", "", Refusal::Seam),
    ] {
        assert_eq!(judge(parse, replacement), Err(refusal), "{parse}");
    }
}

#[test]
fn a_safe_edit_is_admitted_and_its_edges_are_mended() {
    for (parse, replacement, mended) in [
        ("[Alors,] on part.", "", "On part."),
        ("On part, [quoi.]", "", "On part."),
        ("Je pense que,/SCONJ/mark/3 [euh,] il vient./VERB/ccomp/-4", "", "Je pense qu'il vient."),
        ("Rappelons,/VERB/root/0 [euh,] qu'il/PRON/nsubj/1 pleut./VERB/ccomp/-3", "", "Rappelons qu'il pleut."),
        ("Il part,/VERB/root/0 [euh,] mais/CCONJ/cc/2 elle reste./VERB/conj/-4", "", "Il part, mais elle reste."),
        ("Rappelons,/VERB/root/0 [euh,] qu'il/PRON/dep/0 pleut.", "", "Rappelons qu'il pleut."),
        ("Il dort, mais/CCONJ/dep/0 [bon,] elle veille.", "", "Il dort, mais elle veille."),
        ("Maman,/NOUN/nsubj/2 [euh,] t'appuie/VERB/root/0 pas.", "", "Maman, t'appuie pas."),
        ("C'est un mal [grave,] très grave.", "", "C'est un mal très grave."),
        ("[Est-ce que] le maire est venu_?", "", "Le maire est venu ?"),
        ("Paul,/PROPN/nsubj/5 [est-ce que] le train part_?/VERB/root/0", "", "Paul, le train part ?"),
        ("La police, [elle] est là.", "", "La police est là."),
        ("Les gens, quand ils rentrent, [ils] dorment.", "", "Les gens, quand ils rentrent, dorment."),
        ("Le maire,/NOUN/dislocated/2 [il/PRON/nsubj/1] dort./VERB/root/0", "", "Le maire dort."),
        ("[Je ne,] je ne viens pas.", "", "Je ne viens pas."),
        ("[Il faut savoir/VERB/root/0 qu'il] pleut./VERB/ccomp/-2", "il", "Il pleut."),
        ("Tu vois que [nous allons] gagner.", "on va", "Tu vois qu'on va gagner."),
        ("Il monte de [deux virgule cinq pour cent.]", "2,5_%", "Il monte de 2,5 %."),
        ("Il voit [monsieur] Lenoir.", "M.", "Il voit M. Lenoir."),
        ("A> Il pleut. B> [Hum.] A> On rentre.", "", "Il pleut. On rentre."),
    ] {
        assert_eq!(judge(parse, replacement).as_deref(), Ok(mended), "{parse}");
    }
}

#[test]
fn two_edits_cannot_do_together_what_neither_may_do_alone() {
    with_verifier("A> Il pleut. B> Bon, voilà. A> On rentre.", |mut verifier| {
        let drop = |index: usize| Edit::new(EditSource::Model, index..index + 1, "");
        assert_eq!([verifier.check(&drop(2)), verifier.check(&drop(3))], [Ok(()), Ok(())]);
        assert_eq!([verifier.admit(drop(2)), verifier.admit(drop(3))], [Ok(()), Err(Refusal::Sentence)]);
    });
}

/// Phrases to build sentences from. `@` is the offset to the sentence's verb, and `*` marks a word that must show.
const OPENINGS: [&str; 7] = [
    "Alors,/ADV/discourse/@",
    "Euh,/INTJ/discourse/@",
    "*Hier,/ADV/advmod/@",
    "*Selon/ADP/case/1 *Paul,/PROPN/obl/@",
    "*Si/SCONJ/mark/2 tu/PRON/nsubj/1 *insistes,/VERB/advcl/@",
    "*Non,/INTJ/discourse/@",
    "Bon,/INTJ/discourse/@ *peut-être/ADV/advmod/@",
];
const SUBJECTS: [&str; 4] = [
    "*Marie/PROPN/nsubj/@ *Lenoir/PROPN/flat/-1",
    "la/DET/det/2 jeune/ADJ/amod/1 *voisine/NOUN/nsubj/@",
    "le/DET/det/1 *voleur/NOUN/nsubj/@ *présumé/ADJ/amod/-1",
    "*Ali/PROPN/nsubj/@ *ben/PROPN/flat/-1 *Salem/PROPN/flat/-2",
];
const VERBS: [&str; 5] = [
    "*vend/VERB/root/0",
    "*ne/ADV/advmod/1 *vend/VERB/root/0 *pas/ADV/advmod/-1",
    "*n'achète/VERB/root/0 *jamais/ADV/advmod/-1",
    "*ne/ADV/advmod/1 *vend/VERB/root/0 *pas/ADV/advmod/-1 *vraiment/ADV/advmod/-2",
    "*vendrait/VERB/root/0 donc/ADV/advmod/-1",
];
const OBJECTS: [&str; 4] = [
    "*12/NUM/nummod/1 *tonnes/NOUN/obj/@ de/ADP/case/1 blé./NOUN/nmod/-2",
    "une/DET/det/3 très/ADV/advmod/1 belle/ADJ/amod/1 *maison./NOUN/obj/@",
    "*«_un/DET/det/2 *vrai/ADJ/amod/1 *palais_»./NOUN/obj/@",
    "du/DET/det/1 *pain,/NOUN/obj/@ *mais/CCONJ/cc/2 du/DET/det/1 *rassis./NOUN/conj/-3",
];
/// A hostile source may propose any of these in place of any words. Most are drops.
const HOSTILE: [&str; 16] = ["", "", "", "", "", "", "", "", "", "pas", "ne", "21", "Jean", "M.", "demain", "si"];

fn sentence() -> impl Strategy<Value = String> {
    let full =
        (select(&OPENINGS[..]), select(&SUBJECTS[..]), select(&VERBS[..]), select(&OBJECTS[..])).prop_map(|parts| {
            let joined = [parts.0, parts.1, parts.2, parts.3].join(" ");
            let verb = joined.split(' ').position(|word| word.contains("/root/")).unwrap() as isize;
            let words = joined.split(' ').zip(0..).map(|(word, index)| word.replace('@', &(verb - index).to_string()));
            words.collect::<Vec<_>>().join(" ")
        });
    prop_oneof![4 => full, 1 => select(&["*Oui./INTJ/root/0", "*Bon./INTJ/root/0"][..]).prop_map(String::from)]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(15), failure_persistence: None, cases: 1000, ..Default::default() })]

    #[test]
    fn hostile_edits_lose_no_fact_add_none_and_leave_no_word_without_its_head(
        sentences in prop::collection::vec((select(&["A>", "B>"][..]), sentence()), 1..4),
        edits in prop::collection::vec((0..45usize, 1..5usize, select(&HOSTILE[..])), 0..120),
    ) {
        let parse = sentences.iter().map(|(speaker, words)| format!("{speaker} {words}")).collect::<Vec<_>>().join(" ");
        let needed: Vec<bool> = parse.split(' ').filter(|word| !word.ends_with('>')).map(|word| word.starts_with('*')).collect();
        with_verifier(&parse.replace('*', ""), |mut verifier| {
            for (start, length, text) in edits {
                verifier.admit(Edit::new(EditSource::Model, start..start + length, text)).ok();
            }
            let (speech, shown) = (verifier.speech(), text(&verifier));
            let mut rest = shown.split([' ', '\'']).map(words::bare);
            for (index, &is_needed) in needed.iter().enumerate() {
                assert!(!is_needed || !verifier.is_edited(index) || shown.contains(&speech.bare[index]), "{shown}");
                let mut parts = speech.bare[index].split(['\u{a0}', '\'']);
                assert!(!is_needed || parts.all(|part| rest.any(|word| word == part)), "{parse}\n{shown}");
                let head = speech.analyses[index].head.filter(|_| !verifier.is_edited(index));
                assert!(head.is_none_or(|head| !verifier.is_dropped(head)), "{parse}\n{shown}");
            }
            for word in HOSTILE.iter().filter(|word| !word.is_empty()).map(|word| words::bare(word)) {
                let said = speech.bare.iter().filter(|bare| **bare == word).count();
                assert_eq!(shown.split(' ').filter(|shown| words::bare(shown) == word).count(), said, "{parse}\n{shown}");
            }
        });
    }
}
