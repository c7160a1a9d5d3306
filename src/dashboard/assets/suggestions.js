// The changes that the editor suggests for a cue, each applied with one key: undoing a cut or rewrite that condensing
// made, taking the other speech recogniser's reading, shortening a cue that is too fast, and stock wordings for sounds.

import { draft, isDeletion, isDoubtfulEdit, isFast, limits, markHeard, update } from "./draft.js";
import { restoration } from "./restoring.js";
import { isSameWord, keptIn, locate, range, runsOf, saidIn, saidText, shownWords } from "./said.js";
import { wordingsFor } from "./sounds.js";
import { DASH, fitted, spliced, textOf, wordsOf } from "./text.js";

const covers = ({ words: [first, last] }, index) => index >= first && index <= last;
const without = (list, gone) => list?.filter((item) => !gone.includes(item));

/** The edits whose text is still in the cue, with their places. */
const located = (cue, edits, side) => (edits ?? []).map((edit) => ({ edit, ...locate(cue, edit.at, edit[side]) })).filter(({ to }) => to);

function undoings(cue) {
  const edits = located(cue, cue.edits, "shown");
  const exact = edits.map(({ edit, from, to }) => {
    const fields = { edits: without(cue.edits, [edit]), dropped: without(cue.dropped, range(...edit.words)) };
    return { kind: "undo", from, to, text: edit.said, fields, edit, doubtful: isDoubtfulEdit(edit) };
  });
  const others = (cue.dropped ?? []).filter((index) => saidText(index) && !edits.some(({ edit }) => covers(edit, index)));
  const guessed = runsOf(others).map((run) => {
    const fields = { edits: cue.edits?.filter((edit) => !covers(edit, run[0])), dropped: without(cue.dropped, run) };
    return { kind: "undo", ...restoration(cue, run), fields };
  });
  return [...exact, ...guessed].sort((a, b) => a.from - b.from);
}

/** Suggests the other recogniser's words wherever the two recognisers disagreed. */
function otherReadings(cue) {
  const { words } = draft.transcript;
  const runs = runsOf(saidIn(cue).filter((index) => typeof words[index].alternative === "string"));
  if (!runs.length) return [];
  const [text, shown, kept] = [textOf(cue), shownWords(cue), keptIn(cue)];
  const replacements = located(cue, cue.edits, "shown").filter(({ edit }) => !isDeletion(edit));
  const placeOf = (index) => shown.find(({ said }) => said === index) ?? replacements.find(({ edit }) => covers(edit, index));
  return runs.flatMap((run) => {
    const places = run.filter((index) => kept.includes(index)).map(placeOf);
    if (!places.length || places.includes(undefined)) return [];
    const [first, last] = [places[0], places.at(-1)];
    // A number in figures may stand for more words than the disagreement covers.
    const indices = range(Math.min(first.edit?.words[0] ?? Infinity, run[0]), Math.max(last.edit?.words[1] ?? 0, run.at(-1)));
    const reading = indices.map((index) => words[index].alternative ?? words[index].text).filter(Boolean).join(" ");
    const old = text.slice(first.from, last.to);
    const [dash, stop] = [old.match(DASH)?.[0] ?? "", old.match(/\u00a0?[.,;:!?…]+$/)?.[0] ?? ""];
    if (reading) return { kind: "other", from: first.from, to: last.to, text: dash + reading + (/[\p{L}\p{N}]$/u.test(reading) ? stop : "") };
    // The other recogniser heard nothing here, so one of the spaces around the words goes too.
    if (first.from && !dash) return { kind: "other", from: first.from - 1, to: last.to, text: /[.!?…]/.test(stop) ? stop : "" };
    return { kind: "other", from: first.from, to: Math.min(last.to + 1, text.length), text: dash };
  });
}

/** For a cue that is too fast, suggests its `offers`: further cuts that condensing found but did not make. */
function offers(cue) {
  return located(cue, isFast(cue) ? cue.offers : [], "said").map(({ edit, from, to }) => {
    const isShown = (index) => wordsOf(edit.shown).some(({ text }) => isSameWord(text, saidText(index)));
    const gone = isDeletion(edit) ? range(...edit.words).filter((index) => !isShown(index)) : [];
    const fields = {
      offers: without(cue.offers, [edit]),
      edits: [...(cue.edits ?? []), { ...edit, at: from }].sort((a, b) => a.at - b.at),
      dropped: [...new Set([...(cue.dropped ?? []), ...gone])].sort((a, b) => a - b),
    };
    return { kind: "shorten", from, to, text: edit.shown, fields, edit };
  });
}

/** Each suggestion has a `kind`, and puts its `text` in place of the characters from `from` to `to`. */
export function suggestionsFor(cue) {
  const wordings = wordingsFor(cue).map((text) => ({ kind: "wording", from: 0, to: textOf(cue).length, text }));
  return [...otherReadings(cue), ...undoings(cue), ...offers(cue), ...wordings];
}

/** Applies a suggestion to the cue, and marks the cue as checked. */
export function follow(cue, { from, to, text, fields }, firstLook) {
  markHeard([cue.id]);
  update([fitted(spliced({ ...cue, ...fields }, from, to, text, firstLook), limits().line_width)]);
}
