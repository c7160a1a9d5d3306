// The review page's commands and their keyboard shortcuts. A "chord" is a key with its modifiers, such as "Ctrl+Z". A
// "stretch" is a part of the programme that is flagged for listening to, and a "doubt" is a stretch or a doubtful cue
// that the reviewer has yet to check.

import { nearestFrames, onFrame } from "./clock.js";
import { draft, isBroken, isDirty, isDoubtful, markHeard, redo, select, selectedCue, selectedCues, selectedItem, undo } from "./draft.js";
import { NUMBERED_SUGGESTIONS, commitTime, followSuggestion, selection } from "./editor.js";
import { add, addOver, merge, remove, replan, restyle, retime, shift, split } from "./edits.js";
import { closeFind, findNext, openFind } from "./find.js";
import { isField } from "./focus.js";
import { showHistory } from "./history.js";
import { extend, selectAll, step } from "./moving.js";
import { $, ask, h, jobPath, may, request, t, tell } from "./page.js";
import { flip, raise, realign } from "./place.js";
import { pause, play, player, replay, seek } from "./player.js";
import { approve, save } from "./saving.js";
import { showSeries } from "./series.js";
import { wordings } from "./sounds.js";
import { showSpeakers } from "./speakers.js";

function nextDoubt(direction) {
  const found = step(direction, isDoubtful, true);
  if (found) replay(found);
}

/** Marks the selection as checked, and goes on to the next doubt. */
function accept() {
  markHeard([draft.selected, ...draft.group]);
  nextDoubt(1);
}

function addCue(kind) {
  pause();
  const item = selectedItem();
  const isOnStretch = item && !item.lines && player.time >= item.start - 0.5 && player.time <= item.end;
  // Nothing says what a detected sound is, so its cue starts with the wording that names none.
  const options = { kind, text: wordings(kind).at(isOnStretch && kind === "sound" && item.kind === "sound" ? -1 : 0) };
  if (isOnStretch) addOver(item, options);
  else add(player.time, options);
  seek(selectedCue().start);
  $("text").focus();
  $("text").select();
}

/** Returns the focus to the list of cues. If it is there already, a selection of several cues is reduced to one. */
function leave() {
  if (document.activeElement === $("cues")) select(draft.selected);
  if (document.activeElement.closest("#find, #cues")) closeFind();
  $("cues").focus();
}

async function askShift() {
  const answers = await ask($("shift"));
  if (!answers) return;
  const amount = Number(answers.get("amount"));
  const cues = answers.has("following") ? draft.cues.slice(draft.cues.indexOf(selectedCues()[0])) : selectedCues();
  shift(cues, answers.get("unit") === "seconds" ? nearestFrames(amount) : Math.round(amount));
}

async function rate() {
  const answers = await ask($("rating"));
  if (!answers) return;
  await request(`${jobPath}/rating`, { method: "PUT", body: Object.fromEntries([...answers].map(([name, value]) => [name, Number(value)])) });
  tell(t("rated"));
}

async function approveOrShowError() {
  if (await approve()) tell(t("approved_now", { n: draft.base.number }), h("button", { onclick: () => run("rate") }, t("rate_draft")));
  else if (!isDirty() && !(selectedCue() && isBroken(selectedCue()))) step(1, isBroken, true);
}

const editing = (change) => (chord) => may("review") && change(chord);
const onCue = (change) => editing(() => selectedCue() && change(selectedCue()));
const onCues = (change) => editing(() => selectedCues().length && change(selectedCues()));
const suggested = (wanted) => editing(() => followSuggestion(({ kind }) => kind === wanted));
const DIGITS = Array.from({ length: NUMBERED_SUGGESTIONS }, (_, index) => `${index + 1}`);

/** Each command, with its keys. Those with Ctrl, the F keys and the Page keys also work while typing. */
export const COMMANDS = {
  nextDoubt: [() => nextDoubt(1), "N", "F2"],
  previousDoubt: [() => nextDoubt(-1), "Shift+N", "Shift+F2"],
  accept: [accept, "V", "Ctrl+Enter"],
  nextError: [() => step(1, isBroken, true), "E", "F4"],
  play: [() => (player.playing ? pause() : play()), "Space", "Ctrl+Space"],
  replay: [() => selectedItem() && replay(selectedItem()), "R", "F8"],
  previous: [() => step(-1), "ArrowUp", "PageUp"],
  next: [() => step(1), "ArrowDown", "PageDown"],
  extendUp: [() => extend(-1), "Shift+ArrowUp"],
  extendDown: [() => extend(1), "Shift+ArrowDown"],
  selectAll: [selectAll, "Ctrl+A"],
  back: [() => seek(player.time - 1), "ArrowLeft"],
  forward: [() => seek(player.time + 1), "ArrowRight"],
  frameBack: [() => seek(onFrame(player.time, -1)), "Shift+ArrowLeft"],
  frameForward: [() => seek(onFrame(player.time, 1)), "Shift+ArrowRight"],
  goTo: [() => $("clock").focus(), "G", "Ctrl+G"],
  find: [() => openFind(), "F", "Ctrl+F", "Ctrl+H"],
  findNext: [(chord) => findNext(chord?.startsWith("Shift") ? -1 : 1), "F3", "Shift+F3"],
  write: [() => $("text").focus(), "Enter"],
  leave: [leave, "Escape"],
  startHere: [onCue((cue) => retime(cue, "start", player.time)), "I"],
  endHere: [onCue((cue) => retime(cue, "end", player.time)), "O"],
  earlier: [onCues((cues) => shift(cues, -1)), "-"],
  later: [onCues((cues) => shift(cues, 1)), "+"],
  shift: [onCues(askShift), "T"],
  split: [onCue((cue) => split(cue, selection()[0])), "S", "Ctrl+K"],
  merge: [onCues(merge), "M", "Ctrl+J"],
  replan: [onCues(replan), "L", "F9"],
  add: [editing(() => addCue("speech")), "A"],
  addSound: [editing(() => addCue("sound")), "B", "Ctrl+B"],
  addMusic: [editing(() => addCue("music")), "U", "Ctrl+U"],
  remove: [onCues(remove), "Delete", "Backspace"],
  suggestion: [editing((chord) => followSuggestion((_, index) => index === chord.at(-1) - 1)), ...DIGITS, ...DIGITS.map((digit) => `Ctrl+${digit}`)],
  restore: [suggested("undo"), "P"],
  otherReading: [suggested("other"), "D", "Ctrl+D"],
  shorten: [suggested("shorten"), "C"],
  italic: [onCues((cues) => restyle(cues, selection(), ({ italic }) => ({ italic: !italic }))), "Ctrl+I"],
  raise: [onCues((cues) => raise(cues, 1)), "Ctrl+ArrowUp"],
  lower: [onCues((cues) => raise(cues, -1)), "Ctrl+ArrowDown"],
  flip: [onCues(flip), "X"],
  realign: [onCues(realign), "J"],
  speakers: [editing(showSpeakers), "K"],
  history: [() => showHistory(), "Y"],
  series: [editing(showSeries)],
  rate: [editing(rate)],
  undo: [editing(undo), "Ctrl+Z"],
  redo: [editing(redo), "Ctrl+Shift+Z", "Ctrl+Y"],
  save: [editing(save), "Ctrl+S"],
  approve: [editing(approveOrShowError), "Ctrl+Shift+Enter"],
  help: [() => $("help").showModal(), "H", "F1"],
};

export function run(name, chord) {
  commitTime();
  return COMMANDS[name][0](chord);
}

function chordOf({ key, code, ctrlKey, metaKey, shiftKey }) {
  const control = ctrlKey || metaKey ? "Ctrl+" : "";
  // Keyboards differ in which digits and signs need Shift. On a French one, the key for 6 types a hyphen without it.
  if (/^[\d+]$/.test(key) || (key === "-" && !control)) return control + key;
  if (/^Digit[1-9]$/.test(code)) return control + code.at(-1);
  return control + (shiftKey ? "Shift+" : "") + (key === " " ? "Space" : key.length === 1 ? key.toUpperCase() : key);
}

/** Handles a keydown: runs the chord's command, unless the focused field or button needs that key. */
export function press(event) {
  // AltGr, which types many French signs, reports as Ctrl and Alt.
  if (!event.key || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  const [chord, focused] = [chordOf(event), document.activeElement];
  const isForField = isField(focused) && (chord === "Ctrl+A" || !/Ctrl|F\d|Page|Escape/.test(chord));
  const isForButton = focused.matches("button, a, summary") && ["Space", "Enter"].includes(chord);
  const name = Object.keys(COMMANDS).find((name) => COMMANDS[name].includes(chord));
  if (!name || isForField || isForButton) return;
  event.preventDefault();
  run(name, chord);
}
