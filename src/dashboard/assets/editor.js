// The fields of the selected cue, what the server finds in it, and what was said.

import { onFrame, secondsOf, timecode } from "./clock.js";
import { tag } from "./cues.js";
import { draft, onChange, selectedCue, selectedItem, update } from "./draft.js";
import { restore, restyle, retime, type } from "./edits.js";
import { $, h, may, notify, redraw, t } from "./page.js";
import { droppedRuns, saidIn, textOf } from "./text.js";

const text = $("text");
export const selection = () => [text.selectionStart, text.selectionEnd];

function findings(report) {
  const found = new Map(report?.findings.map((finding) => [finding.rule, finding]));
  const limits = draft.report.limits;
  return [
    [...found.values()].map(({ rule, hard, message }) => tag(hard ? "failed" : "cancelled", t(`rule_${rule}`, limits), message)),
    report?.flags.includes("out_of_sync") && tag("cancelled", t("out_of_sync")),
  ];
}

function lengths(report) {
  const width = draft.report.limits.line_width;
  return report?.line_lengths.map((length) => h("div", { className: length > width ? "cause" : "muted" }, `${length}/${width}`));
}

function said(cue, report) {
  const { words } = draft.transcript;
  const runs = droppedRuns(cue, words);
  const piece = (index) => {
    const run = runs.find((run) => run.includes(index));
    if (!run) return [h(report?.doubtful_words.includes(index) ? "mark" : "span", {}, words[index].text), " "];
    const dropped = run.map((index) => words[index].text).join(" ");
    const label = t("put_back", { words: dropped });
    const onclick = () => restore(selectedCue(), run);
    return index === run[0] && [h("button", { className: "dropped", title: label, ariaLabel: label, onclick }, h("del", {}, dropped), " ↩"), " "];
  };
  return cue.words && [h("span", { className: "muted" }, t("said"), " "), saidIn(cue, words).map(piece)];
}

export function showEditor() {
  let shown;
  onChange(() => {
    const [cue, item] = [selectedCue(), selectedItem()];
    const report = draft.reports.get(draft.selected);
    $("cue").disabled = !cue || !may("review");
    redraw($("findings"), [report?.findings, report?.flags], () => findings(report));
    redraw($("lengths"), report?.line_lengths ?? [], () => lengths(report));
    redraw($("heard"), [item?.id, cue?.words, cue?.dropped, report?.doubtful_words], () => (cue ? said(cue, report) : item && t("stretch_help")));
    $("cue-name").textContent = cue ? t("cue_number", { n: draft.cues.indexOf(cue) + 1 }) : t(item ? `stretch_${item.kind}` : "no_cue");
    // A field is left alone while its cue is, so that a report does not disturb typing.
    if (item === shown) return;
    shown = item;
    const [span] = cue?.lines.flatMap((line) => line.spans) ?? [];
    const values = {
      text: cue && textOf(cue),
      start: item && timecode(item.start),
      end: item && timecode(item.end),
      colour: span?.colour ?? "white",
      speaker: cue?.speaker,
      position: cue?.position ?? "bottom",
    };
    for (const [id, value = ""] of Object.entries(values)) if ($(id).value !== value) $(id).value = value;
    text.rows = Math.max(2, cue?.lines.length ?? 0);
    const speakers = [...new Set(draft.cues.map((cue) => cue.speaker).filter(Boolean))];
    redraw($("speakers"), speakers, () => speakers.map((value) => h("option", { value })));
  });

  text.lang = draft.base.subtitles.language;
  text.oninput = () => type(selectedCue(), text.value);
  $("colour").onchange = ({ target }) => restyle(selectedCue(), selection(), () => ({ colour: target.value }));
  $("speaker").oninput = ({ target }) => update(selectedCue(), { speaker: target.value || undefined }, "speaker");
  $("position").onchange = ({ target }) => update(selectedCue(), { position: target.value });
  for (const edge of ["start", "end"]) {
    $(edge).onchange = ({ target }) => {
      const [cue, seconds] = [selectedCue(), secondsOf(target.value)];
      if (!Number.isNaN(seconds)) return retime(cue, edge, seconds);
      notify(t("bad_timecode", { text: target.value, example: timecode(cue[edge]) }));
      target.value = timecode(cue[edge]);
    };
    $(edge).onkeydown = (event) => {
      const frames = { ArrowUp: 1, ArrowDown: -1 }[event.key];
      if (!frames) return;
      event.preventDefault();
      retime(selectedCue(), edge, onFrame(selectedCue()[edge], frames));
    };
  }
}
