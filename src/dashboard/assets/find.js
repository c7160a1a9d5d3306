// Find and replace.

import { markMatches } from "./cues.js";
import { draft, limits, onChange, selectedCue, update } from "./draft.js";
import { step } from "./moving.js";
import { $, may, t, tell } from "./page.js";
import { fitted, spliced, textOf } from "./text.js";

const form = $("find");
const { sought, replacement, matchCase, wholeWords } = form.elements;
let matchesIn = () => [];

/**
 * Gives a function that finds the ranges of `text` in a cue. Any space matches a line break or a no-break space,
 * and either apostrophe matches the other. Each cue is searched once, so that counting again after a keystroke is quick.
 */
export function finder(text, { matchCase, wholeWords }) {
  if (!text) return () => [];
  const body = text.normalize().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s/g, "\\s").replace(/['’]/g, "['’]");
  const pattern = new RegExp(wholeWords ? `(?<![\\p{L}\\p{N}])${body}(?![\\p{L}\\p{N}])` : body, matchCase ? "gu" : "giu");
  const known = new WeakMap();
  return (cue) => {
    if (!cue.lines) return [];
    if (!known.has(cue)) known.set(cue, [...textOf(cue).matchAll(pattern)].map(({ 0: match, index }) => ({ from: index, to: index + match.length })));
    return known.get(cue);
  };
}

export const countMatches = (matchesIn, cues = draft.cues) => cues.reduce((sum, cue) => sum + matchesIn(cue).length, 0);
const hasMatch = (cue) => matchesIn(cue).length > 0;

function drawCount() {
  if (!form.hidden) $("matches").textContent = sought.value ? t("matches", { n: countMatches(matchesIn) }) : "";
}

function search() {
  matchesIn = finder(sought.value, { matchCase: matchCase.checked, wholeWords: wholeWords.checked });
  markMatches(matchesIn);
  drawCount();
}

/** Replaces every match in `cues`, as one step of undo. Lines that no longer fit are wrapped again. */
function replaceIn(cues) {
  const text = replacement.value.normalize();
  const replaced = (cue) => fitted(matchesIn(cue).reduceRight((cue, { from, to }) => spliced(cue, from, to, text), cue), limits().line_width);
  update(cues.filter(hasMatch).map(replaced));
}

export const findNext = (direction) => (form.hidden ? openFind() : step(direction, hasMatch, true));

/** Opens the bar. With `change`, it opens on the first cue that has the name `change.from`, ready to write `change.to`. */
export function openFind(change) {
  const { value, selectionStart, selectionEnd } = $("text");
  if (document.activeElement === $("text") && selectionEnd > selectionStart) sought.value = value.slice(selectionStart, selectionEnd).replaceAll("\n", " ");
  if (change) [sought.value, replacement.value, matchCase.checked, wholeWords.checked] = [change.from, change.to, true, true];
  form.hidden = false;
  search();
  if (change) findNext(1);
  sought.focus();
  sought.select();
}

export function closeFind() {
  form.hidden = true;
  markMatches(null);
}

export function showFind() {
  $("replacing").hidden = !may("review");
  form.oninput = ({ target }) => target === replacement || search();
  form.onsubmit = (event) => event.preventDefault();
  const replaceOne = () => {
    if (selectedCue()) replaceIn([selectedCue()]);
    findNext(1);
  };
  form.onkeydown = (event) => {
    if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.target.matches("button")) return;
    event.preventDefault();
    if (event.target === replacement) replaceOne();
    else findNext(event.shiftKey ? -1 : 1);
  };
  $("find-next").onclick = () => findNext(1);
  $("find-close").onclick = () => {
    $("cues").focus();
    closeFind();
  };
  $("replace-one").onclick = replaceOne;
  $("replace-all").onclick = () => {
    const count = countMatches(matchesIn);
    replaceIn(draft.cues);
    tell(t("replaced", { n: count }));
  };
  onChange(drawCount);
}
