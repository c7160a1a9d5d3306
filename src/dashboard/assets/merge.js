// Compares versions of a programme's cues, and does a three-way merge of two that were made from the same base. This is
// needed when two reviewers, or two tabs, edit the same subtitles.

import { byStart } from "./draft.js";
import { placeOf } from "./place.js";
import { retyped, textOf } from "./text.js";

const tidy = (text) => text.normalize().replace(/[ \t]+/g, " ").trim();
/** A cue's text and its look, for comparison. Spaces and empty lines that the server would tidy away are ignored. */
const wording = (cue) => JSON.stringify(cue.lines
  .map(({ spans }) => spans.map(({ text, colour = "white", italic = false }) => [tidy(text), colour, italic]).filter(([text]) => text))
  .filter((line) => line.length));

/** The aspects of a cue that merge separately: the fields of each, and the value that tells whether it has changed. */
const ASPECTS = {
  text: { fields: ["lines", "kind", "words", "dropped", "edits", "offers"], value: (cue) => cue.kind + wording(cue) },
  start: { fields: ["start"], value: (cue) => Math.round(cue.start * 1000) },
  end: { fields: ["end"], value: (cue) => Math.round(cue.end * 1000) },
  speaker: { fields: ["speaker"], value: (cue) => cue.speaker },
  position: { fields: ["position", "row"], value: (cue) => cue.position + placeOf(cue).row },
  align: { fields: ["align"], value: (cue) => placeOf(cue).align },
};

const agree = (a, b, aspect) => ASPECTS[aspect].value(a) === ASPECTS[aspect].value(b);
const isSame = (a, b) => a === b || Boolean(a && b && Object.keys(ASPECTS).every((aspect) => agree(a, b, aspect)));
const areSame = (a, b) => a.length === b.length && a.every((cue, index) => isSame(cue, b[index]));
const aspectOf = (cue, aspect) => Object.fromEntries(ASPECTS[aspect].fields.map((field) => [field, cue[field]]));

/**
 * The passages in which the versions differ, in order. A passage lists each version's cues there. It is normally one
 * cue. An added or removed cue is grouped with the changed cues that it overlaps, so that a split or a merge stays in
 * one passage.
 */
export function differences(...versions) {
  const byId = versions.map((cues) => new Map(cues.map((cue) => [cue.id, cue])));
  const changes = [...new Set(versions.flat().map(({ id }) => id))]
    .map((id) => byId.map((cues) => cues.get(id)))
    .filter(([first, ...others]) => !others.every((cue) => isSame(first, cue)))
    .map((cues) => ({ cues, present: cues.filter(Boolean) }));
  const passageOf = new Map(changes.map((change) => [change, [change]]));
  const overlap = (a, b) => a.present.some((one) => b.present.some((other) => one.start < other.end && other.start < one.end));
  for (const change of changes.filter(({ present }) => present.length < versions.length)) {
    for (const other of changes.filter((other) => overlap(change, other))) {
      const [passage, absorbed] = [passageOf.get(other), passageOf.get(change)];
      if (passage === absorbed) continue;
      passage.push(...absorbed);
      for (const member of absorbed) passageOf.set(member, passage);
    }
  }
  const cuesOf = (passage) => versions.map((_, version) => passage.map(({ cues }) => cues[version]).filter(Boolean).sort(byStart));
  return [...new Set(passageOf.values())].map(cuesOf).sort((a, b) => a.flat()[0].start - b.flat()[0].start);
}

/** If `styled` changed only the look (colour and italics) and `worded` only the words, the text with both changes. */
function wordsWithLook(base, worded, styled) {
  const isApart = textOf(styled) === textOf(base) && wording(retyped(base, textOf(worded))) === wording(worded);
  return isApart && { ...aspectOf(worded, "text"), lines: retyped(styled, textOf(worded)).lines };
}

/**
 * Merges a cue that both sides changed. Gives two results, mine and theirs, which both have each side's changes and
 * differ only where those clash.
 */
function mergeCue(base, mine, theirs) {
  const shared = {};
  for (const aspect of Object.keys(ASPECTS)) {
    if (agree(base, mine, aspect)) Object.assign(shared, aspectOf(theirs, aspect));
    else if (agree(base, theirs, aspect)) Object.assign(shared, aspectOf(mine, aspect));
    else if (aspect === "text") Object.assign(shared, wordsWithLook(base, mine, theirs) || wordsWithLook(base, theirs, mine));
  }
  return [[{ ...mine, ...shared }], [{ ...theirs, ...shared }]];
}

/**
 * Gives `recut` with the times of `retimed`, if `retimed` moved only the start or the end of the passage and `recut`
 * left that edge alone.
 */
function withOuterTimes(base, recut, retimed) {
  if (!base.length || !recut.length || retimed.length !== base.length) return null;
  const withEdges = (cues, start, end) => cues.map((cue, index) => ({ ...cue, ...(index === 0 && { start }), ...(index === cues.length - 1 && { end }) }));
  if (!areSame(withEdges(retimed, base[0].start, base.at(-1).end), base)) return null;
  const [start, end] = [["start", 0], ["end", -1]].map(([edge, at]) => {
    if (agree(base.at(at), retimed.at(at), edge)) return recut.at(at)[edge];
    return agree(base.at(at), recut.at(at), edge) ? retimed.at(at)[edge] : NaN;
  });
  const merged = withEdges(recut, start, end);
  return merged.every((cue) => cue.start < cue.end) ? merged : null;
}

function mergePassage([base, mine, theirs]) {
  if (areSame(base, mine)) return [theirs, theirs];
  if (areSame(base, theirs)) return [mine, mine];
  if ([base, mine, theirs].every((cues) => cues.length === 1 && cues[0].id === base[0].id)) return mergeCue(base[0], mine[0], theirs[0]);
  const both = withOuterTimes(base, mine, theirs) ?? withOuterTimes(base, theirs, mine);
  return both ? [both, both] : [mine, theirs];
}

/**
 * A three-way merge. Gives the `conflicts`, each as `[mine, theirs]`, and the function `cues`, which makes the merged
 * cues from one choice for each conflict.
 */
export function merged(base, mine, theirs) {
  const passages = differences(base, mine, theirs);
  const touched = new Set(passages.flat(2).map(({ id }) => id));
  const results = passages.map(mergePassage);
  const settled = [...theirs.filter(({ id }) => !touched.has(id)), ...results.flatMap(([a, b]) => (areSame(a, b) ? b : []))];
  return { conflicts: results.filter(([a, b]) => !areSame(a, b)), cues: (choices) => [...settled, ...choices.flat()].sort(byStart) };
}
