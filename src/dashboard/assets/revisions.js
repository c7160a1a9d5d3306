// Fetches a revision, and shows two versions of a passage side by side.

import { timecode } from "./clock.js";
import { painted } from "./cues.js";
import { h, jobPath, request, t } from "./page.js";
import { partners, textOf, wordsOf } from "./text.js";

/** Longer passages are shown without their differing words marked, which would take time. */
const MOST_COMPARED_WORDS = 500;

export const numberOf = (response) => Number(response.headers.get("ETag").match(/\d+/));

/** The latest revision, unless `number` names one. */
export async function fetchRevision(number) {
  const response = await request(`${jobPath}/subtitles.json${number ? `?revision=${number}` : ""}`);
  return { number: numberOf(response), subtitles: await response.json() };
}

/** One version of a passage, with the words, times and settings that the `other` version lacks marked. */
export function version(cues, other) {
  if (!cues.length) return h("span", { className: "stretch" }, t("no_cue_here"));
  const wordsIn = (version) => version.flatMap((cue) => wordsOf(textOf(cue)).map((word) => ({ ...word, cue })));
  const [own, others] = [cues, other].map(wordsIn);
  const found = own.length + others.length <= MOST_COMPARED_WORDS && partners(own, others, (a, b) => a.text === b.text);
  const field = (cue, name, show) => cue[name] !== undefined && [h(other.some((theirs) => theirs[name] === cue[name]) ? "span" : "mark", {}, show(cue[name])), " "];
  return cues.map((cue) => h("div", { className: "version" },
    h("div", { className: "time muted" }, field(cue, "start", timecode), "→ ", field(cue, "end", timecode), field(cue, "speaker", String), cue.position === "top" && field(cue, "position", t),
      cue.row > 0 && field(cue, "row", (row) => `${t("row")} ${row}`), cue.align !== "centre" && field(cue, "align", t)),
    h("div", { className: "words" }, painted(cue, own.filter((word, index) => word.cue === cue && found && found[index] === undefined)))));
}
