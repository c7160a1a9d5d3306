// Aligns a cue's text with the Transcript words (what was said) that it stands for, and keeps that link when cues are
// joined or split. `cue.words` holds the first and last of their indices, and `cue.dropped` those that condensing cut.

import { draft } from "./draft.js";
import { mapEdits, partners, textOf, wordsOf } from "./text.js";

/** How far from its recorded offset an edit's text is looked for. Saving tidies spaces, which moves it a little. */
const OFFSET_SLACK = 4;
const LETTERS = /[\p{L}\p{N}]/gu;
const collator = new Intl.Collator("fr", { sensitivity: "accent", ignorePunctuation: true });

/** Whether two words differ only in case and punctuation. */
export const isSameWord = (a, b) => collator.compare(a, b) === 0;
export const saidText = (index) => draft.transcript.words[index]?.text ?? "";
export const range = (first, last) => Array.from({ length: last - first + 1 }, (_, offset) => first + offset);

/** The indices of the Transcript words that a cue stands for. */
export function saidIn(cue) {
  const [first, last] = cue.words ?? [0, -1];
  return range(first, Math.min(last, draft.transcript.words.length - 1));
}

export const keptIn = (cue) => saidIn(cue).filter((index) => !cue.dropped?.includes(index));

/** The cue's words. One that is still as it was said has the index of its Transcript word, as `said`. */
export function shownWords(cue) {
  const [shown, kept] = [wordsOf(textOf(cue)), keptIn(cue)];
  const found = partners(shown.map(({ text }) => text), kept.map(saidText), isSameWord);
  return shown.map((word, index) => ({ ...word, said: kept[found[index]] }));
}

/** Groups rising indices into runs of neighbours. */
export function runsOf(indices) {
  const runs = [];
  for (const index of indices) {
    if (runs.at(-1)?.at(-1) === index - 1) runs.at(-1).push(index);
    else runs.push([index]);
  }
  return runs;
}

/** Where `text` starts a word of the cue, at or near the offset `at`. Undefined if the reviewer has changed it. */
export function locate(cue, at, text) {
  const flat = textOf(cue).replaceAll("\n", " ");
  const starts = range(Math.max(at - OFFSET_SLACK, 0), at + OFFSET_SLACK).sort((a, b) => Math.abs(a - at) - Math.abs(b - at));
  const from = starts.find((start) => flat.startsWith(text, start) && !/[\p{L}\p{N}]/u.test(flat[start - 1] ?? ""));
  return from === undefined ? undefined : { from, to: from + text.length };
}

/** Joins cues into one that has all their lines. */
export function joined(cues) {
  const offsets = cues.map((_, index) => cues.slice(0, index).reduce((sum, cue) => sum + (cue.lines.length && textOf(cue).length + 1), 0));
  const said = cues.flatMap((cue) => cue.words ?? []);
  return {
    ...cues[0],
    end: Math.max(...cues.map((cue) => cue.end)),
    words: said.length ? [Math.min(...said), Math.max(...said)] : undefined,
    dropped: cues.flatMap((cue) => cue.dropped ?? []),
    flags: [...new Set(cues.flatMap((cue) => cue.flags))],
    lines: cues.flatMap((cue) => cue.lines),
    ...mapEdits((name) => cues.flatMap((cue, index) => cue[name]?.map((edit) => ({ ...edit, at: edit.at + offsets[index] })) ?? [])),
  };
}

/** `parts` hold the text of the cue `whole`, cut up. Gives each its share of the Transcript words and of the edits. */
export function shareOut(whole, parts) {
  const [text, shown] = [textOf(whole), shownWords(whole)];
  // Spaces and punctuation may differ, so a part is found by counting letters.
  const letters = [...text.matchAll(LETTERS)].map(({ index }) => index);
  let counted = 0;
  const offsets = parts.map((part) => {
    const own = [...textOf(part).matchAll(LETTERS)];
    const offset = (letters[counted] ?? text.length) - (own[0]?.index ?? 0);
    counted += own.length;
    return offset;
  });
  const [first, last] = whole.words ?? [];
  // Each part starts at the first spoken word of an edit that opens it, or else at the spoken word that its first word
  // shows. If the reviewer typed that word, it starts after the last spoken word before it. An offset may be one
  // character out, because of the space between two parts.
  const borders = offsets.map((offset, index) => {
    if (!index) return first;
    const at = shown.findIndex(({ to }) => to > offset + 1);
    const edit = whole.edits?.find((edit) => Math.abs(edit.at - offset) <= 1);
    return edit?.words[0] ?? shown[at]?.said ?? (shown.slice(0, at).findLast(({ said }) => said >= 0)?.said ?? first) + 1;
  });
  return parts.map((part, index) => {
    const [from, to] = [borders[index], Math.min((borders[index + 1] ?? Infinity) - 1, last)];
    const isOwn = ({ at }) => (!index || at >= offsets[index]) && at < (offsets[index + 1] ?? Infinity);
    const moved = (edit) => ({ ...edit, at: Math.max(edit.at - offsets[index], 0) });
    return {
      ...part,
      words: from <= to ? [from, to] : undefined,
      dropped: whole.dropped?.filter((said) => said >= from && said <= to),
      ...mapEdits((name) => whole[name]?.filter(isOwn).map(moved) ?? []),
    };
  });
}
