// The list of cues, and of the stretches to hear. Only the rows that changed are drawn again.

import { timecode } from "./clock.js";
import { draft, isBroken, isDoubtful, items, onChange } from "./draft.js";
import { $, fill, h, length, percent, t } from "./page.js";
import { charactersOf, shownWords } from "./text.js";

/** A cue's lines in their colours, with the Transcript words in `marked` picked out. */
export function painted(cue, marked = []) {
  const marks = marked.length ? shownWords(cue, draft.transcript.words).filter(({ said }) => marked.includes(said)) : [];
  const lines = [[]];
  charactersOf(cue).forEach(({ letter, look }, at) => {
    if (letter === "\n") return lines.push([]);
    const tag = marks.some(({ from, to }) => at >= from && at < to) ? "mark" : "span";
    const last = lines.at(-1).at(-1);
    if (last?.tag === tag && last.look === look) last.text += letter;
    else lines.at(-1).push({ tag, look, text: letter });
  });
  const piece = ({ tag, look, text }) => h(tag, { className: `${look.colour}${look.italic ? " italic" : ""}` }, text);
  return lines.filter((line) => line.length).map((line) => h("div", {}, h("span", { className: "line" }, line.map(piece))));
}

export const tag = (kind, text, title = "") => h("span", { className: `badge ${kind}`, title }, text);

function content(item, report) {
  const times = h("div", { className: "time muted" }, h("div", {}, timecode(item.start)), h("div", {}, timecode(item.end)));
  const heard = draft.heard.has(item.id) && tag("approved", t("heard"));
  if (!item.lines) {
    const about = h("div", { className: "stretch" }, t(`stretch_${item.kind}`), ` (${length(item.end - item.start)})`);
    return [times, about, h("div", { className: "tags" }, heard || tag("to_review", t("listen")))];
  }
  const doubtful = isDoubtful(item);
  const fast = report?.findings.some(({ rule }) => rule === "reading_speed");
  const speed = report?.reading_speed && h("span", { className: fast ? "fast" : "muted" }, t("cps", { n: Math.round(report.reading_speed) }));
  const state = isBroken(item) ? tag("failed", t("broken")) : doubtful ? tag("to_review", t("doubt", { share: report.doubt ? percent(report.doubt) : "" })) : heard;
  const cut = item.dropped?.length > 0 && h("span", { className: "muted" }, t("cut", { n: item.dropped.length }), " · ");
  return [times, h("div", { className: "words" }, painted(item, heard ? [] : report?.doubtful_words)), h("div", { className: "tags" }, state, h("div", {}, cut, speed))];
}

export function showCues(choose) {
  const list = $("cues");
  let [rows, made, current] = [new Map(), 0, null];
  onChange(() => {
    const all = items();
    const kept = new Map(all.map(({ id }) => [id, rows.get(id) ?? { element: h("div", { id: `row-${made++}`, role: "option", onclick: () => choose(id) }) }]));
    for (const [id, row] of rows) if (!kept.has(id)) row.element.remove();
    rows = kept;
    let expected = list.firstChild;
    for (const item of all) {
      const [row, report] = [rows.get(item.id), draft.reports.get(item.id)];
      const className = isBroken(item) ? "broken" : isDoubtful(item) ? "doubtful" : "";
      const signature = `${className} ${draft.heard.has(item.id)} ${report?.reading_speed} ${report?.doubt} ${report?.findings.length}`;
      if (row.item !== item || row.signature !== signature) {
        Object.assign(row, { item, signature });
        row.element.className = className;
        fill(row.element, content(item, report));
      }
      if (row.element === expected) expected = expected.nextSibling;
      else list.insertBefore(row.element, expected);
    }

    const selected = rows.get(draft.selected)?.element;
    if (selected !== current) {
      current?.removeAttribute("aria-selected");
      selected?.setAttribute("aria-selected", "true");
      if (selected) list.setAttribute("aria-activedescendant", selected.id);
      else list.removeAttribute("aria-activedescendant");
      // Not scrollIntoView, which would also move a narrow window's page.
      const top = selected?.offsetTop - list.scrollTop;
      if (top < 0 || top + 2 * selected?.offsetHeight > list.clientHeight) list.scrollTop = selected.offsetTop - list.clientHeight / 3;
      current = selected;
    }
    $("count").textContent = t("cue_count", { n: draft.cues.length });
    for (const [id, count] of [["errors", all.filter(isBroken).length], ["doubts", all.filter(isDoubtful).length]]) {
      redrawCount($(id), t(id, { n: count }), count);
    }
  });
}

function redrawCount(button, text, count) {
  if (button.textContent !== text) Object.assign(button, { textContent: text, disabled: !count });
}
