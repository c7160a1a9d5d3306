// Saving and approving, and merging the draft with a revision that someone else saved first.

import { check } from "./checking.js";
import { draft, isDirty, set, subtitles } from "./draft.js";
import { merged } from "./merge.js";
import { $, api, ask, fill, h, jobPath, notify, request, t } from "./page.js";
import { fetchRevision, numberOf, version } from "./revisions.js";

/** Merges the draft with the latest revision, after asking the reviewer to confirm and to settle any conflicts. */
async function reconcile() {
  const [latest, { revisions }, job] = await Promise.all([fetchRevision(), api(`${jobPath}/revisions`), api(jobPath)]);
  const { author } = revisions.find(({ revision }) => revision === latest.number) ?? revisions.at(-1);
  const mine = draft.cues;
  const { conflicts, cues } = merged(draft.base.subtitles.cues, mine, latest.subtitles.cues);
  $("conflict-text").textContent = t(conflicts.length ? "conflict_choose" : "conflict_text", { name: author, revision: latest.number, n: conflicts.length });
  const choice = (versions, index, side) => h("label", { className: "choice" },
    h("input", { type: "radio", name: `conflict-${index}`, value: side, required: true }),
    h("div", {}, h("b", {}, side ? t("theirs", { name: author }) : t("mine")), version(versions[side], versions[1 - side])));
  fill($("conflicts"), conflicts.map((versions, index) => h("div", { className: "sides", role: "radiogroup", ariaLabel: t("passage", { n: index + 1 }) },
    choice(versions, index, 0), choice(versions, index, 1))));
  const answers = await ask($("conflict"));
  if (!answers) return;
  // Another tab has changed the draft while the dialog was open.
  if (draft.cues !== mine) return reconcile();
  const chosen = conflicts.map((versions, index) => versions[answers.get(`conflict-${index}`)]);
  set({ job, base: latest, cues: cues(chosen), past: [{ cues: latest.subtitles.cues }], future: [] });
}

async function put() {
  if (!isDirty()) return;
  const body = subtitles();
  const response = await request(`${jobPath}/subtitles.json`, { method: "PUT", body, revision: draft.base.number });
  set({ job: await response.json(), base: { number: numberOf(response), subtitles: body } });
}

let queue = Promise.resolve();

/**
 * Runs writes one at a time, or the second would mistake the first for someone else's revision. Resolves to whether
 * `work` was done.
 */
function write(work) {
  queue = queue.then(async () => {
    try {
      notify(null);
      await work();
      return true;
    } catch (error) {
      if (error.status === 412) await reconcile().catch(notify);
      else notify(error);
      return false;
    } finally {
      await check();
    }
  });
  return queue;
}

export const save = () => write(put);

export const approve = () => write(async () => {
  await put();
  set({ job: await api(`${jobPath}/approve`, { method: "POST", revision: draft.base.number }) });
});
