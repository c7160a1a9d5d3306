// The dashboard's home page: the list of jobs, with its filters and paging, refreshed by polling.

import { $, api, date, h, length, may, number, once, poll, redraw, t } from "./page.js";
import { mainAction, stateOf, status, titleOf } from "./status.js";
import { offerUpload } from "./upload.js";

/** The query parameter and value for each choice of the state filter that is not simply a job's `status`. */
const STATES = { to_review: ["approved", false], approved: ["approved", true], delivery_failed: ["delivery", "failing"] };
const filters = $("filters");
const body = $("jobs").tBodies[0];
/** The cursors of the pages that lead to this one. */
let trail = [];
let next = null;
/** Counts the refreshes, so that the answer to an outdated one is ignored. */
let asked = 0;
let rows = new Map();

function query() {
  const { search, state, genre } = Object.fromEntries(new FormData(filters));
  const pairs = [["search", search], ["genre", genre], STATES[state] ?? ["status", state], ["cursor", trail.at(-1) ?? ""]];
  return new URLSearchParams(pairs.filter(([, value]) => value !== ""));
}

function rowOf(job) {
  const row = rows.get(job.id) ?? h("tr", {}, Array.from({ length: 5 }, () => h("td")));
  const [name, state, duration, created, action] = row.cells;
  const about = [job.options.genre, job.options.profile, job.external_id, job.parent_id && t("recaptioned")].filter(Boolean).join(" · ");
  redraw(name, about, () => [h("a", { href: `/jobs/${job.id}` }, titleOf(job)), h("div", { className: "muted" }, about)]);
  redraw(state, job, () => status(job));
  redraw(duration, job.media.duration, () => job.media.duration && length(job.media.duration));
  redraw(created, job.created_at, () => date(job.created_at));
  redraw(action, stateOf(job), () => mainAction(job, refresh));
  return row;
}

async function refresh() {
  const [turn, filter] = [++asked, query()];
  const [page, gauges] = await Promise.all([api(`/v1/jobs?${filter}`), api("/v1/queue")]);
  if (turn !== asked) return;
  for (const gauge of document.querySelectorAll("[data-gauge]")) gauge.textContent = number(gauges[gauge.dataset.gauge]);
  $("no-workers").hidden = gauges.workers > 0 || gauges.queued === 0;

  const shown = new Map(page.jobs.map((job) => [job.id, rowOf(job)]));
  for (const [id, row] of rows) if (!shown.has(id)) row.remove();
  [...shown.values()].forEach((row, index) => body.rows[index] === row || body.insertBefore(row, body.rows[index] ?? null));
  [rows, next] = [shown, page.next];
  $("jobs").hidden = !rows.size;
  Object.assign($("empty"), { hidden: rows.size > 0, textContent: t(filter.size ? "no_match" : "no_jobs") });
  $("older").hidden = !next;
  $("newer").hidden = !trail.length;
}

/** Puts the filters and the page in the address, so that Reload, Back and a shared link show the same list. */
function turnTo(cursors, remember) {
  trail = cursors;
  const fields = [...new FormData(filters), ["cursor", trail.at(-1)]].filter(([, value]) => value);
  history[remember](trail, "", `?${new URLSearchParams(fields)}`);
  return refresh();
}

function readAddress() {
  const address = new URLSearchParams(location.search);
  for (const field of filters.elements) field.value = address.get(field.name) ?? "";
  trail = history.state ?? address.getAll("cursor");
}

if (may("read")) {
  readAddress();
  addEventListener("popstate", () => {
    readAddress();
    refresh();
  });
  filters.onsubmit = (event) => event.preventDefault();
  filters.oninput = () => turnTo([], "replaceState");
  $("older").onclick = once(() => next && turnTo([...trail, next], "pushState"));
  $("newer").onclick = once(() => turnTo(trail.slice(0, -1), "pushState"));
  poll(refresh);
}
if (may("submit")) offerUpload(() => may("read") && refresh());
