// The state of the review page: the cues being corrected, and the selection. Only `set` changes it, and every view
// redraws from it. A cue is never changed in place, so an undo step is the earlier array of cues.

/** Changes of one kind that follow each other this closely are undone together. */
const BURST_MS = 1000;
/** A deletion that condensing made is shown as doubtful if its probability is under this. */
const SURE_PROBABILITY = 0.7;
/** A deletion is also doubtful from this `level` of loss up: 1 loses nothing, 2 some style, 3 a secondary detail. */
const DETAIL_LEVEL = 3;

export const draft = {
  job: null,
  transcript: null,
  /** The revision that the cues started from: its number, and its Subtitles. */
  base: null,
  cues: [],
  /** The server's last report, and its entries by cue id. */
  report: null,
  reports: new Map(),
  /** True while the server cannot be asked for a report on the latest change. */
  checkFailed: false,
  /** The stretches of the programme that someone must listen to, even if no cue covers them. */
  stretches: [],
  /** The ids of the cues and stretches that the reviewer has checked. */
  heard: new Set(),
  /** The id of the cue or stretch in the editor. */
  selected: null,
  /** The ids of all the selected cues, when there are several. */
  group: new Set(),
  /** The undo stack. `future` is the redo stack. */
  past: [],
  future: [],
};

const listeners = [];
let allItems = [];

export const onChange = (listener) => listeners.push(listener);
export const byStart = (a, b) => a.start - b.start;
/** The cues and the stretches, in order of time. */
export const items = () => allItems;
export const selectedItem = () => allItems.find(({ id }) => id === draft.selected);
export const selectedCue = () => draft.cues.find(({ id }) => id === draft.selected);
export const isSelected = ({ id }) => (draft.group.size ? draft.group.has(id) : id === draft.selected);
export const selectedCues = () => draft.cues.filter(isSelected);
export const subtitles = () => ({ ...draft.base.subtitles, cues: draft.cues });
export const limits = () => draft.report.limits;
/** Whether the cue breaks one of the profile's hard limits. */
export const isBroken = (item) => draft.reports.get(item.id)?.findings.some((finding) => finding.hard) ?? false;
export const isFast = (cue) => draft.reports.get(cue.id)?.findings.some(({ rule }) => rule === "reading_speed") ?? false;
export const isDeletion = (edit) => edit.source !== "figures" && edit.source !== "title";
export const isDoubtfulEdit = (edit) => isDeletion(edit) && (edit.level >= DETAIL_LEVEL || edit.probability < SURE_PROBABILITY);

/**
 * Whether the reviewer has yet to check this item. An item with no `lines` is a stretch, which always needs checking.
 */
export function isDoubtful(item) {
  if (draft.heard.has(item.id)) return false;
  return !item.lines || Boolean(draft.reports.get(item.id)?.doubtful || item.edits?.some(isDoubtfulEdit));
}

export function isDirty() {
  const saved = draft.base.subtitles.cues;
  return saved.length !== draft.cues.length || saved.some((cue, index) => cue !== draft.cues[index]);
}

/** Changes the state. If the selected item has gone, the one that took its place is selected. */
export function set(state) {
  const from = selectedItem()?.start ?? 0;
  Object.assign(draft, state);
  if (state.cues || state.stretches) allItems = [...draft.stretches, ...draft.cues].sort(byStart);
  if (!selectedItem()) {
    draft.selected = (allItems.find(({ start }) => start >= from) ?? allItems.at(-1))?.id ?? null;
    draft.group = new Set();
  }
  for (const listener of listeners) listener();
}

export const select = (id, group = []) => set({ selected: id, group: new Set(group.length > 1 ? group : []) });
export const markHeard = (ids) => ids.every((id) => draft.heard.has(id)) || set({ heard: new Set([...draft.heard, ...ids]) });

let burst = {};
const snapshot = () => ({ cues: draft.cues, selected: draft.selected, group: draft.group });

/** Sets new cues, as a step that can be undone. Quick changes with the same `kind` make one step. */
export function edit(state, kind) {
  const continues = kind && kind === burst.kind && Date.now() - burst.at < BURST_MS;
  burst = { kind, at: Date.now() };
  set({ past: continues ? draft.past : [...draft.past, snapshot()], future: [], ...state });
}

/** Takes out the cues `old`, puts in `cues`, and selects the first of those. */
export function replace(old, cues, kind) {
  const gone = new Set(old);
  const all = [...draft.cues.filter((cue) => !gone.has(cue)), ...cues].sort(byStart);
  edit({ cues: all, selected: cues[0]?.id ?? draft.selected, group: new Set() }, kind);
}

/** Puts new versions of cues in place of those with the same ids. The selection stays. */
export function update(cues, kind) {
  if (!cues.length) return;
  const versions = new Map(cues.map((cue) => [cue.id, cue]));
  edit({ cues: draft.cues.map((cue) => versions.get(cue.id) ?? cue).sort(byStart) }, kind && `${kind} ${cues[0].id}`);
}

function travel(from, to) {
  if (!draft[from].length) return;
  burst = {};
  set({ ...draft[from].at(-1), [from]: draft[from].slice(0, -1), [to]: [...draft[to], snapshot()] });
}

export const undo = () => travel("past", "future");
export const redo = () => travel("future", "past");
