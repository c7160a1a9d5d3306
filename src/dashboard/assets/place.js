// A cue's place in the picture: its edge (top or bottom), its row counted from that edge, and its alignment.

import { update } from "./draft.js";

/** The safe area is divided into teletext's 24 rows. A line of text takes two of them. */
const ROWS = 24;
const ALIGNS = ["left", "centre", "right"];

/** A cue's place, with the defaults that the server leaves out filled in. */
export const placeOf = (cue) => ({ position: cue?.position ?? "bottom", row: cue?.row ?? 0, align: cue?.align ?? "centre" });

/** The highest row that keeps all of the cue in the safe area. */
const lastRow = (cue) => Math.max(ROWS - 2 * Math.max(cue.lines.length, 1), 0);

/** Changes the place of the cues. One that is put back on the usual row is no longer flagged as moved. */
export function place(cues, change) {
  const placed = (cue) => {
    const { position, row, align } = { ...placeOf(cue), ...change };
    const held = Math.min(Math.max(Math.round(row) || 0, 0), lastRow(cue));
    return { ...cue, position, row: held, align, flags: cue.flags.filter((flag) => flag !== "moved" || held > 0) };
  };
  update(cues.map(placed), "place");
}

/** Moves the cues a row up the picture, or down with -1. They all take the row of the first. */
export function raise(cues, rows) {
  const { position, row } = placeOf(cues[0]);
  place(cues, { position, row: row + (position === "top" ? -rows : rows) });
}

export const flip = (cues) => place(cues, { position: cues[0].position === "top" ? "bottom" : "top", row: 0 });

export const realign = (cues) => place(cues, { align: ALIGNS[(ALIGNS.indexOf(placeOf(cues[0]).align) + 1) % ALIGNS.length] });

/** Positions `element`, which shows the cue over the picture, and returns it. The safe area is 80% of the height. */
export function stood(element, cue) {
  const { position, row, align } = placeOf(cue);
  element.className = `at-${position} at-${align}`;
  element.style.setProperty("--gap", `${(80 * Math.min(row, lastRow(cue))) / ROWS}cqh`);
  return element;
}
