// The changes that a reviewer makes to cues. None is checked here: the server says whether the result keeps the limits.

import { framesFor, nearestFrames, onFrame } from "./clock.js";
import { draft, limits, markHeard, replace, update } from "./draft.js";
import { api, jobPath, notify, randomId, t } from "./page.js";
import { joined, shareOut, shownWords } from "./said.js";
import { firstLook } from "./sounds.js";
import { charactersOf, linesOf, restyled, retyped, textOf, wrapped } from "./text.js";

const NEW_CUE_SECONDS = 2;
/** When a cue's sentence is re-planned (broken and timed again), the sentence is taken to end at a pause this long. */
const PASSAGE_PAUSE_SECONDS = 1.5;
/** That sentence takes in at most this many cues on each side of the selected one. */
const PASSAGE_REACH = 4;
/** The most cues that can be merged or re-planned at once. */
const LONGEST_PASSAGE = 30;
const newId = () => `n${randomId()}`;
const gap = () => framesFor(limits().min_gap);

export function type(cue, text) {
  markHeard([cue.id]);
  update([retyped(cue, text, firstLook(cue))], "typing");
}

/** Changes the look (colour and italics) of the characters from `from` to `to` in one cue, or else of all the cues. */
export function restyle(cues, [from, to], change) {
  const isChosen = (at) => cues.length > 1 || from === to || (at >= from && at < to);
  const look = change(charactersOf(cues[0]).find((_, at) => isChosen(at))?.look ?? {});
  update(cues.map((cue) => restyled(cue, look, isChosen)));
}

/** Moves the `start` or the `end`, but never past the other. */
export function retime(cue, edge, seconds) {
  const bounded = edge === "start" ? Math.min(seconds, onFrame(cue.end, -1)) : Math.max(seconds, onFrame(cue.start, 1));
  update([{ ...cue, [edge]: onFrame(bounded) }], edge);
}

export function shift(cues, frames) {
  if (nearestFrames(cues[0].start) + frames < 0) return notify(t("shift_too_early"));
  update(cues.map((cue) => ({ ...cue, start: onFrame(cue.start, frames), end: onFrame(cue.end, frames) })), "shift");
}

/** Splits at the word nearest the caret or, with the caret at either end, at the line break or the middle. */
export function split(cue, caret) {
  const [text, shown] = [textOf(cue), shownWords(cue)];
  if (shown.length < 2) return notify(t("cannot_split"));
  const aim = caret > 0 && caret < text.length ? caret : text.indexOf("\n") + 1 || text.length / 2;
  const [opening] = shown.slice(1).sort((a, b) => Math.abs(a.from - aim) - Math.abs(b.from - aim));
  const closing = shown[shown.indexOf(opening) - 1];
  const spoken = draft.transcript.words[opening.said]?.start;
  const fits = spoken > onFrame(cue.start, gap() + 1) && spoken < onFrame(cue.end, -1);
  const start = onFrame(fits ? spoken : cue.start + ((cue.end - cue.start) * opening.from) / text.length);
  const part = (from, to) => wrapped({ ...cue, lines: linesOf(charactersOf(cue).slice(from, to)) }, limits().line_width);
  replace([cue], shareOut(cue, [
    { ...part(0, closing.to), end: Math.max(onFrame(start, -gap()), cue.start) },
    { ...part(opening.from), id: newId(), start },
  ]));
}

/** Merges several cues, or one cue with the next. */
export function merge(cues) {
  const all = cues.length > 1 ? between(cues) : draft.cues.slice(draft.cues.indexOf(cues[0])).slice(0, 2);
  if (all.length > LONGEST_PASSAGE) return notify(t("passage_too_long", { n: LONGEST_PASSAGE }));
  if (all.length > 1) replace(all, [wrapped(joined(all), limits().line_width)]);
}

/** Adds a cue at `seconds`, or just after the cue that shows then. */
export function add(seconds, { kind = "speech", text = "", length = NEW_CUE_SECONDS } = {}) {
  let start = onFrame(seconds);
  const before = draft.cues.findLast((cue) => cue.start <= seconds + 0.001);
  if (before) start = Math.max(start, onFrame(before.end, gap()));
  const after = draft.cues.find((cue) => cue.start >= start);
  const latest = Math.min(start + Math.min(length, limits().max_duration), after ? onFrame(after.start, -gap()) : Infinity);
  const end = Math.max(onFrame(latest), onFrame(start, framesFor(limits().min_duration)));
  const cue = { id: newId(), start, end, kind, flags: [], position: "bottom", lines: [] };
  replace([], [retyped(cue, text, firstLook(cue))], `typing ${cue.id}`);
}

/** Adds a cue over a stretch (a part of the programme flagged for listening to), and marks the stretch as checked. */
export function addOver(stretch, options) {
  markHeard([stretch.id]);
  add(stretch.start, { ...options, length: stretch.end - stretch.start });
}

export const remove = (cues) => replace(cues, []);

/** The cues from the first of `cues` to the last. */
const between = (cues) => draft.cues.slice(draft.cues.indexOf(cues[0]), draft.cues.indexOf(cues.at(-1)) + 1);

/** The cues of the sentence that `cue` is in. */
function sentenceOf(cue) {
  const { cues } = draft;
  const runsOn = (a, b) => [a, b].every((one) => one?.kind === "speech") && b.start - a.end < PASSAGE_PAUSE_SECONDS && !/[.!?…][\s»"”)]*$/.test(textOf(a));
  const at = cues.indexOf(cue);
  let [first, last] = [at, at];
  while (at - first < PASSAGE_REACH && runsOn(cues[first - 1], cues[first])) first -= 1;
  while (last - at < PASSAGE_REACH && runsOn(cues[last], cues[last + 1])) last += 1;
  return cues.slice(first, last + 1);
}

/** Has the server's planner break and time the selected cues again, or the sentence of the one selected. No word changes. */
export async function replan(selected) {
  const cues = selected.length > 1 ? between(selected) : sentenceOf(selected[0]);
  if (cues.length > LONGEST_PASSAGE) return notify(t("passage_too_long", { n: LONGEST_PASSAGE }));
  const [before, after] = [draft.cues[draft.cues.indexOf(cues[0]) - 1], draft.cues[draft.cues.indexOf(cues.at(-1)) + 1]];
  const room = new URLSearchParams({ ...(before && { from: onFrame(before.end, gap()) }), ...(after && { to: onFrame(after.start, -gap()) }) });
  const planned = await api(`${jobPath}/replan?${room}`, { method: "POST", body: { ...draft.base.subtitles, cues } });
  if (!cues.every((cue) => draft.cues.includes(cue))) return notify(t("replan_overtaken"));
  const parts = shareOut(joined(cues), planned.cues.map((cue, index) => ({ ...cue, id: cues[index]?.id ?? newId() })));
  if (cues.every(({ id }) => draft.heard.has(id))) markHeard(parts.map(({ id }) => id));
  replace(cues, parts);
}
