// The review page's editing panel. It shows the selected cue's text, times and other fields, the server's findings on
// it, the words that were spoken, and suggested changes.

import { onFrame, secondsOf, timecode, withTimecodes } from "./clock.js";
import { tag } from "./cues.js";
import { draft, limits, onChange, selectedCue, selectedCues, selectedItem, update } from "./draft.js";
import { addOver, restyle, retime, type } from "./edits.js";
import { $, h, may, notify, redraw, t, tell } from "./page.js";
import { place, placeOf } from "./place.js";
import { saidIn, saidText } from "./said.js";
import { firstLook } from "./sounds.js";
import { follow, suggestionsFor } from "./suggestions.js";
import { DASH, partners, spansOf, textOf, wordsOf } from "./text.js";

/** Suggestions beyond these have no digit to press. */
export const NUMBERED_SUGGESTIONS = 9;
const text = $("text");
/** The timecode that is being typed, and the cue that it is for. */
let typedTime = null;

export const selection = () => [text.selectionStart, text.selectionEnd];

/** Gives a timecode that is still being typed to its cue. Every click and command does this first. */
export function commitTime() {
  if (!typedTime) return;
  const { edge, id } = typedTime;
  const [cue, seconds] = [draft.cues.find((cue) => cue.id === id), secondsOf($(edge).value)];
  typedTime = null;
  if (!cue) return;
  if (!Number.isNaN(seconds)) return retime(cue, edge, seconds);
  notify(t("bad_timecode", { text: $(edge).value, example: timecode(cue[edge]) }));
  $(edge).value = timecode(cue[edge]);
}

/** Applies the first of the selected cue's suggestions for which `isWanted` is true. */
export function followSuggestion(isWanted) {
  const cue = selectedCue();
  const suggestion = cue && suggestionsFor(cue).find(isWanted);
  if (suggestion) follow(cue, suggestion, firstLook(cue));
}

/** Warnings about the colours or italics of the cue that will not reach the viewer, as keys of the page's words. */
function losses(cue) {
  const spans = cue ? spansOf(cue) : [];
  return [
    !limits().colours && spans.some(({ colour }) => colour !== "white") && "no_colours",
    spans.some(({ italic }) => italic) && "no_italics",
  ].filter(Boolean);
}

function findings(report, losses) {
  const found = new Map(report?.findings.map((finding) => [finding.rule, finding]));
  const wording = ({ rule, message }) => (t(`rule_${rule}`) === `rule_${rule}` ? withTimecodes(message) : t(`rule_${rule}`, { ...limits(), detail: withTimecodes(message) }));
  return [
    [...found.values()].sort((a, b) => b.hard - a.hard).map((finding) => tag(finding.hard ? "failed" : "cancelled", wording(finding), withTimecodes(finding.message))),
    report?.flags.includes("new") && tag("cancelled", t("new_speech")),
    ["reworded", "translated"].map((flag) => report?.flags.includes(flag) && tag("cancelled", t(flag))),
    report?.flags.includes("out_of_sync") && tag("cancelled", t("out_of_sync")),
    report?.flags.includes("moved") && tag("cancelled", t("moved")),
    report?.flags.includes("maybe_off_screen") && tag("cancelled", t("maybe_off_screen")),
    losses.map((loss) => tag("cancelled", t(loss, { profile: draft.report.profile }))),
  ];
}

function lengths(report) {
  const width = limits().line_width;
  return report?.line_lengths.map((length) => h("div", { className: length > width ? "cause" : "muted" }, `${length}/${width}`));
}

function said(cue, report) {
  const word = (index) => [h(cue.dropped?.includes(index) ? "del" : report?.doubtful_words.includes(index) ? "mark" : "span", {}, saidText(index)), " "];
  return cue.words && [h("span", { className: "muted" }, t("said"), " "), saidIn(cue).map(word)];
}

/** A suggestion's button. It shows the new text, with the words that it adds underlined and those that it removes struck out. */
function suggestionButton({ kind, old, text, doubtful, source }, index) {
  const [before, after] = [old, text].map((side) => wordsOf(side).map((word) => word.text));
  const kept = partners(before, after);
  // Removed words stand where they were, which is after the last kept word before them.
  const placeOf = (at) => (kept.slice(0, at).findLast((partner) => partner >= 0) ?? -1) + 1;
  const goneBefore = (place) => before.filter((_, at) => kept[at] === undefined && placeOf(at) === place).join(" ");
  const pieces = [...after, ""].map((word, at) => [goneBefore(at) && [h("del", {}, goneBefore(at)), " "], word && [h(kept.includes(at) ? "span" : "ins", {}, word), " "]]);
  return h("button", { className: `suggestion ${doubtful ? "doubtful" : ""}`, title: source ? t(`source_${source}`) : "", onclick: () => followSuggestion((_, at) => at === index) },
    index < NUMBERED_SUGGESTIONS && h("kbd", {}, `${index + 1}`),
    kind === "wording" ? text : [h("span", { className: "muted" }, t(`suggest_${kind}`), " "), pieces],
    kind === "shorten" && h("b", {}, t("saves", { n: old.length - text.length })));
}

function heading(cue, item) {
  if (draft.group.size) return t("cues_selected", { n: selectedCues().length });
  return cue ? t("cue_number", { n: `${draft.cues.indexOf(cue) + 1}` }) : t(item ? `stretch_${item.kind}` : "no_cue");
}

function drawFields(cue, item) {
  const values = {
    text: cue && textOf(cue),
    start: item && timecode(item.start),
    end: item && timecode(item.end),
    colour: cue ? (spansOf(cue)[0] ?? firstLook(cue)).colour : "white",
    speaker: cue?.speaker,
    ...placeOf(cue),
  };
  for (const [id, value = ""] of Object.entries(values)) {
    if ($(id).value !== value && typedTime?.edge !== id) $(id).value = value;
    // The text box stays enabled on a stretch that has no cue, since typing there adds one.
    $(id).disabled = !may("review") || (!cue && id !== "text");
  }
  Object.assign(text, { rows: Math.max(2, cue?.lines.length ?? 0), placeholder: cue || !may("review") ? "" : t("type_to_add") });
}

export function showEditor() {
  let drawn;
  onChange(() => {
    const [cue, item, report] = [selectedCue(), selectedItem(), draft.reports.get(draft.selected)];
    const lost = losses(cue);
    redraw($("findings"), [report?.findings, report?.flags, lost], () => findings(report, lost));
    redraw($("lengths"), report?.line_lengths ?? [], () => lengths(report));
    redraw($("heard"), [item?.id, cue?.words, cue?.dropped, report?.doubtful_words], () => (cue ? said(cue, report) : item && t(`help_${["overlap", "sound"].includes(item.kind) ? item.kind : "stretch"}`)));
    const suggestions = (cue ? suggestionsFor(cue) : []).filter(({ kind }, index) => kind !== "wording" || index < NUMBERED_SUGGESTIONS)
      .map(({ kind, from, to, text, doubtful, edit }) => ({ kind, old: textOf(cue).slice(from, to), text, doubtful, source: edit?.source }));
    redraw($("suggestions"), suggestions, () => suggestions.map(suggestionButton));
    $("cue-name").textContent = heading(cue, item);
    // The fields are left alone while their cue is unchanged, so that a report does not disturb typing.
    if (!item || item !== drawn) drawFields(cue, item);
    drawn = item;
  });

  $("cue").disabled = !may("review");
  text.lang = draft.base.subtitles.language;
  text.oninput = () => (selectedCue() ? type(selectedCue(), text.value) : addOver(selectedItem() ?? { start: 0, end: 2 }, { text: text.value }));
  const setAll = (fields, kind) => update(selectedCues().map((cue) => ({ ...cue, ...fields })), kind);
  $("colour").onchange = ({ target: { value } }) => restyle(selectedCues(), selection(), () => ({ colour: value }));
  $("speaker").oninput = ({ target }) => setAll({ speaker: target.value || undefined }, "speaker");
  $("speaker").onchange = ({ target: { value } }) => {
    const isKnown = draft.transcript.words.some(({ speaker }) => speaker === value) || draft.cues.some((cue) => textOf(cue).replace(DASH, "").startsWith(value));
    if (!isKnown) tell(t("name_not_shown"));
  };
  $("speaker").onfocus = () => {
    const speakers = [...new Set(draft.cues.map((cue) => cue.speaker).filter(Boolean))];
    redraw($("speakers"), speakers, () => speakers.map((value) => h("option", { value })));
  };
  $("position").onchange = ({ target }) => place(selectedCues(), { position: target.value, row: 0 });
  for (const field of ["row", "align"]) $(field).onchange = ({ target }) => place(selectedCues(), { [field]: target.value });
  addEventListener("pointerdown", ({ target }) => target.id === typedTime?.edge || commitTime(), { capture: true });
  for (const edge of ["start", "end"]) {
    $(edge).oninput = () => (typedTime = { edge, id: draft.selected });
    $(edge).onchange = $(edge).onblur = commitTime;
    $(edge).onkeydown = (event) => {
      const frames = { ArrowUp: 1, ArrowDown: -1 }[event.key];
      if (!frames || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      commitTime();
      retime(selectedCue(), edge, onFrame(selectedCue()[edge], frames));
    };
  }
}
