// Puts words that condensing dropped back into a cue, where the edit cannot simply be undone: the cue comes from an
// older job that recorded no edits, or the reviewer has changed that part of its text. The place for the words is found
// from the words around them.

import { draft } from "./draft.js";
import { isSameWord, keptIn, saidText, shownWords } from "./said.js";
import { DASH, partners, textOf } from "./text.js";

const ELISION = /^(\p{L}+)['’](.+)$/u;
const CLOSING = /\u00a0?[.,;:!?…]*$/;
const lettersOf = (words) => [...words.join("").toLowerCase()];
const likeness = (a, b) => partners(lettersOf(a), lettersOf(b)).filter((at) => at >= 0).length;
const speakerOf = (index) => draft.transcript.words[index]?.speaker;
const startsLike = (word, stem) => word.toLowerCase().replace(DASH, "").startsWith(stem.toLowerCase());

/** Whether condensing made `word` by joining `left` and `right`: "qu'il" from "que" and "il", or "du" from "de" and "le". */
function isContraction(word, left, right) {
  const [, stem, rest] = word.replace(DASH, "").match(ELISION) ?? [];
  if (stem) return isSameWord(rest, right) && (startsLike(left, stem) || isSameWord(left, stem));
  return /^(du|des|aux?)$/i.test(word) && /^(de|à) les?$/i.test(`${left.replace(",", "")} ${right}`);
}

/** Whether `word` is the full form of the elided word that opens `dropped`: "le" for "l'énorme". */
function isFullForm(word, dropped) {
  const [, stem] = dropped.match(ELISION) ?? [];
  return Boolean(stem) && startsLike(word, stem) && word.replace(DASH, "").length === stem.length + 1;
}

/** The change that puts back `run`, a run of Transcript indices: `text` goes in place of the characters from `from` to `to`. */
export function restoration(cue, run) {
  const [text, shown, kept] = [textOf(cue), shownWords(cue), keptIn(cue)];
  const [previous, next] = [run[0] - 1, run.at(-1) + 1];
  // The nearest words on each side that are as they were said. Between them stand words that have been rewritten.
  const before = shown.findLastIndex(({ said }) => said < run[0]);
  const after = [...shown, { said: Infinity }].findIndex(({ said }) => said > run[0]);
  const rewritten = shown.slice(before + 1, after);
  const saidBefore = kept.filter((index) => index > (shown[before]?.said ?? -1) && index < run[0]).map(saidText);
  const saidAfter = kept.filter((index) => index > run[0] && index < (shown[after]?.said ?? Infinity)).map(saidText);
  const words = run.map(saidText);

  /** Writes `pieces` over the shown words from `first` to `last`. A speaker's dash stays in front. */
  const over = (first, last, pieces) => {
    const dash = first.text.match(DASH)?.[0] ?? "";
    return { from: first.from, to: last.to, text: dash + pieces.join(" ").replace(dash && DASH, "") };
  };
  const contraction = saidBefore.length && saidAfter.length && rewritten.find((word) => isContraction(word.text, saidBefore.at(-1), saidAfter[0]));
  if (contraction) return over(contraction, contraction, [saidBefore.at(-1), ...words, saidAfter[0]]);
  const fullForm = !saidBefore.length && rewritten.find((word) => isFullForm(word.text, words[0]));
  if (fullForm) return over(fullForm, fullForm, words);

  // How many of the rewritten words go before the run.
  let count = saidAfter.length ? 0 : rewritten.length;
  if (saidBefore.length && saidAfter.length) {
    const texts = rewritten.map((word) => word.text);
    const expected = (texts.length * saidBefore.length) / (saidBefore.length + saidAfter.length);
    const score = (at) => likeness(texts.slice(0, at), saidBefore) + likeness(texts.slice(at), saidAfter) - Math.abs(at - expected) / 2;
    [count] = [...texts.keys(), texts.length].sort((a, b) => score(b) - score(a));
  } else if (after === shown.length && !saidBefore.length && before >= 0) count = 0;

  // The two neighbours get back the capital, the comma or the stop that condensing moved.
  const [left, right] = [shown[before + count], shown[before + count + 1]];
  const asSaid = (word, index) => {
    const [own, said] = [word.text.replace(DASH, ""), saidText(index)];
    if (word.said === index) return said;
    if (index === previous) return saidBefore.length ? own.replace(CLOSING, said.match(CLOSING)[0]) : own;
    return saidAfter.length && own.charAt(0).toLowerCase() === said.charAt(0) ? said.charAt(0) + own.slice(1) : own;
  };
  if (!left && !right) return { from: 0, to: text.length, text: words.join(" ") };
  if (!left) return over(right, right, [...words, asSaid(right, next)]);
  if (!right) return over(left, left, [asSaid(left, previous), ...words]);
  const space = text.slice(left.to, right.from);
  if (!DASH.test(right.text)) return over(left, right, [`${asSaid(left, previous)}${space}${words[0]}`, ...words.slice(1), asSaid(right, next)]);
  // At a change of speaker, the words go to whoever said them.
  const opensTurn = speakerOf(run[0]) !== speakerOf(previous);
  return opensTurn ? over(right, right, [...words, asSaid(right, next)]) : over(left, left, [asSaid(left, previous), ...words]);
}
