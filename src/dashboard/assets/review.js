// The entry point of the review page, where subtitles are corrected and approved. It loads the job, sets up the page's
// parts, and draws the toolbar.

import { startChecking } from "./checking.js";
import { setClock, withTimecodes } from "./clock.js";
import { COMMANDS, press, run } from "./commands.js";
import { showCues } from "./cues.js";
import { draft, isDirty, items, onChange, selectedCue, set } from "./draft.js";
import { showEditor } from "./editor.js";
import { showFind } from "./find.js";
import { guardFocus } from "./focus.js";
import { showHistory } from "./history.js";
import { load } from "./drafts.js";
import { choose, go, showMoving } from "./moving.js";
import { $, fill, h, jobId, may, redraw, rewordNotices, t } from "./page.js";
import { showPlayer } from "./player.js";
import { save } from "./saving.js";
import { loadSeries } from "./series.js";
import { badge, downloads, titleOf } from "./status.js";
import { showTimeline } from "./timeline.js";

/** A command's keys, as the page's language names them. */
function keysOf(name) {
  if (name === "suggestion") return ["1…9", "Ctrl+1…9"];
  return COMMANDS[name].slice(1).map((chord) => chord.replace(/[A-Za-z]{2,}/g, (key) => (key === "Ctrl" ? key : t(`key_${key}`))));
}

function showBar() {
  const button = (name) => document.querySelector(`[data-do=${name}]`);
  for (const element of document.querySelectorAll("[data-do]")) {
    const name = element.dataset.do;
    Object.assign(element, { onclick: () => run(name), title: keysOf(name).join(", ") });
    if ("edits" in element.dataset && !may("review")) element.hidden = true;
  }
  addEventListener("click", ({ target }) => {
    for (const menu of document.querySelectorAll(".menu[open]")) if (!menu.firstElementChild.contains(target)) menu.open = false;
  });
  const listed = Object.keys(COMMANDS).filter((name) => keysOf(name).length);
  fill($("keys"), listed.map((name) => [h("dt", {}, t(name)), h("dd", {}, keysOf(name).map((keys) => h("kbd", {}, keys)))]));
  Object.assign($("title"), { textContent: titleOf(draft.job), href: `/jobs/${jobId}` });
  document.title = `${titleOf(draft.job)} · Cartouche`;
  // A download is of what the screen shows, so unsaved edits are saved first.
  const revisionShown = async () => (!isDirty() || (await save())) && draft.base.number;
  onChange(() => {
    const [dirty, { number }] = [isDirty(), draft.base];
    const state = dirty ? "unsaved" : draft.job.approved_revision === number ? "approved" : "to_review";
    redraw($("state"), [state, number], () => [badge(state), h("span", { className: "muted" }, t("revision", { n: number }))]);
    redraw($("downloads"), number, () => downloads(draft.job, number, revisionShown));
    const enabled = {
      undo: draft.past.length, redo: draft.future.length, save: dirty, approve: state !== "approved", accept: draft.selected, rate: draft.job.approved_revision,
    };
    const cue = selectedCue();
    for (const name of ["split", "merge", "replan", "remove", "italic", "shift"]) enabled[name] = cue;
    for (const [name, is] of Object.entries(enabled)) button(name).disabled = !is;
  });
}

async function start() {
  await load();
  setClock(draft.base.subtitles);
  rewordNotices(withTimecodes);
  await startChecking();
  $("review").hidden = false;
  showBar();
  showCues(choose);
  showEditor();
  showFind();
  showTimeline();
  showPlayer();
  showMoving();
  guardFocus();
  addEventListener("keydown", press);
  if (items().length) go(items()[0]);
  else set({});
  $("cues").focus({ preventScroll: true });
  const changedBy = Number(new URLSearchParams(location.search).get("changes"));
  if (changedBy) showHistory(changedBy);
  if (may("review")) await loadSeries();
}

start();
