// Keeps the review page's unsaved edits, and which items the reviewer has checked, in localStorage, so that a reload or
// a crash loses none. There is one such draft for each API key and job. All the tabs that show the job share it, and
// follow each other's changes.

import { byStart, draft, edit, isDirty, onChange, set } from "./draft.js";
import { differences, merged } from "./merge.js";
import { HOLDER_ENTRY, api, holder, jobId, jobPath, may, notify, randomId, t } from "./page.js";
import { fetchRevision } from "./revisions.js";

/** Writing waits this long after a change, since writing thousands of changed cues at each keystroke would be slow. */
const DELAY_MS = 150;
const ENTRY = `cartouche ${jobId} ${holder}`;
/** The localStorage entry as this tab last read or wrote it, and the state that it stood for. */
let known = {};
let [timer, isReading, isLeaving] = [0, false, false];
/**
 * A tab sees another's write a moment late, so it may write over one. Each entry therefore lists the ids of the last
 * writes that it follows from, and a tab keeps the cues of the writes that it has seen, to merge from the last shared one.
 */
const cuesByWrite = new Map();
const REMEMBERED_WRITES = 50;
/** The list of write ids for an entry that has none yet. */
const FIRST_WRITES = [""];

function remember(state) {
  known = state;
  cuesByWrite.set(state.writes.at(-1), state.cues);
  if (cuesByWrite.size > REMEMBERED_WRITES) cuesByWrite.delete(cuesByWrite.keys().next().value);
}

/** The cues that are new or changed since the base, and the ids of those removed. */
function edits() {
  const [saved, ids] = [new Set(draft.base.subtitles.cues), new Set(draft.cues.map(({ id }) => id))];
  return { cues: draft.cues.filter((cue) => !saved.has(cue)), removed: [...saved].map(({ id }) => id).filter((id) => !ids.has(id)) };
}

function withEdits(base, edits) {
  if (!edits) return base.subtitles.cues;
  const replaced = new Set([...edits.removed, ...edits.cues.map(({ id }) => id)]);
  return [...base.subtitles.cues.filter(({ id }) => !replaced.has(id)), ...edits.cues].sort(byStart);
}

const isKnown = () => ["base", "cues", "heard"].every((name) => known[name] === draft[name]);

function write() {
  clearTimeout(timer);
  timer = 0;
  if (isKnown() || isReading) return;
  if (localStorage.getItem(ENTRY) !== known.text) return read();
  const { base, cues, heard } = draft;
  const writes = [...known.writes, randomId()].slice(-REMEMBERED_WRITES);
  const text = JSON.stringify({ writes, base: base.number, heard: [...heard], edits: isDirty() ? edits() : null });
  try {
    localStorage.setItem(ENTRY, text);
    remember({ text, writes, base, cues, heard });
  } catch {
    notify(t("storage_full"));
  }
}

/** Takes in what another tab has written. Changes made here in the meantime are merged with it. */
async function read() {
  const text = localStorage.getItem(ENTRY);
  if (text === known.text || isReading) return;
  if (!text) {
    known = { text, writes: known.writes, cues: known.cues };
    return write();
  }
  const kept = { writes: FIRST_WRITES, ...JSON.parse(text) };
  let { base, job } = draft;
  isReading = true;
  try {
    if (kept.base !== base.number) [base, job] = await Promise.all([fetchRevision(kept.base), api(jobPath)]);
  } finally {
    isReading = false;
  }
  const [theirs, heard] = [withEdits(base, kept.edits), new Set([...draft.heard, ...kept.heard])];
  const isBehind = !kept.edits && base.number < draft.base.number;
  const shared = cuesByWrite.get(kept.writes.findLast((id) => cuesByWrite.has(id))) ?? known.cues;
  const bringsOnlyMarks = isBehind || (base === draft.base && !differences(shared, theirs).length);
  const { conflicts, cues } = merged(shared, draft.cues, theirs);
  const all = draft.cues === shared ? theirs : cues(conflicts.map(([mine]) => mine));
  // `known` records only what the entry holds, so that anything more that this tab has is written next.
  remember({ text, writes: kept.writes, base, cues: bringsOnlyMarks ? shared : theirs, heard: heard.size === kept.heard.length && heard });
  if (bringsOnlyMarks) set({ heard });
  else edit({ heard, base, job, cues: all }, "another tab");
  return read();
}

function reload() {
  isLeaving = true;
  location.reload();
}

/** Loads the job, and the draft where this key has one. */
export async function load() {
  // The first release kept one draft for all keys. The first reviewer to open the job takes it over.
  const unowned = may("review") && !localStorage.getItem(ENTRY) && localStorage.getItem(`cartouche ${jobId}`);
  if (unowned) {
    localStorage.removeItem(`cartouche ${jobId}`);
    localStorage.setItem(ENTRY, unowned);
  }
  const text = localStorage.getItem(ENTRY);
  const kept = JSON.parse(text) ?? {};
  const edits = may("review") ? kept.edits : null;
  const [job, transcript, base] = await Promise.all([api(jobPath), api(`${jobPath}/transcript`), fetchRevision(edits && kept.base)]);
  set({ job, transcript, base, cues: base.subtitles.cues, heard: new Set(kept.heard) });
  if (edits) edit({ cues: withEdits(base, edits) });
  remember({ text, writes: kept.writes ?? FIRST_WRITES, base, cues: draft.cues, heard: draft.heard });

  onChange(() => isKnown() || (timer ||= setTimeout(write, DELAY_MS)));
  addEventListener("storage", ({ key, newValue }) => {
    if (key === ENTRY) read();
    // Someone has signed out or in, in another tab. This draft is not for the next person to see.
    if (key === HOLDER_ENTRY && newValue !== holder) reload();
  });
  for (const event of ["blur", "pagehide", "visibilitychange"]) addEventListener(event, write);
  addEventListener("focus", read);
  addEventListener("pageshow", ({ persisted }) => persisted && reload());
  addEventListener("beforeunload", (event) => {
    write();
    if (isDirty() && !isLeaving) event.preventDefault();
  });
}
