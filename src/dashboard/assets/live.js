// A live job's cues as they come, with their delay, and the form that adds names to its vocabulary.

import { $, api, fill, h, jobPath, length, may, once, t, tell } from "./page.js";

/** The list keeps only the latest events, so that the page can stay open all day. */
const KEPT_EVENTS = 100;
const form = $("live-names");
const delays = [];
let source = null;

const seconds = (value) => t("live_seconds", { n: Math.round(value * 10) / 10 });
const linesOf = (cue) => cue.lines.map(({ spans }) => h("div", {}, spans.map(({ text, colour }) => h("span", { className: colour }, text))));

function addEntry(time, content, note) {
  const list = $("live-events");
  list.prepend(h("li", {}, h("span", { className: "muted" }, length(time)), content, h("span", { className: "muted" }, note)));
  while (list.children.length > KEPT_EVENTS) list.lastChild.remove();
}

function showCue(cue) {
  delays.push(cue.delay);
  delays.splice(0, delays.length - KEPT_EVENTS);
  fill($("live-screen"), linesOf(cue));
  fill($("live-delay"), seconds(cue.delay));
  fill($("live-median"), seconds(delays.toSorted((a, b) => a - b)[delays.length >> 1]));
  const text = cue.lines.map(({ spans }) => spans.map((span) => span.text).join("")).join(" ");
  addEntry(cue.start, h("span", {}, text), [cue.flags.includes("fast") && t("live_fast"), seconds(cue.delay)].filter(Boolean).join(" · "));
}

const warn = (text) => fill($("live-problem"), text);

function listen() {
  source = new EventSource(`${jobPath}/live?last=${KEPT_EVENTS}`);
  const on = (name, handle) => source.addEventListener(name, ({ data }) => handle(JSON.parse(data)));
  fill($("live-events"));
  delays.length = 0;
  on("cue", showCue);
  on("interrupted", ({ cause }) => warn(t("live_interrupted", { cause })));
  on("gap", ({ start, end }) => {
    warn("");
    addEntry(start, h("span", { className: "cause" }, t("live_gap", { time: seconds(end - start) })), "");
  });
  on("status", ({ status }) => warn(status === "queued" ? t("live_waiting") : ""));
  on("end", () => source.close());
}

/** Shows the live view while `job` is on the air. */
export function followLive(job) {
  const isOnAir = job.live === "on_air" && !job.finished_at;
  $("live").hidden = !isOnAir;
  // A browser connects again by itself after a dropped connection, but not after an error status.
  if (isOnAir && (!source || source.readyState === EventSource.CLOSED)) listen();
  if (!isOnAir) source?.close();
}

form.hidden = !may("review") && !may("submit");
form.onsubmit = once(async () => {
  const { names } = await api(`${jobPath}/vocabulary`, { method: "POST", body: { names: [form.elements.names.value] } });
  form.reset();
  tell(t("live_names_added", { n: names.length }));
});
