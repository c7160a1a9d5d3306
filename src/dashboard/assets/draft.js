// The subtitles being corrected. Cues are never changed in place, so that undo is a list of arrays.

import { api, jobPath, notify } from "./page.js";

const CHECK_DELAY_MS = 120;
/** Changes of one kind that follow each other this closely are one step of undo. */
const BURST_MS = 1000;

export const draft = {
  job: null,
  transcript: null,
  /** The revision that the cues started from: its number, and its Subtitles. */
  base: null,
  cues: [],
  /** The server's last report, and its entries by cue id. */
  report: null,
  reports: new Map(),
  /** The stretches that must be heard, though no cue may cover them. */
  stretches: [],
  /** The ids of the cues and stretches that the person has dealt with. */
  heard: new Set(),
  selected: null,
  past: [],
  future: [],
};

const listeners = [];
export const onChange = (listener) => listeners.push(listener);
export const changed = () => listeners.forEach((listener) => listener());
export const byStart = (a, b) => a.start - b.start;
export const items = () => [...draft.stretches, ...draft.cues].sort(byStart);
export const selectedCue = () => draft.cues.find((cue) => cue.id === draft.selected);
export const selectedItem = () => selectedCue() ?? draft.stretches.find(({ id }) => id === draft.selected);
export const subtitles = () => ({ ...draft.base.subtitles, cues: draft.cues });
export const isBroken = (item) => draft.reports.get(item.id)?.findings.some((finding) => finding.hard) ?? false;
export const isDoubtful = (item) => !draft.heard.has(item.id) && (!item.lines || draft.reports.get(item.id)?.doubtful === true);

export function isDirty() {
  const saved = draft.base.subtitles.cues;
  return saved.length !== draft.cues.length || saved.some((cue, index) => cue !== draft.cues[index]);
}

export function select(id) {
  draft.selected = id;
  changed();
}

let burst = {};

/** Takes out the cues with these ids and puts in others. */
export function replace(ids, cues, { kind, selected = cues[0]?.id } = {}) {
  const now = { kind: kind && `${kind} ${ids}`, at: Date.now() };
  if (!now.kind || now.kind !== burst.kind || now.at - burst.at > BURST_MS) draft.past.push(snapshot());
  [burst, draft.future] = [now, []];
  show({ cues: [...draft.cues.filter((cue) => !ids.includes(cue.id)), ...cues].sort(byStart), selected });
}

export const update = (cue, fields, kind) => replace([cue.id], [{ ...cue, ...fields }], { kind });
export const undo = () => travel(draft.past, draft.future);
export const redo = () => travel(draft.future, draft.past);
const snapshot = () => ({ cues: draft.cues, selected: draft.selected });

function travel(from, to) {
  if (!from.length) return;
  burst = {};
  to.push(snapshot());
  show(from.pop());
}

export function show(state) {
  Object.assign(draft, state);
  changed();
  checkSoon();
}

let checking = false;

/** The limits are the server's. One check is under way at a time, and the last is always of the last change. */
function checkSoon() {
  if (checking) return;
  checking = true;
  setTimeout(async () => {
    const { cues } = draft;
    await check().catch((error) => notify(error.message));
    checking = false;
    if (cues !== draft.cues) checkSoon();
  }, CHECK_DELAY_MS);
}

export async function check() {
  draft.report = await api(`${jobPath}/check`, { method: "POST", body: subtitles() });
  draft.reports = new Map(draft.report.cues.map((cue) => [cue.id, cue]));
  // Doubtful words that are in a doubtful cue need no second stop.
  const flagged = draft.report.cues.filter((cue) => cue.flags.includes("doubtful"));
  const isInCue = ({ kind, start, end }) => kind === "doubtful" && flagged.some((cue) => cue.start < end && cue.end > start);
  draft.stretches = draft.report.flags.map((event, index) => ({ ...event, id: `stretch ${index}` })).filter((event) => !isInCue(event));
  changed();
}
