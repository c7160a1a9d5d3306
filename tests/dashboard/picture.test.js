// A cue's place, and the sounds that may need a cue.

import assert from "node:assert/strict";
import { before, test } from "node:test";
import { coloursOf, enter, page, press, review, save, shows, site, textsOf, transcript } from "./person.js";

before(() => enter());

test("a cue that was raised over a strap shows there, and keys change its row, edge and alignment", async () => {
  const strap = { start: 0, end: 60, area: { left: 0.1, top: 0.78, right: 0.6, bottom: 0.88 } };
  const id = await site.submit(transcript(["Bonsoir à tous.", "Voici le journal."], { picture: { until: 60, text: [strap] } }));
  await review(id);
  await press("ArrowDown", "ArrowUp");
  await shows("#findings", "Moved off text in the picture");
  const [screen, cue] = [await page.locator("#screen").boundingBox(), await page.locator("#overlay > div").boundingBox()];
  assert.equal(Math.round((100 * (cue.y + cue.height - screen.y)) / screen.height), 77);
  await press("Control+ArrowDown", "Control+ArrowDown");
  await shows("#findings", "Hides text in the picture");
  await press("j", "ArrowDown", "x", "Control+ArrowDown");
  const { cues } = await save(id);
  assert.deepEqual(cues.map(({ position, row, align }) => [position, row, align]), [["bottom", 2, "right"], ["top", 1, undefined]]);
});

test("a sound is a stop, at which one key adds a red cue that names nothing", async () => {
  const id = await site.submit(transcript(["Bonsoir à tous."], { duration: 20, events: [{ kind: "sound", start: 10, end: 12 }] }));
  await review(id);
  await press("n");
  await shows("#cue-name", "A sound");
  await press("b");
  const subtitles = await save(id);
  assert.deepEqual([textsOf(subtitles)[1], coloursOf(subtitles)[1], subtitles.cues[1].start], ["Bruit", "red", 10]);
});
