//! Each kind of cut, beside the sentences that look like it and must stay whole.

use serde_json::json;

use crate::{BREATHLESS, assert_each, caption, lines, settings, spoken, squeezed};

fn assert_cuts(cut: &[(&str, &str)], whole: &[&str]) {
    let cases: Vec<_> = cut.iter().copied().chain(whole.iter().map(|&said| (said, said))).collect();
    assert_each(&cases, squeezed);
}

#[test]
fn a_pronoun_that_doubles_its_subject_goes() {
    assert_cuts(
        &[
            ("Moi, je ne prends jamais le train.", "Je ne prends jamais le train."),
            ("Ça, c'est le travail du maire.", "C'est le travail du maire."),
            ("Les voisins, ils ont vendu leur maison.", "Les voisins ont vendu leur maison."),
        ],
        &[
            "Moi aussi, je prends le train.",
            "Nous nous levons à l'aube.",
            "Le ministre, il l'a vu à la gare.",
            "La voiture, il a cassé le phare.",
        ],
    );
}

#[test]
fn what_a_conjunction_can_carry_over_goes() {
    assert_cuts(
        &[("On en trouve dans les gares et dans les ports.", "On en trouve dans les gares et les ports.")],
        &["Il ouvre la porte et elle allume la lampe.", "Il ne dort pas et il travaille."],
    );
}

#[test]
fn a_relative_clause_becomes_an_adjective_unless_it_is_the_point() {
    assert_cuts(
        &[("Il cite une enquête qui a été réalisée par le syndicat.", "Il cite une enquête réalisée par le syndicat.")],
        &[
            "C'est le moteur qui est cassé.",
            "Il cite une enquête qui est ancienne mais qui tient.",
            "Il cite une enquête qui n'est pas finie.",
        ],
    );
}

#[test]
fn a_statement_loses_its_frame_but_not_its_hedge() {
    assert_cuts(
        &[("Je voudrais juste vous dire que les loyers ont augmenté.", "Les loyers ont augmenté.")],
        &[
            "C'est vrai que les loyers ont augmenté ?",
            "C'est vrai que les loyers montent et que les salaires baissent.",
            "Il y a des élèves qui dorment en classe.",
            "Je crois que les loyers ont augmenté.",
            "Il paraît que les loyers ont augmenté.",
            "C'est un homme qui aime rire.",
            "Ce n'est pas Durand qui a marqué le but.",
        ],
    );
}

#[test]
fn a_parenthesis_goes_unless_it_corrects_or_belongs_to_the_sentence() {
    assert_cuts(
        &[
            ("Le budget, vous l'avez compris, sera voté lundi.", "Le budget sera voté lundi."),
            ("On a vendu la maison et le jardin, voilà.", "On a vendu la maison et le jardin."),
        ],
        &["Le problème, vous l'avez compris avant le maire.", "Il a perdu la montre, je veux dire, la bague."],
    );
}

#[test]
fn a_phrase_goes_only_if_what_is_left_still_tells_something() {
    assert_cuts(
        &[("Le maire dénonce une erreur vraiment grave.", "Le maire dénonce une erreur grave.")],
        &[
            "Il a rencontré le maire pendant la fête.",
            "On va dans la mauvaise direction.",
            "C'est une magnifique maison de campagne.",
            "Il est interdit de fumer dans les gares.",
            "Il a mis le lait dans le frigo.",
            "Il n'a pas rencontré le maire pendant la fête.",
            "Il a perdu 20 francs pendant la fête.",
            "Il a tué son frère par accident.",
            "Après tu le retires du feu.",
            "Elle joue bien ce rôle.",
            "Le texte est juridiquement fragile.",
            "On fait tout pour sauver l'usine.",
        ],
    );
}

#[test]
fn the_manner_of_a_deed_stays_and_mere_emphasis_goes() {
    assert_cuts(
        &[("Il faut évidemment augmenter les salaires.", "Il faut augmenter les salaires.")],
        &[
            "Le préfet reconnaît ouvertement avoir commis une erreur.",
            "Le ministre ne peut pas continuer infiniment à couvrir ces actes.",
            "J'ai vaguement posé une question à ma sœur.",
            "Les députés ont adopté cette nuit, de justesse, le plafonnement des frais.",
            "Il faut réviser en profondeur la doctrine de la police.",
            "Il a répondu de façon sarcastique au journaliste.",
            "Et alors ?",
        ],
    );
}

#[test]
fn a_contraction_is_made_only_where_its_grammar_fits() {
    assert_cuts(
        &[
            ("Il travaille au sein de la mairie.", "Il travaille dans la mairie."),
            ("Il a attendu huit heures.", "Il a attendu 8 heures."),
        ],
        &[
            "Il part afin de voir la mer et de dormir.",
            "Il parle à l'issue de réunions tendues.",
            "C'est ainsi que le maire travaille.",
            "Tout est en fonction de la météo.",
            "Il a vu le premier ministre.",
            "Il a dit : « Je pars lorsque tout est prêt. »",
        ],
    );
}

#[test]
fn an_abandoned_sentence_goes_but_an_answer_stays() {
    let dialogue = |middle: &str| {
        let said = format!("S1> Le train arrive à Paris. Il repart pour Lyon. {middle} Il repart pour Brest.");
        let shown = lines(&caption(&spoken(&said, BREATHLESS), &settings(json!({})))).join(" ");
        shown.replace("-Le train arrive à Paris. Il repart pour Lyon. ", "").replace("Il repart pour Brest.", "…")
    };
    for (said, shown) in [
        ("S2> D'accord. S1>", "-D'accord. -…"),
        ("Et puis… Il arrive à Nice.", "Il arrive à Nice. …"),
        ("S2> Oui, il roule sur la côte.", "-Oui, il roule sur la côte. …"),
        ("Il est plein ? S2> Oui. S1>", "Il est plein ? -Oui. -…"),
        ("Il est plein ? S2> Oui, il roule sur la côte.", "Il est plein ? -Oui, il roule sur la côte. …"),
        ("S2> Non. S1>", "-Non. -…"),
        ("Je vous aime…", "Je vous aime… …"),
    ] {
        assert_eq!(dialogue(said), shown);
    }
}

#[test]
fn a_first_word_that_the_rest_needs_stays() {
    assert_cuts(&[], &["Très heureuse et fière de lui."]);
    assert!(!squeezed("Et bien le soir, on ferme la porte.").starts_with("Bien"));
}

#[test]
fn an_exclamation_is_not_a_restart() {
    assert!(!squeezed("Il marque du pied droit. Oh la la.").ends_with("Oh la."));
}

#[test]
fn each_side_of_an_either_keeps_its_preposition() {
    assert_cuts(&[], &["Ce métier s'exerce ou dans le privé, ou dans le public."]);
}

#[test]
fn a_name_that_is_spelt_like_a_hesitation_stays_before_its_apposition() {
    assert_cuts(
        &[("Bah, le gardien a arrêté deux tirs.", "Le gardien a arrêté deux tirs.")],
        &["Bah, le gardien guinéen, a arrêté le tir.", "Eu, en Seine-Maritime, accueillera la course."],
    );
}

#[test]
fn a_hesitation_that_corrects_a_figure_stays() {
    assert_cuts(&[], &["Il y avait quinze, euh, cinquante blessés.", "Il revient mardi, euh, mercredi."]);
}

#[test]
fn an_adverb_that_dates_an_apposition_or_adds_to_the_last_sentence_stays() {
    assert_cuts(&[], &["Le ministre, alors âgé de 40 ans, a démissionné.", "Il est malade. Sa sœur tousse aussi."]);
}

#[test]
fn commas_still_part_the_phrases_that_a_drop_brings_together() {
    assert_cuts(
        &[
            ("Tu as oublié, mais ton gamin, il se souvient.", "Tu as oublié, mais ton gamin se souvient."),
            ("Ce qui m'inquiète, en fait, c'est le prix.", "Ce qui m'inquiète, c'est le prix."),
        ],
        &[],
    );
    for (said, kept) in [
        ("Le chien pleurait, alors je suis descendue et l'eau, elle était déjà là.", "l'eau était"),
        ("Il se lève à cinq heures, euh, non, cinq heures et demie.", "heures, non,"),
        ("On a peur que ça s'attaque à, je ne sais pas, à nos vêtements.", "attaque, je"),
        ("J'ai, en effet, condamné cette intervention.", "J'ai condamné"),
    ] {
        assert!(squeezed(said).contains(kept), "{}", squeezed(said));
    }
    let shown = squeezed("La femme du maire, ce matin, elle avait un bleu.");
    assert!(shown.starts_with("La femme du maire, ce matin, "), "{shown}");
}

#[test]
fn a_clause_stays_if_the_next_would_join_the_one_before() {
    let shown = squeezed("C'est un système injuste. Et je m'excuse de vous le dire, mais c'est votre système.");
    assert!(!shown.contains(". Mais"), "{shown}");
    let shown = squeezed("La nuit je suis au four, ça veut dire qu'à la maison il n'y a personne.");
    assert!(!shown.contains("four, à la maison"), "{shown}");
}

#[test]
fn a_rewording_that_fits_only_some_contexts_is_never_made() {
    assert_cuts(
        &[],
        &[
            "Ils ont ressenti la même chose.",
            "Il a bâti le projet à partir d'une ruine.",
            "La situation est difficile.",
        ],
    );
}

#[test]
fn no_drop_leaves_half_a_restart_or_makes_a_new_repeat() {
    for (said, wrong) in [
        ("Soit j'augmente, soit je, enfin, soit je ferme, il y a pas 36 solutions.", "soit soit"),
        ("Le directeur, il a même pas, il a même pas levé les yeux.", "directeur, a"),
        ("Que des policiers tuent et justement tuent sans raison est un problème.", "tuent et tuent"),
        ("Mais, euh, c'est un début.", "Mais, c'est"),
        ("Elle a souri, et après, ben, après elle m'a fait coucou.", "après, après"),
        ("Je ne suis pas sûr, mais, euh, mais ça y ressemble.", "mais mais"),
    ] {
        assert!(!squeezed(said).contains(wrong), "{}", squeezed(said));
    }
}

#[test]
fn a_noun_keeps_the_adjective_and_the_verb_that_tell_which_one_is_meant() {
    assert_cuts(
        &[],
        &[
            "Il cite un plan de Gérald Durand, qui s'appelle le Beauvau de la sécurité.",
            "La violence est une souffrance pour des familles françaises qui n'osent plus sortir.",
        ],
    );
}

#[test]
fn a_feeling_a_time_and_a_will_are_not_padding() {
    for (said, kept) in [
        ("Lieutenant Morvan. Je suis désolée, je vais essayer de faire vite.", "désolée"),
        ("Et ce qui me rend dingue, c'est qu'on n'y est pour rien, nous.", "dingue"),
        ("Il faut être prudent, parce que rien, pour l'instant, ne permet de le confirmer.", "pour l'instant"),
        ("Chez un adolescent, son horloge est naturellement décalée.", "naturellement"),
        ("Il faut les aider pour qu'ils puissent d'eux-mêmes partir.", "d'eux-mêmes"),
        ("Et ce qui me met en colère, c'est qu'on nous a fait refaire le quai.", "colère"),
        ("Ce qu'on nous dit, ici, c'est que la ligne va fermer.", "nous dit"),
        ("Vous ne prenez que ceux qui s'en seraient sortis de toute façon ?", "de toute façon"),
    ] {
        assert!(squeezed(said).contains(kept), "{}", squeezed(said));
    }
}

#[test]
fn clauses_stay_apart_and_a_verb_stays_with_what_completes_it() {
    for (said, wrong) in [
        ("Je voudrais répondre, moi, très clairement en m'appuyant sur mon bilan.", "répondre, clairement"),
        ("On parle des banlieues, de l'exclusion sociale, c'est vraiment souvent très lié.", "sociale, souvent"),
        ("Je reviens sur le logement social puisque vous savez que c'est vraiment une des priorités.", "social c'est"),
        ("Est-ce que ce n'est pas, tout simplement, de la main-d'œuvre bon marché ?", "pas, de"),
        ("On est censé avoir, encore une fois, la grande cause du quinquennat.", "avoir, la"),
        ("Il y a 25 % de détenus dans les prisons, qui manquent de place, qui sont étrangers.", "place, étrangers"),
    ] {
        assert!(!squeezed(said).contains(wrong), "{}", squeezed(said));
    }
}

#[test]
fn an_item_of_a_list_stays_though_it_repeats_a_noun() {
    let said = "Il faut investir dans la police de proximité, dans la police judiciaire, et réviser la doctrine.";
    assert!(squeezed(said).contains("police judiciaire"), "{}", squeezed(said));
}

#[test]
fn a_cleft_a_question_and_a_link_keep_the_words_that_make_their_point() {
    for (said, kept) in [
        ("C'est moi qui lui ai dit de partir.", "C'est moi qui"),
        ("Et c'est ensemble que nous avons décidé de partir.", "ensemble"),
        ("Nos soldats ont sacrifié leur vie pour 83 d'entre eux.", "d'entre eux"),
        ("Il ne sert à rien d'exposer davantage nos soldats.", "davantage"),
        ("Il faut saluer l'élection qui s'est très bien passée.", "qui s'est"),
        ("Une voiture blanche. Enfin, blanche, grise.", "Enfin, blanche"),
        ("Vous voyez où on en est là ?", "Vous voyez où"),
        ("Il a été courageux, puisque, contrairement à ce que disait Paul, le sujet est ancien.", "puisque"),
        ("Je voudrais saluer le fait que vous ayez dit la vérité.", "le fait que"),
        ("Si on veut recommencer à légiférer, etc. je pense qu'on se trompe.", "etc."),
        ("C'est la manière dont elles interagissent entre elles, et ce qu'il dit sur la photo est juste.", ", et ce"),
    ] {
        assert!(squeezed(said).contains(kept), "{}", squeezed(said));
    }
}

#[test]
fn a_sentence_that_echoes_an_earlier_one_keeps_its_verb() {
    let said = "S1> Le train arrive à Paris. Il repart pour Lyon. Le train arrive à Nice. Il repart pour Brest. \
        S2> Vous confirmez ? Parce que c'est important. S1> Oui.";
    for genre in ["politique", "jeu"] {
        let shown = lines(&caption(&spoken(said, BREATHLESS), &settings(json!({"genre": genre})))).join(" ");
        assert!(shown.contains("arrive à Nice"), "{shown}");
    }
}
