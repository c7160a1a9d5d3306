// Navigation on the review page: moves the selection through the list, and the playhead with it. An item of the list is
// a cue or, if it has no `lines`, a stretch of the programme that is flagged for listening to.

import { secondsOf, timecode } from "./clock.js";
import { draft, isSelected, items, select, selectedCue, selectedCues } from "./draft.js";
import { $, notify, t } from "./page.js";
import { isRunningOn, onTick, player, seek, showing } from "./player.js";

/** The id of the item from which Shift extends the selection. */
let anchor;

/** Selects `item`, with the other cues of `group`. If one cue was being replayed, the replay ends with this one. */
export function go(item, group) {
  select(item.id, group?.filter((member) => member.lines).map(({ id }) => id));
  seek(item.start, isRunningOn() ? Infinity : item.end);
}

function neighbour(direction, isWanted, wraps) {
  const all = direction > 0 ? items() : items().toReversed();
  const at = all.findIndex(({ id }) => id === draft.selected);
  return all.slice(at + 1).find(isWanted) ?? (wraps ? all.find(isWanted) : undefined);
}

/** Goes to the next or the previous item that `isWanted`, round the end if `wraps`. Gives that item. */
export function step(direction, isWanted = () => true, wraps = false) {
  const found = neighbour(direction, isWanted, wraps);
  if (found) go(found);
  return found;
}

function extendTo(item) {
  if (!draft.group.has(anchor)) anchor = draft.selected;
  const [from, to] = [anchor, item.id].map((id) => items().findIndex((other) => other.id === id)).sort((a, b) => a - b);
  go(item, items().slice(Math.max(from, 0), to + 1));
}

export function extend(direction) {
  const found = neighbour(direction, (item) => item.lines);
  if (found) extendTo(found);
}

export const selectAll = () => draft.cues.length && select((selectedCue() ?? draft.cues[0]).id, draft.cues.map(({ id }) => id));

/** A click in the list: Shift selects a range, and Ctrl adds or removes one cue. */
export function choose(item, { shiftKey, ctrlKey, metaKey }) {
  if (!item.lines || !(shiftKey || ctrlKey || metaKey)) return go(item);
  if (shiftKey) return extendTo(item);
  const group = isSelected(item) ? selectedCues().filter((cue) => cue !== item) : [...selectedCues(), item];
  go(group.at(-1) ?? item, group);
}

/** Goes to a timecode, or to the cue with that number. */
function goTo(text) {
  const numbered = /^\d{1,5}$/.test(text.trim()) && draft.cues[Number(text) - 1];
  const seconds = numbered ? numbered.start : secondsOf(text);
  if (Number.isNaN(seconds)) return notify(t("bad_timecode", { text, example: timecode(player.time) }));
  const item = numbered || (draft.cues.find(({ end }) => end > seconds) ?? items().at(-1));
  if (item) select(item.id);
  seek(seconds);
  $("cues").focus();
}

/** Sets up the timecode field, and makes the selection follow playback. */
export function showMoving() {
  $("clock").onfocus = () => $("clock").select();
  $("clock").onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    event.stopPropagation();
    goTo($("clock").value);
  };
  // The selection follows the programme only while it plays on, and while the reviewer is not working on the selection.
  onTick(() => {
    if (!isRunningOn() || draft.group.size || document.activeElement.closest("#cue, #find, dialog")) return;
    const cues = showing();
    if (cues.length && !cues.includes(selectedCue())) select(cues[0].id);
  });
}
