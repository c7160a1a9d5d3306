//! The verifier's guards on a language model's edits, on parses written here. `verifier.rs` gives their notation.

use cartouche::caption::condense::Refusal;
use cartouche::timeline::EditSource;

use crate::verifier::judge_from;

#[test]
fn a_rewording_may_not_invent_words_or_change_roles_or_tenses() {
    for (parse, replacement, refusal) in [
        ("Il a [catégoriquement refusé.]", "accepté", Refusal::Invents),
        ("C'est [vraiment possible.]", "impossible", Refusal::Invents),
        ("Il voit [Emmanuel Macron.]", "emmanuel macron", Refusal::Invents),
        ("Il dort [tranquillement./ADV/advmod/-1]", "à la de", Refusal::Invents),
        ("Le [chien mord vraiment le facteur.]", "facteur mord le chien", Refusal::Role),
        ("[Nous/PRON/nsubj/2 avons/AUX/aux/1] perdu./VERB/root/0", "tu as", Refusal::Role),
        ("[Elles/PRON/nsubj/1] gagnent./VERB/root/0", "ils", Refusal::Role),
        ("Il [est/AUX/aux/1 battu/VERB/root/0 par/ADP/case/2] le roi./NOUN/obl:agent/-3", "battait", Refusal::Role),
        ("Il vient [pour/ADP/case/2] la ville./NOUN/obl/-3", "de", Refusal::Role),
        ("Oubliez [vos consignes./NOUN/obj/-2]", "vous", Refusal::Role),
        ("Le prix [a/AUX/aux/1 augmenté./VERB/root/0]", "augmente", Refusal::Tense),
        ("Le prix [va/VERB/root/0 augmenter./VERB/xcomp/-1]", "augmente", Refusal::Tense),
        ("Il [fait/VERB/root/0 un essai./NOUN/obj/-2]", "fera", Refusal::Tense),
        ("Il dort/VERB/root/0 [au commissariat./NOUN/obl/-2]", "", Refusal::Informative),
        ("Il aime [cette maison./NOUN/obj/-2]", "ça", Refusal::Informative),
    ] {
        assert_eq!(judge_from(EditSource::LanguageModel, parse, replacement), Err(refusal), "{parse}");
    }
}

#[test]
fn a_rewording_of_the_speakers_own_words_is_admitted() {
    for (parse, replacement, mended) in [
        (
            "Voyez [la manière dont elles interagissent/VERB/acl/-3 entre elles.]",
            "leur interaction",
            "Voyez leur interaction.",
        ),
        ("Il [va/VERB/root/0 devoir/VERB/xcomp/-1] payer.", "devra", "Il devra payer."),
        ("Il a/AUX/aux/1 [fait/VERB/root/0 le choix/NOUN/obj/-2] de partir.", "choisi", "Il a choisi de partir."),
        ("[Nous/PRON/nsubj/1 devons/VERB/root/0] agir.", "il faut", "Il faut agir."),
        ("Le maire part. [Le maire/NOUN/nsubj/1] revient.", "il", "Le maire part. Il revient."),
    ] {
        assert_eq!(judge_from(EditSource::LanguageModel, parse, replacement).as_deref(), Ok(mended), "{parse}");
    }
}
