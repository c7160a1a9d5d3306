//! Decides the punctuation between two words that a drop has brought together.

use super::speech::Speech;

/// No comma parts a phrase in one of these relations (of Universal Dependencies) from a head that comes after it.
const LEANS_RIGHT: [&str; 11] = ["nsubj", "det", "case", "mark", "cc", "aux", "cop", "amod", "nummod", "expl", "obj"];
/// No comma parts a phrase in one of these relations from a head that comes before it.
const LEANS_LEFT: [&str; 14] = [
    "nsubj",
    "obj",
    "obl:arg",
    "obl:agent",
    "obl:mod",
    "obl",
    "xcomp",
    "ccomp",
    "nmod",
    "amod",
    "acl",
    "advmod",
    "fixed",
    "advcl:cleft",
];

/// The punctuation to show after token `left` once the tokens between it and `right` are dropped, and whether the two
/// are one phrase. In this file's examples, dropped words are in square brackets.
pub fn between<'s>(speech: &'s Speech, left: usize, right: usize) -> (&'s str, bool) {
    let (dropped, last) = (left + 1..right, right - 1);
    let (own, theirs) = (speech.marks_after(left), speech.marks_after(last).trim_start_matches(['~', '-']));
    // A comma inside the dropped words may be all that parts two clauses: "il part en fait, et puis il revient".
    let has_comma = dropped.clone().any(|index| speech.marks_after(index) == ",");
    let theirs = if theirs.is_empty() && has_comma && speech.analyses[last].filler > 0.5 { "," } else { theirs };
    let stumbled = dropped.clone().any(|index| speech.analyses[index].restart > 0.5 || speech.is_broken(index))
        || speech.bare[right..].iter().take(2).any(|again| *again == speech.bare[last]);
    let is_tight = if !stumbled && needs_comma(speech, left, right, theirs) {
        false
    } else if !stumbled && is_doubling_subject(speech, last) {
        // "Le ministre, il a dit" loses its comma, but "les gens, quand ils rentrent, ils dorment" keeps both.
        !closes_aside(speech, left)
    } else {
        // A comma that opens the dropped words, with none to close them, belongs to the word before.
        let may_lean = stumbled || own != "," || has_comma || !theirs.is_empty();
        is_linked(speech, left, right)
            || (may_lean && (leans(speech, left, right) || (own == "," && completes_verb(speech, left, right))))
    };
    let cuts_in = speech.analyses[left].class == "VERB"
        && speech.language.prepositions.has(&speech.bare[last])
        && speech.language.clause_openers.has(speech.language.first_word(&speech.bare[right]));
    let is_pause = matches!(theirs, "" | "," | "..." | "…");
    let marks = match own {
        "" | "," if !is_pause => theirs,
        "," if is_tight => "",
        // After a stumble, only a clause that cuts in needs the comma: "il s'attaque [à], je ne sais pas, à nous".
        "" if theirs == "," && !is_tight && (!stumbled || cuts_in) => ",",
        _ => own,
    };
    (marks, is_tight)
}

/// Whether the words alone show that a comma must stay: "ce qui m'inquiète, [en fait,] c'est", "à cinq heures, [euh,]
/// non, à six", "elles jouent [entre elles], et on le voit". `theirs` is the punctuation after the dropped words.
fn needs_comma(speech: &Speech, left: usize, right: usize, theirs: &str) -> bool {
    let (lists, class) = (&speech.language.condensing, |index: usize| speech.analyses[index].class.as_str());
    let is_set_off = speech.marks_after(right) == "," && matches!(class(right), "ADV" | "INTJ");
    let had_comma = speech.marks_after(left) == "," && (is_set_off || lists.resuming_words.has(&speech.bare[right]));
    !is_conjunction(speech, left) && (had_comma || (theirs == "," && class(right) == "CCONJ" && class(left) == "VERB"))
}

/// Whether a token is a subject pronoun whose verb stays, so that the noun before it becomes the subject.
fn is_doubling_subject(speech: &Speech, index: usize) -> bool {
    speech.language.condensing.antecedents.contains_key(&speech.bare[index])
        || (speech.analyses[index].relation == "nsubj" && speech.analyses[index].class == "PRON")
}

/// Whether a token ends an aside that a comma opened: ", quand ils rentrent," or ", tout à l'heure,". A noun phrase
/// is no aside, unless it renames the one before.
fn closes_aside(speech: &Speech, index: usize) -> bool {
    let mut inner = speech.sentence_of(index).start + 1..=index;
    let opening = inner.rfind(|&other| speech.marks_after(other - 1) == ",");
    opening.is_some_and(|opening| {
        // Only the words after the last "et" or "mais" count.
        let words = speech.analyses[opening..=index].rsplit(|word| word.class == "CCONJ").next().unwrap_or_default();
        let first = words.first().map_or("", |word| word.class.as_str());
        !matches!(first, "DET" | "PROPN" | "NOUN" | "NUM" | "PRON") || words.iter().any(|word| word.relation == "appos")
    })
}

/// Whether the words alone show that no comma can stand here: "mais [bon,] il part", "rappelons, [euh,] qu'il pleut".
fn is_linked(speech: &Speech, left: usize, right: usize) -> bool {
    let (language, class) = (speech.language, speech.analyses[left].class.as_str());
    // In "qu'elle appelle, qu'elle insiste", the second clause stands beside the first.
    let next = &speech.analyses[right];
    let verb = next.head.filter(|&head| head > right).map_or(next, |head| &speech.analyses[head]);
    let is_listed = matches!(verb.relation.as_str(), "conj" | "parataxis");
    let is_participle = next.class == "VERB" && speech.stem(right) == speech.bare[right];
    (speech.marks_after(left).is_empty() && matches!(class, "CCONJ" | "SCONJ" | "ADP" | "DET"))
        || (left > speech.sentence_of(left).start && is_conjunction(speech, left))
        || (is_participle && language.auxiliaries.has(speech.stem(left)))
        || (class == "VERB"
            && !is_listed
            && language.condensing.repeated_links.has(language.first_word(&speech.bare[right]))
            && next.class != "DET")
}

/// Whether a verb is followed by a noun phrase with no verb of its own, which must then complete it: "ce n'est pas,
/// [tout simplement,] de la main-d'œuvre".
fn completes_verb(speech: &Speech, left: usize, right: usize) -> bool {
    let is_verb = |index: usize| speech.is_verb_or_auxiliary(index);
    let end = speech.sentence_of(right).end;
    let last = (right..end).find(|&index| !speech.marks_after(index).is_empty()).unwrap_or(end - 1);
    (is_verb(left) || speech.language.verb_negations.has(&speech.bare[left]))
        && matches!(speech.analyses[right].class.as_str(), "DET" | "ADP")
        && !(right..=last).any(is_verb)
        && !matches!(speech.analyses[right].head.map(|noun| &*speech.analyses[noun].relation), Some("nsubj" | "conj"))
}

/// Whether the grammar ties the phrase that ends at `left` to the one that starts at `right`.
fn leans(speech: &Speech, left: usize, right: usize) -> bool {
    // The model's dependency tree can have a cycle, so the walk up it stops after this many words.
    const DEEPEST: usize = 16;
    let analysis = |index: usize| &speech.analyses[index];
    if analysis(left).relation.is_empty() {
        return speech.language.bond(&speech.bare[left], &speech.bare[right]).is_some();
    }
    let ancestry = |index: usize| std::iter::successors(Some(index), |&index| analysis(index).head).take(DEEPEST);
    let opens_clause = analysis(right).relation == "nsubj"
        || speech.language.clause_openers.has(speech.language.first_word(&speech.bare[right]));
    let closing = analysis(ancestry(left).take_while(|&index| index <= left).last().unwrap_or(left));
    if closing.head.is_some_and(|head| head >= right) {
        // In "je suis, je sais pas, curieux", another clause cuts in.
        let cuts_in = matches!(closing.relation.as_str(), "aux" | "cop" | "nsubj" | "obj") && opens_clause;
        let is_verb = matches!(analysis(right).class.as_str(), "VERB" | "AUX" | "PRON")
            || speech.language.pronouns.has(&speech.bare[right]);
        // A name before anything but its verb is someone being addressed.
        let cuts_in = cuts_in || (closing.relation == "nsubj" && !is_verb);
        return (closing.relation == "advmod" && closing.head == Some(right))
            || (LEANS_RIGHT.contains(&closing.relation.as_str()) && !cuts_in);
    }
    let opening = analysis(ancestry(right).take_while(|&index| index >= right).last().unwrap_or(right));
    // In "il a dit, il faut partir", the comma stands for "que".
    let is_quoted =
        opening.relation == "ccomp" && analysis(right).class != "SCONJ" && !speech.bare[right].contains("qu'");
    opening.head.is_some() && !is_quoted && LEANS_LEFT.contains(&opening.relation.as_str())
}

/// A noun may be spelt like a conjunction: "le car".
fn is_conjunction(speech: &Speech, index: usize) -> bool {
    speech.language.conjunctions.has(&speech.bare[index]) && speech.analyses[index].class != "NOUN"
}
