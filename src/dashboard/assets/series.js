// Offers the names that reviewers corrected in earlier programmes of the same series. No correction is applied
// automatically: choosing one only opens find and replace with it filled in.

import { draft, onChange } from "./draft.js";
import { countMatches, finder, openFind } from "./find.js";
import { $, api, ask, fill, h, t } from "./page.js";

const RECOUNT_MS = 1000;
let memory = { names: [], speakers: [] };

export const rememberedSpeakers = () => memory.speakers;

/** The remembered corrections whose wrong spelling is in the draft. */
function offers() {
  const counted = memory.names.map((name) => ({ ...name, count: countMatches(name.matchesIn) }));
  return counted.filter(({ count }) => count > 0);
}

export async function showSeries() {
  const names = offers();
  const entry = ({ from, to, count }, index) => h("li", {},
    h("span", {}, h("del", {}, from), " → ", h("b", {}, to), " ", h("span", { className: "muted" }, t("matches", { n: count }))),
    h("button", { value: index + 1 }, t("see_and_replace")));
  fill($("series-names"), names.map(entry));
  $("series-known").textContent = memory.speakers.length ? t("series_speakers", { names: memory.speakers.map(({ name, colour }) => `${name} – ${t(colour)}`).join(", ") }) : "";
  if (await ask($("series"))) openFind(names[$("series").returnValue - 1]);
}

export async function loadSeries() {
  const { series } = draft.job.options;
  if (!series) return;
  memory = await api(`/v1/series?${new URLSearchParams({ name: series })}`);
  // Most of a long series' names are not in this programme, and are dropped here at little cost.
  const text = JSON.stringify(draft.cues.map((cue) => cue.lines));
  memory.names = memory.names.filter(({ from }) => text.includes(from.split(/[\s'’]/)[0]));
  for (const name of memory.names) name.matchesIn = finder(name.from, { matchCase: true, wholeWords: true });
  const button = document.querySelector("[data-do=series]");
  const drawButton = () => {
    const count = offers().length + memory.speakers.length;
    Object.assign(button, { hidden: !count, textContent: t("series_offers", { n: count }) });
  };
  let timer;
  onChange(() => {
    clearTimeout(timer);
    timer = setTimeout(drawButton, RECOUNT_MS);
  });
  drawButton();
}
