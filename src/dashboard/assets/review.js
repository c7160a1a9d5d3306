// The review page: its commands, their keys, and its bar.

import { onFrame } from "./clock.js";
import { showCues } from "./cues.js";
import { changed, draft, isBroken, isDirty, isDoubtful, items, onChange, redo, select, selectedCue, selectedItem, undo } from "./draft.js";
import { selection, showEditor } from "./editor.js";
import { add, merge, remove, restore, restyle, retime, split } from "./edits.js";
import { $, fill, h, jobId, may, redraw, t } from "./page.js";
import { isRunningOn, onTick, pause, play, player, seek, showPlayer, showing } from "./player.js";
import { approve, load, save } from "./saving.js";
import { badge, downloads, titleOf } from "./status.js";
import { droppedRuns } from "./text.js";
import { showTimeline } from "./timeline.js";

const LEAD_IN_SECONDS = 0.3;

function go(id) {
  // A field that is being typed in gives its value to its own cue first.
  if (document.activeElement.matches("input.time")) $("cues").focus();
  draft.selected = id;
  seek(selectedItem().start);
  changed();
}

/** Goes to the next item that is `wanted`, in a direction, and round again if `wraps`. */
function step(direction, wanted = () => true, wraps = false) {
  const all = direction > 0 ? items() : items().reverse();
  const at = all.findIndex(({ id }) => id === draft.selected);
  const found = all.slice(at + 1).find(wanted) ?? (wraps ? all.find(wanted) : null);
  if (found) go(found.id);
  return found;
}

function replay() {
  const item = selectedItem();
  if (!item) return;
  seek(item.start - LEAD_IN_SECONDS);
  play(item.end);
}

function accept() {
  if (draft.selected) draft.heard.add(draft.selected);
  if (step(1, isDoubtful, true)) replay();
  else changed();
}

const editing = (change) => () => may("review") && change();
const onCue = (change) => editing(() => selectedCue() && change(selectedCue()));

/** Each command, with its keys. Those with Ctrl, and F and Page keys, also work while typing. */
const COMMANDS = {
  nextDoubt: [() => step(1, isDoubtful, true) && replay(), "N", "F2"],
  previousDoubt: [() => step(-1, isDoubtful, true) && replay(), "Shift+N", "Shift+F2"],
  accept: [accept, "V", "Ctrl+Enter"],
  nextError: [() => step(1, isBroken, true), "E", "F4"],
  play: [() => (player.playing ? pause() : play()), "Space", "Ctrl+Space"],
  replay: [replay, "R", "F8"],
  previous: [() => step(-1), "ArrowUp", "PageUp"],
  next: [() => step(1), "ArrowDown", "PageDown"],
  back: [() => seek(player.time - 1), "ArrowLeft"],
  forward: [() => seek(player.time + 1), "ArrowRight"],
  frameBack: [() => seek(onFrame(player.time, -1)), "Shift+ArrowLeft"],
  frameForward: [() => seek(onFrame(player.time, 1)), "Shift+ArrowRight"],
  write: [() => $("text").focus(), "Enter"],
  leave: [() => $("cues").focus(), "Escape"],
  startHere: [onCue((cue) => retime(cue, "start", player.time)), "I"],
  endHere: [onCue((cue) => retime(cue, "end", player.time)), "O"],
  split: [onCue((cue) => split(cue, selection()[0])), "S", "Ctrl+K"],
  merge: [onCue(merge), "M", "Ctrl+J"],
  add: [editing(() => {
    pause();
    add(player.time);
    seek(selectedCue().start);
    $("text").focus();
  }), "A"],
  remove: [onCue(remove), "Delete", "Backspace"],
  restore: [onCue((cue) => droppedRuns(cue, draft.transcript.words).slice(0, 1).forEach((run) => restore(cue, run))), "P"],
  italic: [onCue((cue) => restyle(cue, selection(), ({ italic }) => ({ italic: !italic }))), "Ctrl+I"],
  undo: [undo, "Ctrl+Z"],
  redo: [redo, "Ctrl+Shift+Z", "Ctrl+Y"],
  save: [editing(save), "Ctrl+S"],
  approve: [editing(async () => (await approve()) || isDirty() || step(1, isBroken, true)), "Ctrl+Shift+Enter"],
  help: [() => $("help").showModal(), "H", "F1"],
};

function press(event) {
  // AltGr, which types many French signs, reports as Ctrl and Alt.
  if (event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  const key = event.key === " " ? "Space" : event.key.length === 1 ? event.key.toUpperCase() : event.key;
  const chord = `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.shiftKey ? "Shift+" : ""}${key}`;
  const isTheFields = event.target.matches("textarea, input:not([type=range]), select") && !/Ctrl|F\d|Page|Escape/.test(chord);
  const isTheButtons = event.target.matches("button, a, summary") && ["Space", "Enter"].includes(chord);
  const [command] = Object.values(COMMANDS).find((entry) => entry.includes(chord)) ?? [];
  if (!command || isTheFields || isTheButtons) return;
  event.preventDefault();
  if (event.target.matches("input.time")) $("cues").focus();
  command();
}

function showBar() {
  const button = (name) => document.querySelector(`[data-do=${name}]`);
  const keysOf = (name) => COMMANDS[name].slice(1).map((chord) => chord.split("+").map((key) => (/^(.|F\d|Ctrl)$/.test(key) ? key : t(`key_${key}`))).join("+"));
  for (const element of document.querySelectorAll("[data-do]")) {
    const name = element.dataset.do;
    Object.assign(element, { onclick: () => COMMANDS[name][0](), title: keysOf(name).join(", "), hidden: "edits" in element.dataset && !may("review") });
  }
  fill($("keys"), Object.keys(COMMANDS).map((name) => [h("dt", {}, t(name)), h("dd", {}, keysOf(name).map((keys) => h("kbd", {}, keys)))]));
  Object.assign($("title"), { textContent: titleOf(draft.job), href: `/jobs/${jobId}` });
  document.title = `${titleOf(draft.job)} · Cartouche`;
  fill($("downloads"), downloads(jobId));
  // What is downloaded is what is shown.
  $("downloads").onclick = async (event) => {
    if (!event.target.href || !isDirty()) return;
    event.preventDefault();
    if ((await save()) && !isDirty()) event.target.click();
  };
  onChange(() => {
    const [dirty, { number }] = [isDirty(), draft.base];
    const state = dirty ? "unsaved" : draft.job.approved_revision === number ? "approved" : "to_review";
    redraw($("state"), [state, number], () => [badge(state), h("span", { className: "muted" }, t("revision", { n: number }))]);
    const enabled = { undo: draft.past.length, redo: draft.future.length, save: dirty, approve: state !== "approved", accept: draft.selected };
    for (const name of ["split", "merge", "remove", "italic"]) enabled[name] = selectedCue();
    for (const [name, is] of Object.entries(enabled)) button(name).disabled = !is;
  });
}

async function start() {
  await load();
  $("review").hidden = false;
  showBar();
  showCues(go);
  showEditor();
  showTimeline();
  showPlayer();
  onTick(() => {
    const [cue] = isRunningOn() && !$("cue").contains(document.activeElement) ? showing() : [];
    if (cue && cue.id !== draft.selected && !showing().includes(selectedCue())) select(cue.id);
  });
  addEventListener("keydown", press);
  if (!step(1)) changed();
  $("cues").focus({ preventScroll: true });
}

start();
