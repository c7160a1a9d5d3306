// The review page's speakers dialog. It renames a speaker, changes their colour or merges them with another, in all
// their cues at once, and leaves the rest of each cue as it is.

import { draft, limits, update } from "./draft.js";
import { $, ask, fill, h, t, tell } from "./page.js";
import { shownWords } from "./said.js";
import { rememberedSpeakers } from "./series.js";
import { DASH, fitted, restyled, spliced, textOf } from "./text.js";

const COLOURS = ["white", "yellow", "cyan", "green", "magenta", "red"];

/** The most frequent of `values`. */
function commonest(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}

function grouped(values, keyOf) {
  const groups = new Map();
  for (const value of values) (groups.get(keyOf(value)) ?? groups.set(keyOf(value), []).get(keyOf(value))).push(value);
  return groups;
}

/** What each speaker says in each cue: a `cue`, a range of its text, and the `speaker`. A dialogue has two such parts. */
function partsOfCues() {
  const speech = draft.cues.filter((cue) => cue.kind === "speech");
  const idAt = (index) => draft.transcript.words[index]?.speaker;
  // A cue records only its first speaker. The second is known by their id in the Transcript, and may have been renamed.
  const opened = grouped(speech.filter((cue) => cue.words), (cue) => idAt(cue.words[0]));
  const renamed = new Map([...opened].map(([id, cues]) => [id, commonest(cues.map((cue) => cue.speaker))]));
  return speech.flatMap((cue) => {
    const text = textOf(cue);
    const starts = [0, ...[...text.matchAll(/\n(?=[-–—])/g)].map(({ index }) => index + 1)];
    return starts.map((from, index) => {
      const to = (starts[index + 1] ?? text.length + 1) - 1;
      const id = index && idAt(shownWords(cue).find((word) => word.from >= from && word.said >= 0)?.said);
      return { cue, from, to, text: text.slice(from, to), speaker: index ? id && (renamed.get(id) ?? id) : cue.speaker };
    });
  });
}

/** How many characters at the start of `text` are the speaker's `name` and its colon. */
const labelLength = (text, name) => (name && text.startsWith(name) && text.slice(name.length).match(/^\s?:\s?/)?.[0].length + name.length) || 0;

function speakersOf(parts) {
  const ids = new Set(draft.transcript.words.map((word) => word.speaker));
  return [...grouped(parts.filter((part) => part.speaker), (part) => part.speaker)].map(([key, own]) => {
    const given = draft.job.options.speakers?.[key]?.name ?? key;
    const isShown = own.some(({ text }) => labelLength(text.replace(DASH, ""), given));
    const colour = commonest(own.flatMap(({ cue, from }) => (from ? cue.lines.at(-1) : cue.lines[0])?.spans[0]?.colour ?? [])) ?? "white";
    return { key, name: isShown || !ids.has(given) ? given : "", isShown, colour, count: own.length, opening: own[0].text.replace(DASH, "") };
  });
}

/** `changes` maps each speaker's key to `{ old, name, colour, key }`. Gives the cues that change. */
function withSpeakers(parts, changes) {
  const colon = draft.base.subtitles.language.startsWith("fr") ? "\u00a0: " : ": ";
  const sharers = grouped(changes.values(), ({ key }) => key);
  const named = new Set();
  let last = {};
  const steps = parts.flatMap((part) => {
    const change = changes.get(part.speaker);
    if (!change) return [];
    const { old, name, colour, key } = change;
    const [isTurn, wasTurn, isFirst] = [key !== last.key, old !== last.old, !named.has(key)];
    const isMerged = sharers.get(key).length > 1;
    last = change;
    named.add(key);
    const dash = part.text.match(DASH)?.[0] ?? "";
    const oldLabel = labelLength(part.text.slice(dash.length), old.name);
    let opening = part.text.slice(0, dash.length + oldLabel);
    if (isMerged || name !== old.name || (name && !old.isShown)) {
      // A name shows at the speaker's first turn or, with the direct strategy, at each turn.
      const showsName = name && ((oldLabel && !isMerged) || (isTurn && (isFirst || limits().strategy === "direct")));
      opening = (wasTurn && !isTurn ? "" : dash) + (showsName ? name + colon : "");
    }
    return [{ ...part, old, colour, key, opening, oldOpening: part.text.slice(0, dash.length + oldLabel) }];
  });
  const changed = new Map();
  // Backwards, so that a change to the second line of a dialogue leaves the offsets of the first as they are.
  for (const { cue: original, from, to, old, colour, key, opening, oldOpening } of steps.reverse()) {
    let cue = changed.get(original) ?? original;
    // Text in another colour than the speaker's own was set apart on purpose, and keeps it.
    if (colour !== old.colour) cue = restyled(cue, { colour }, (at, look) => at >= from && at < to && look?.colour === old.colour);
    if (opening !== oldOpening) {
      // The next character is written again, so that the name takes its look and not that of the line above.
      const next = textOf(cue).charAt(from + oldOpening.length);
      cue = spliced(cue, from, from + oldOpening.length, "");
      cue = spliced(cue, from, from + next.length, opening + next);
      cue = { ...cue, edits: cue.edits?.map((edit) => (edit.at === from ? { ...edit, at: from + opening.length } : edit)) };
      if (!from) cue = fitted(cue, limits().line_width);
    }
    if (!from && cue.speaker !== key) cue = { ...cue, speaker: key };
    if (cue !== original) changed.set(original, cue);
  }
  return [...changed.values()];
}

function fieldsOf(speaker, all) {
  const name = h("input", { value: speaker.name, maxLength: 32, autocomplete: "off" });
  name.setAttribute("list", "series-speakers");
  const colour = h("select", {}, [...new Set([...COLOURS, speaker.colour])].map((value) => h("option", { value, selected: value === speaker.colour }, t(value))));
  const others = all.filter((other) => other !== speaker).map(({ key, name }) => h("option", { value: key }, name || key));
  const sameAs = h("select", { onchange: () => (name.disabled = colour.disabled = Boolean(sameAs.value)) }, h("option", { value: "" }, "–"), others);
  name.oninput = () => (colour.value = rememberedSpeakers().find((known) => known.name === name.value.trim())?.colour ?? colour.value);
  const element = h("div", { className: "fields" },
    h("label", {}, t("speaker_name", { id: speaker.key }), name), h("label", {}, t("colour"), colour), h("label", {}, t("same_as"), sameAs),
    h("p", { className: "wide muted" }, t("cue_count", { n: speaker.count }), " · ", h("i", {}, speaker.opening)));
  return { speaker, name, colour, sameAs, element };
}

export async function showSpeakers() {
  const speakers = speakersOf(partsOfCues());
  const rows = new Map(speakers.map((speaker) => [speaker.key, fieldsOf(speaker, speakers)]));
  fill($("speaker-rows"), rows.size ? [...rows.values()].map(({ element }) => element) : h("p", {}, t("no_speakers")));
  fill($("series-speakers"), rememberedSpeakers().map(({ name, colour }) => h("option", { value: name }, t(colour))));
  fill($("speaker-notes"), !limits().colours && t("no_colours", { profile: draft.report.profile }));
  if (!(await ask($("speakers-dialog")))) return;

  /** The row that a speaker is merged into. Of rows that name each other, it is the first. */
  const finalRow = (row, visited = []) => {
    if (visited.includes(row)) return [...rows.values()].find((other) => visited.slice(visited.indexOf(row)).includes(other));
    return row.sameAs.value ? finalRow(rows.get(row.sameAs.value), [...visited, row]) : row;
  };
  const changes = new Map([...rows].map(([key, row]) => {
    const { name: { value }, colour, speaker } = finalRow(row);
    const name = value.trim();
    return [key, { old: row.speaker, name, colour: colour.value, key: name && name !== speaker.name ? name : speaker.key }];
  }));
  const cues = withSpeakers(partsOfCues(), changes);
  update(cues);
  tell(t("cues_changed", { n: cues.length }));
}
