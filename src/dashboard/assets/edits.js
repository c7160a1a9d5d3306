// The changes that a reviewer makes to cues. They only propose: the server says whether the result keeps the limits.

import { framesFor, onFrame } from "./clock.js";
import { draft, items, replace, update } from "./draft.js";
import { notify, t } from "./page.js";
import { bare, charactersOf, linesOf, retyped, shownWords, textOf, wrapped } from "./text.js";

const NEW_CUE_SECONDS = 2;
const newId = () => `n${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;
const gap = () => framesFor(draft.report.limits.min_gap);
const rewrapped = (characters) => linesOf(wrapped(characters, draft.report.limits.line_width));

export function type(cue, text) {
  draft.heard.add(cue.id);
  update(cue, { lines: linesOf(retyped(cue, text)) }, "typing");
}

/** Changes the look of the characters from `from` to `to`, or of all of them if that is none. */
export function restyle(cue, [from, to], change) {
  const chosen = (at) => from === to || (at >= from && at < to);
  const characters = charactersOf(cue);
  const look = change(characters.find((_, at) => chosen(at))?.look ?? {});
  update(cue, { lines: linesOf(characters.map((old, at) => (chosen(at) ? { ...old, look: { ...old.look, ...look } } : old))) });
}

/** Moves the `start` or the `end`, though never past the other. */
export function retime(cue, edge, seconds) {
  const bounded = edge === "start" ? Math.min(seconds, onFrame(cue.end, -1)) : Math.max(seconds, onFrame(cue.start, 1));
  update(cue, { [edge]: onFrame(bounded) }, edge);
}

/** At the word nearest the caret or, with the caret at either end, at the line break or the middle. */
export function split(cue, caret) {
  const [text, { words }] = [textOf(cue), draft.transcript];
  const shown = shownWords(cue, words);
  if (shown.length < 2) return notify(t("cannot_split"));
  const aim = caret > 0 && caret < text.length ? caret : text.indexOf("\n") + 1 || text.length / 2;
  const [opening] = shown.slice(1).sort((a, b) => Math.abs(a.from - aim) - Math.abs(b.from - aim));
  const closing = shown[shown.indexOf(opening) - 1];
  const spoken = words[opening.said]?.start;
  const fits = spoken > onFrame(cue.start, gap() + 1) && spoken < onFrame(cue.end, -1);
  const start = onFrame(fits ? spoken : cue.start + ((cue.end - cue.start) * opening.from) / text.length);
  const border = opening.said ?? cue.words?.[0] + shown.indexOf(opening);
  const characters = charactersOf(cue);
  const part = (from, to, own) => ({
    ...cue,
    words: from <= to ? [from, to] : undefined,
    dropped: cue.dropped?.filter((index) => index >= from && index <= to),
    lines: rewrapped(own),
  });
  const [first, last] = cue.words ?? [];
  replace([cue.id], [
    { ...part(first, Math.min(border - 1, last), characters.slice(0, closing.to)), end: Math.max(onFrame(start, -gap()), cue.start) },
    { ...part(border, last, characters.slice(opening.from)), id: newId(), start },
  ]);
}

export function merge(cue) {
  const next = draft.cues[draft.cues.indexOf(cue) + 1];
  if (!next) return;
  const [before, after] = [cue, next].map(charactersOf);
  const range = [cue.words ?? [], next.words ?? []].flat();
  replace([cue.id, next.id], [{
    ...cue,
    end: Math.max(cue.end, next.end),
    words: range.length ? [Math.min(...range), Math.max(...range)] : undefined,
    dropped: [...(cue.dropped ?? []), ...(next.dropped ?? [])],
    flags: [...new Set([...cue.flags, ...next.flags])],
    lines: rewrapped([...before, { letter: "\n", look: before.at(-1)?.look }, ...after]),
  }]);
}

/** At `seconds`, or just after the cue that shows then. */
export function add(seconds) {
  const before = draft.cues.findLast((cue) => cue.start <= seconds + 0.001);
  const start = Math.max(onFrame(seconds), before ? onFrame(before.end, gap()) : 0);
  const after = draft.cues.find((cue) => cue.start >= start);
  const end = Math.min(start + NEW_CUE_SECONDS, after ? onFrame(after.start, -gap()) : Infinity);
  const least = onFrame(start, framesFor(draft.report.limits.min_duration));
  replace([], [{ id: newId(), start, end: Math.max(onFrame(end), least), kind: "speech", flags: [], position: "bottom", lines: [] }]);
}

export function remove(cue) {
  const all = items();
  const at = all.indexOf(cue);
  replace([cue.id], [], { selected: (all[at + 1] ?? all[at - 1])?.id ?? null });
}

/** Puts a run of dropped words back. Its neighbours get back the capital or the stop that condensing moved. */
export function restore(cue, run) {
  const [text, { words }] = [textOf(cue), draft.transcript];
  const shown = shownWords(cue, words);
  const after = shown.find(({ said }) => said > run[0]);
  const before = shown.findLast(({ said }) => said < run[0]);
  const dash = text.match(/^[-–—]\s?/)?.[0].length ?? 0;
  const follows = after?.said === run.at(-1) + 1;
  const at = Math.max(dash, follows ? after.from : before?.to ?? 0);
  const [head, tail] = [text.slice(0, at), text.slice(at)];
  const asSaid = (index) => (word) => (words[index] && bare(words[index].text) === bare(word) ? words[index].text : word);
  const restored = [
    head.replace(/[^ \n\-–—][^ \n]*(?=[ \n]?$)/, asSaid(run[0] - 1)),
    at > dash && !/[ \n\-–—]$/.test(head) ? " " : "",
    run.map((index) => words[index].text).join(" "),
    /^[^ \n]/.test(tail) ? " " : "",
    tail.replace(/^[^ \n]+/, asSaid(run.at(-1) + 1)),
  ].join("");
  const characters = retyped(cue, restored);
  const fits = restored.split("\n").every((line) => line.length <= draft.report.limits.line_width);
  update(cue, { dropped: cue.dropped.filter((index) => !run.includes(index)), lines: fits ? linesOf(characters) : rewrapped(characters) });
}
