// The review page's list of cues and stretches (parts of the programme that are flagged for listening to). The list is
// virtualised: only the rows in view are in the page, so a long list is as quick as a short one.

import { timecode, withTimecodes } from "./clock.js";
import { draft, isBroken, isDoubtful, isFast, isSelected, items, onChange } from "./draft.js";
import { $, fill, h, length, percent, redraw, sentence, t } from "./page.js";
import { shownWords } from "./said.js";
import { charactersOf } from "./text.js";

const ROW_PIXELS = 58;
/** Rows kept above and below the view, so that scrolling shows no blank. */
const SPARE_ROWS = 12;
const list = $("cues");
let rows = new Map();
let made = 0;
/** Gives the ranges of a cue's text to mark, while a search is open. */
let matchesIn = null;

/** Makes the elements that show a cue's lines in their colours. `marks` are ranges of its text to highlight. */
export function painted(cue, marks = []) {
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
  const speed = report?.reading_speed && h("span", { className: isFast(item) ? "fast" : "muted" }, t("cps", { n: Math.round(report.reading_speed) }));
  const doubt = report?.doubtful ? t("doubt", { share: report.doubt ? percent(report.doubt) : "" }) : t("doubtful_cut");
  const state = isBroken(item) ? tag("failed", t("broken")) : isDoubtful(item) ? tag("to_review", doubt) : heard;
  const cut = item.dropped?.length > 0 && h("span", { className: "muted" }, t("cut", { n: item.dropped.length }), " · ");
  const unsure = heard || !report?.doubtful_words.length ? [] : shownWords(item).filter(({ said }) => report.doubtful_words.includes(said));
  return [times, h("div", { className: "words" }, painted(item, matchesIn?.(item) ?? unsure)), h("div", { className: "tags" }, state, h("div", {}, cut, speed))];
}

function drawRow(item, index) {
  const row = rows.get(item.id) ?? { element: h("div", { id: `row-${made++}`, role: "option" }) };
  const report = draft.reports.get(item.id);
  const className = isBroken(item) ? "broken" : isDoubtful(item) ? "doubtful" : "";
  const signature = `${className} ${draft.heard.has(item.id)} ${report?.reading_speed} ${report?.doubt} ${report?.findings.length}`;
  if (row.item !== item || row.signature !== signature || row.matchesIn !== matchesIn) {
    Object.assign(row, { item, signature, matchesIn });
    row.element.className = className;
    fill(row.element, content(item, report));
  }
  const attributes = { ariaSelected: isSelected(item) ? "true" : null, ariaPosInSet: `${index + 1}`, ariaSetSize: `${items().length}` };
  for (const [name, value] of Object.entries(attributes)) if (row.element[name] !== value) row.element[name] = value;
  row.element.style.top = `${index * ROW_PIXELS}px`;
  return row;
}

/** The part of the list in view. It is remembered because reading it would lay the page out at each keystroke. */
const view = { top: 0, height: 0 };

function draw() {
  const [first, last] = [view.top / ROW_PIXELS - SPARE_ROWS, (view.top + view.height) / ROW_PIXELS + SPARE_ROWS];
  const drawn = new Map();
  items().forEach((item, index) => {
    if ((index >= first && index <= last) || item.id === draft.selected) drawn.set(item.id, drawRow(item, index));
  });
  for (const [id, row] of rows) if (!drawn.has(id)) row.element.remove();
  rows = drawn;
  let expected = list.firstChild;
  for (const { element } of rows.values()) {
    if (element === expected) expected = expected.nextSibling;
    else list.insertBefore(element, expected);
  }
  if (draft.selected) list.setAttribute("aria-activedescendant", rows.get(draft.selected).element.id);
  else list.removeAttribute("aria-activedescendant");
}

function measure() {
  Object.assign(view, { top: list.scrollTop, height: list.clientHeight });
  draw();
}

/** Scrolls a row into view. `scrollIntoView` is not used, since it would also move the page in a narrow window. */
function reveal(index) {
  const top = index * ROW_PIXELS - list.scrollTop;
  if (top < 0 || top + 2 * ROW_PIXELS > list.clientHeight) list.scrollTop = index * ROW_PIXELS - list.clientHeight / 3;
  Object.assign(view, { top: list.scrollTop, height: list.clientHeight });
}

function drawCount(button, text, count) {
  if (button.textContent !== text) Object.assign(button, { textContent: text, disabled: !count });
}

/** Marks in each row the ranges that `finder` gives for its cue, or with null, the doubtful words again. */
export function markMatches(finder) {
  matchesIn = finder;
  draw();
}

/** `choose` is called with the item that was clicked, and the click. */
export function showCues(choose) {
  let revealed;
  list.style.setProperty("--row", `${ROW_PIXELS}px`);
  list.onclick = (event) => {
    const row = [...rows.values()].find(({ element }) => element.contains(event.target));
    if (row) choose(row.item, event);
  };
  list.onscroll = measure;
  new ResizeObserver(measure).observe(list);
  onChange(() => {
    const all = items();
    list.style.setProperty("--rows", all.length);
    if (draft.selected !== revealed) reveal(all.findIndex(({ id }) => id === draft.selected));
    revealed = draft.selected;
    draw();
    $("count").textContent = t("cue_count", { n: draft.cues.length });
    const { findings } = draft.report;
    redraw($("overall"), findings, () => findings.map(({ hard, message }) => h("p", { className: hard ? "cause" : "muted" }, sentence(withTimecodes(message)))));
    const [errors, doubts] = [all.filter(isBroken).length, all.filter(isDoubtful).length];
    drawCount($("errors"), t("errors", { n: draft.checkFailed ? "?" : errors + findings.filter(({ hard }) => hard).length }), errors);
    drawCount($("doubts"), t("doubts", { n: doubts }), doubts);
  });
}
