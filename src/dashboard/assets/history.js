// The review page's history dialog: it shows what changed between two revisions, and can go back to one.

import { draft, edit } from "./draft.js";
import { differences } from "./merge.js";
import { $, api, ask, date, fill, h, jobPath, may, t, tell } from "./page.js";
import { fetchRevision, version } from "./revisions.js";

/** Changes are drawn this many at a time. */
const PAGE = 100;
const [older, newer] = [$("history-from"), $("history-to")];
const fetched = new Map();

/** The cues of a revision, or of the draft for 0. */
async function cuesOf(number) {
  if (!Number(number)) return draft.cues;
  if (!fetched.has(number)) fetched.set(number, (await fetchRevision(number)).subtitles.cues);
  return fetched.get(number);
}

async function compare() {
  const numbers = [older.value, newer.value];
  const versions = await Promise.all(numbers.map(cuesOf));
  if (numbers[0] !== older.value || numbers[1] !== newer.value) return;
  const changes = differences(...versions);
  $("history-count").textContent = t("changes", { n: changes.length });
  $("history-back").textContent = t("go_back", { n: Number(older.value) });
  const row = ([before, after]) => h("div", { className: "sides" }, h("div", {}, version(before, after)), h("div", {}, version(after, before)));
  const showMore = () => {
    $("changes").append(...changes.splice(0, PAGE).map(row));
    $("history-more").hidden = !changes.length;
  };
  fill($("changes"));
  $("history-more").onclick = showMore;
  showMore();
}

/** Opens on what `revision` changed, or else on the last change. Going back is an edit: it can be undone, and must be saved. */
export async function showHistory(revision) {
  const { revisions } = await api(`${jobPath}/revisions`);
  const options = () => revisions.toReversed().map(({ revision, author, created_at, approved_by }) => {
    const name = [t("revision", { n: revision }), author ?? "Cartouche", date(created_at), approved_by && t("approved")];
    return h("option", { value: revision }, name.filter(Boolean).join(" · "));
  });
  fill(older, options());
  fill(newer, h("option", { value: 0 }, t("on_screen")), options());
  newer.value = revisions.some((known) => known.revision === revision) ? revision : 0;
  older.value = Math.max((Number(newer.value) || draft.base.number) - 1, 1);
  older.onchange = newer.onchange = compare;
  $("history-back").hidden = !may("review");
  await compare();
  if (!(await ask($("history")))) return;
  // A cue that is the same in the saved revision reuses that revision's object, so that it does not count as unsaved.
  const saved = new Map(draft.base.subtitles.cues.map((cue) => [JSON.stringify(cue), cue]));
  edit({ cues: (await cuesOf(older.value)).map((cue) => saved.get(JSON.stringify(cue)) ?? cue) });
  tell(t("went_back", { n: Number(older.value) }));
}
