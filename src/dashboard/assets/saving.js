// Loading, saving and approving. Unsaved edits are also kept in the browser, so that a reload or a crash loses none.

import { byStart, changed, check, draft, isDirty, onChange, show, subtitles } from "./draft.js";
import { $, api, jobId, jobPath, notify, request, t } from "./page.js";

const STORE = `cartouche ${jobId}`;

async function fetchRevision(number) {
  const response = await request(`${jobPath}/subtitles.json${number ? `?revision=${number}` : ""}`);
  return { number: Number(response.headers.get("ETag").match(/\d+/)), subtitles: await response.json() };
}

/** What the person changed since the base: the cues that are new or different, and the ids of those removed. */
function edits() {
  const [saved, ids] = [new Set(draft.base.subtitles.cues), new Set(draft.cues.map(({ id }) => id))];
  return { cues: draft.cues.filter((cue) => !saved.has(cue)), removed: [...saved].map(({ id }) => id).filter((id) => !ids.has(id)) };
}

function withEdits(base, { cues, removed }) {
  const replaced = new Set([...removed, ...cues.map(({ id }) => id)]);
  return [...base.subtitles.cues.filter(({ id }) => !replaced.has(id)), ...cues].sort(byStart);
}

export async function load() {
  const kept = JSON.parse(localStorage.getItem(STORE));
  const [job, transcript, base] = await Promise.all([api(jobPath), api(`${jobPath}/transcript`), fetchRevision(kept?.edits && kept.base)]);
  Object.assign(draft, { job, transcript, base, cues: base.subtitles.cues, heard: new Set(kept?.heard) });
  await check();
  if (kept?.edits) show({ past: [{ cues: draft.cues, selected: null }], cues: withEdits(base, kept.edits) });
  let last = {};
  onChange(() => {
    const now = { cues: draft.cues, base: draft.base, heard: draft.heard.size };
    if (Object.keys(now).every((name) => now[name] === last[name])) return;
    last = now;
    try {
      localStorage.setItem(STORE, JSON.stringify({ base: draft.base.number, heard: [...draft.heard], edits: isDirty() ? edits() : null }));
    } catch {
      // The browser's store is full. The warning on leaving still stands.
    }
  });
  addEventListener("beforeunload", (event) => isDirty() && event.preventDefault());
}

/** Someone else saved first. Offers the person's own edits on top of that revision, cue by cue. */
async function reconcile() {
  const [latest, { revisions }, mine] = [await fetchRevision(), await api(`${jobPath}/revisions`), edits()];
  const [before, theirs] = [draft.base, latest].map((revision) => new Map(revision.subtitles.cues.map((cue) => [cue.id, JSON.stringify(cue)])));
  const clashes = [...mine.removed, ...mine.cues.map(({ id }) => id)].filter((id) => before.get(id) !== theirs.get(id));
  $("conflict-text").textContent = t("conflict_text", { name: revisions.at(-1).author, revision: latest.number, n: clashes.length });
  $("conflict").returnValue = "";
  $("conflict").showModal();
  await new Promise((resolve) => ($("conflict").onclose = resolve));
  if ($("conflict").returnValue !== "combine") return;
  const [job, cues] = [await api(jobPath), withEdits(latest, edits())];
  show({ job, base: latest, cues, past: [{ cues: latest.subtitles.cues, selected: draft.selected }], future: [] });
}

async function put() {
  if (!isDirty()) return;
  const body = subtitles();
  const response = await request(`${jobPath}/subtitles.json`, { method: "PUT", body, revision: draft.base.number });
  Object.assign(draft, { base: { number: draft.base.number + 1, subtitles: body }, job: await response.json() });
}

let queue = Promise.resolve();

/** Writes go one after another, or the second would take the first for someone else's. Gives whether it was done. */
function write(work) {
  queue = queue.then(async () => {
    try {
      notify(null);
      await work();
      return true;
    } catch (error) {
      if (error.status === 412) await reconcile().catch(({ message }) => notify(message));
      else notify(error.message);
      return false;
    } finally {
      changed();
    }
  });
  return queue;
}

export const save = () => write(put);

export const approve = () => write(async () => {
  await put();
  draft.job = await api(`${jobPath}/approve`, { method: "POST", revision: draft.base.number });
});
