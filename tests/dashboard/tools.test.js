// The tools that a subtitler works with all day.

import assert from "node:assert/strict";
import { before, test } from "node:test";
import { button, coloursOf, enter, linesOf, open, page, press, review, revise, row, save, saved, shows, site, text, textsOf, transcript } from "./person.js";
import { inspect } from "./site.js";

const NEWS = ["Bonsoir à tous.", "Le ministre arrive demain à Brest.", "Voici le journal."];
const tool = async (name) => {
  await page.getByText("Tools", { exact: true }).click();
  await button(name).click();
};
before(() => enter());

test("a name is counted and replaced everywhere, across a line break too, and one undo brings it all back", async () => {
  const id = await site.submit(transcript(["Jean Matin arrive.", "On attend Jean Matin ce matin.", "Bonsoir à tous."]));
  await revise(id, (cues) => (cues[1].lines = [{ spans: [{ text: "On attend Jean", colour: "yellow" }] }, { spans: [{ text: "Matin ce matin.", colour: "yellow" }] }]));
  await review(id);
  await press("Control+f");
  await page.keyboard.type("matin");
  await shows("#matches", "3 matches");
  await page.getByLabel("Find", { exact: true }).fill("Jean Matin");
  await shows("#matches", "2 matches");
  await page.getByLabel("Find", { exact: true }).press("Enter");
  await shows("#cue-name", "Cue 2");
  await page.getByLabel("Replace with").fill("J. $& Martin");
  await inspect(page, "find");
  await button("Replace all").click();
  await shows("#notice", "2 matches replaced");
  await press("Control+z");
  await shows("#state", "To review");
  await press("Control+y");
  const subtitles = await save(id);
  assert.deepEqual(textsOf(subtitles), ["J. $& Martin arrive.", "On attend J. $& Martin ce matin.", "Bonsoir à tous."]);
  assert.deepEqual(coloursOf(subtitles), ["white", "yellow", "white"]);
});

test("several cues are shifted, coloured and deleted together", async () => {
  const id = await open([...NEWS, "Merci.", "Au revoir."]);
  const first = await saved(id);
  await press("Shift+ArrowDown", "Shift+ArrowDown", "Shift+ArrowUp", "+", "t");
  await page.keyboard.type("0.2");
  await page.getByLabel("Unit").selectOption("seconds");
  await inspect(page, "shift");
  await button("Apply").click();
  await shows("#cue-name", "Cues selected: 2");
  await page.locator("#colour").selectOption("cyan");
  await row(2).click();
  await row(4).click({ modifiers: ["Control"] });
  await press("Delete");
  const subtitles = await save(id);
  assert.deepEqual([textsOf(subtitles), coloursOf(subtitles)], [[NEWS[0], NEWS[1], "Merci."], ["cyan", "cyan", "white"]]);
  assert.deepEqual([0, 1].map((at) => Math.round((subtitles.cues[at].end - first.cues[at].end) * 25)), [6, 6]);
});

test("a speaker is named, coloured and merged everywhere, and corrections stay", async () => {
  const said = ["S1|Bonsoir à tous.", "S2|Merci bien.", "S3|Je suis là.", "S1|Parlez.", "S2|Oui.", "S1|Bien."];
  const id = await site.submit(transcript(said));
  await revise(id, (_, subtitles) => {
    const cue = (index, speaker, words, text) => ({ start: 1 + 4 * index, end: 4 + 4 * index, speaker, words, lines: linesOf(text) });
    subtitles.cues = [cue(0, "S1", [0, 2], "Bonsoir à tous."), cue(1, "S2", [3, 4], "-Merci bien."), cue(2, "S3", [5, 7], "-Je suis là."), cue(3, "S1", [8, 9], "-Parlez.\n-Oui."), cue(5, "S1", [10, 10], "-Bien.")];
  });
  await review(id);
  await page.locator("#text").fill("Bonsoir à toutes.");
  await press("Escape", "k");
  await page.getByLabel("Name of S2").fill("Anne");
  await page.locator("#speaker-rows").getByLabel("Colour").nth(1).selectOption("yellow");
  await page.getByLabel("Same person as").nth(2).selectOption("S2");
  await inspect(page, "speakers");
  await button("Apply").click();
  await shows("#notice", "3 cues changed");
  let subtitles = await save(id);
  assert.deepEqual(textsOf(subtitles), ["Bonsoir à toutes.", "-Anne\u00a0: Merci bien.", "Je suis là.", "-Parlez. -Oui.", "-Bien."]);
  assert.deepEqual(coloursOf(subtitles), ["white", "yellow", "yellow", "white,yellow", "white"]);
  await press("k");
  await page.getByLabel("Name of Anne").fill("Marie");
  await press("Enter");
  await shows("#cues", "Marie");
  subtitles = await save(id);
  assert.deepEqual([textsOf(subtitles)[1], subtitles.cues.map(({ speaker }) => speaker)], ["-Marie\u00a0: Merci bien.", ["S1", "Marie", "Marie", "S1", "S1"]]);
});

test("after a correction, one key breaks and times the sentence again, on its speech", async () => {
  const id = await open(["Bonsoir à tous.", "Le ministre euh arrive demain à Brest pour voir le nouveau musée.", "Merci."]);
  const first = await saved(id);
  await press("ArrowDown");
  const corrected = (await text()).replaceAll("\n", " ").replace("Le ministre", "Le tout nouveau et très attendu premier ministre");
  await page.locator("#text").fill(corrected);
  await shows("#errors", "Errors: 1");
  await press("F9");
  await shows("#errors", "Errors: 0");
  const planned = await save(id);
  assert.equal(textsOf(planned).join(" "), textsOf(first).join(" ").replace("Le ministre", "Le tout nouveau et très attendu premier ministre"));
  assert.deepEqual([planned.cues[0], planned.cues.at(-1)], [first.cues[0], first.cues.at(-1)]);
  assert(Math.abs(planned.cues[1].start - 5) <= 1);
  // The new cues still know what was said, so the dropped word goes back in its place.
  await page.locator("#cues > *", { hasText: "✂" }).click();
  await press("p");
  assert.match(textsOf(await save(id)).join(" "), /ministre euh arrive demain/);
});

test("a series offers the names and colours of its earlier programmes, and ratings and changes add up by genre", async () => {
  const said = ["S1|Bonsoir à tous.", "S2|Je reviens de Matinion."];
  const fields = { series: "Été indien", genre: "fiction" };
  await open(said, fields);
  await press("ArrowDown");
  await page.locator("#text").fill("Je reviens de Matignon.");
  await tool("Speakers");
  await page.getByLabel("Name of S2").fill("Anne");
  await page.locator("#speaker-rows").getByLabel("Colour").nth(1).selectOption("cyan");
  await button("Apply").click();
  await shows("#cues", "Anne");
  await button("Approve").click();
  await page.locator("#notice").getByText("Rate the first draft").click();
  for (const group of await page.locator("#rating fieldset").all()) await group.getByLabel("4").check();
  await inspect(page, "rating");
  await button("Send the rating").click();
  await shows("#notice", "rating is saved");
  await page.getByRole("link", { name: "Savings" }).click();
  // Of seven words, one was corrected, one lost its dash, and a name was added. One cue of the two changed.
  await shows("#savings tr", "fiction");
  const cells = await page.locator("#savings tr", { hasText: "fiction" }).locator("td").allTextContents();
  assert.deepEqual(cells, ["1", "43%3 of 7", "50%1 of 2", "1", "4", "4", "4", "4", "4", "4"]);
  await inspect(page, "savings");

  await page.goto("/");
  await page.getByLabel("Series").fill("ete indien");
  await button("Add to the names").click();
  assert.equal(await page.locator("[name=vocabulary]").inputValue(), "Matignon");

  const id = await open(said, fields);
  await button("Series: 2 ›").click();
  await inspect(page, "series");
  assert.match(await row(1).textContent(), /Matinion/);
  await button("See and replace").click();
  await button("Replace all").click();
  await tool("Speakers");
  await page.getByLabel("Name of S2").fill("Anne");
  await button("Apply").click();
  await shows("#cues", "Anne");
  const subtitles = await save(id);
  assert.match(textsOf(subtitles)[1], /Anne\u00a0: Je reviens de Matignon/);
  assert.equal(coloursOf(subtitles)[1], "cyan");
});

test("the editor says what a profile or STL cannot show", async () => {
  await open(NEWS, { profile: "netflix-fr" });
  await press("Control+i");
  await page.locator("#colour").selectOption("yellow");
  await shows("#findings", /netflix-fr shows no colours.*STL drops italics/);
});

test("the other recogniser's reading is taken in one key", async () => {
  const id = await open(["Il est à Matinion./Matignon", "Elle a/ dort ici."]);
  await press("d", "ArrowDown", "1");
  assert.deepEqual(textsOf(await save(id)), ["Il est à Matignon.", "Elle dort ici."]);
  assert.equal(await page.locator(".suggestion").count(), 0);
});

test("each edit of condensing is shown and undone in one key, and a doubtful cut is a stop", async () => {
  const id = await site.submit(transcript(["Bonsoir à tous.", "Paul euh fête ses vingt-cinq ans.", "Il viendra sans doute demain."]));
  const figures = { at: 14, said: "vingt-cinq", shown: "25", words: [7, 7], source: "figures", level: 1, probability: 1 };
  const cut = { at: 3, said: "viendra sans doute", shown: "viendra", words: [10, 12], source: "model", level: 3, probability: 0.6 };
  await revise(id, (cues) => {
    // The record of the hesitation is the captioner's own.
    Object.assign(cues[1], { lines: linesOf("Paul fête ses 25 ans."), edits: [cues[1].edits[0], figures] });
    Object.assign(cues[2], { lines: linesOf("Il viendra demain."), dropped: [11, 12], edits: [cut] });
  });
  await review(id);
  await shows("#doubts", "To check: 1");
  await press("n");
  await shows(".suggestion.doubtful", "sans doute");
  await press("p", "ArrowUp");
  await inspect(page, "edits");
  await press("2", "p");
  await shows("#doubts", "To check: 0");
  assert.deepEqual(textsOf(await save(id)).slice(1), ["Paul euh fête ses vingt-cinq ans.", "Il viendra sans doute demain."]);
});

test("a cue that is too fast offers further edits with what each saves, and they can be undone too", async () => {
  const id = await site.submit(transcript(["Il est vraiment très content, en fait."]), { condense: "verbatim" });
  const offer = (at, said, shown, words) => ({ at, said, shown, words, source: "model", level: 2, probability: 0.8 });
  const offers = [offer(21, "content, en fait.", "content.", [4, 6]), offer(3, "est vraiment", "est", [1, 2])];
  await revise(id, (cues) => Object.assign(cues[0], { start: 1, end: 2.2, lines: linesOf("Il est vraiment très\ncontent, en fait."), offers }));
  await review(id);
  await shows("#suggestions", /fait.*9 char.*vraiment.*9 char/);
  await inspect(page, "offers");
  await press("2", "c");
  assert.deepEqual(textsOf(await save(id)), ["Il est très content."]);
  assert.deepEqual((await saved(id)).cues[0].dropped, [2, 5, 6]);
  await press("p");
  assert.equal(await text(), "Il est vraiment très\ncontent.");
});

test("sound and music cues are added in one key, in the charter's colours, with a usual wording", async () => {
  const id = await open(NEWS, {}, { events: [{ kind: "unrecognised", start: 13, end: 15 }] });
  await press("n", "b");
  await page.keyboard.type("appl");
  await inspect(page, "sound");
  await press("Control+1", "Control+g");
  await page.keyboard.type("00:00:16:00");
  await press("Enter", "u");
  const subtitles = await save(id);
  assert.deepEqual(textsOf(subtitles).slice(3), ["Applaudissements", "♪ Musique"]);
  assert.deepEqual(coloursOf(subtitles).slice(3), ["red", "magenta"]);
  assert.deepEqual(subtitles.cues.slice(3).map(({ kind, start }) => [kind, start]), [["sound", 13], ["music", 16]]);
});

test("the history shows what a revision changed, and goes back to an earlier one", async () => {
  const id = await site.submit(transcript(NEWS));
  await revise(id, (cues) => (cues[1].lines = linesOf("Le ministre arrive demain à Nantes.")));
  await revise(id, (cues) => cues.pop());
  await page.goto(`/jobs/${id}`);
  await page.getByRole("link", { name: "Changes" }).last().click();
  await shows("#history-count", "1 passage changed");
  assert.deepEqual(await page.locator("#changes mark").allTextContents(), ["Brest.", "Nantes."]);
  await inspect(page, "history");
  await page.locator("#history-to").selectOption("3");
  await shows("#history-count", "2 passages changed");
  await button("Go back to revision 1").click();
  await shows("#state", "Unsaved");
  assert.deepEqual(textsOf(await save(id)), NEWS);
});

test("on small laptops the picture can be watched, and no finding hides behind the text", async () => {
  await open(NEWS);
  await page.locator("#text").fill("Une ligne beaucoup trop longue pour passer à l'antenne,\nune autre,\net une de trop.");
  await shows("#findings", "Over 2 lines");
  for (const [width, height] of [[1366, 657], [1100, 650], [1280, 830], [1280, 870]]) {
    await page.setViewportSize({ width, height });
    const [screen, finding, box] = await Promise.all(["#screen", "#findings > :last-child", "#text"].map((selector) => page.locator(selector).boundingBox()));
    if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/review-${width}.png` });
    assert(screen.width >= 380, `the picture is ${screen.width} pixels wide at ${width}`);
    assert(finding.y + finding.height <= box.y, `a finding is hidden at ${width}`);
  }
  await page.setViewportSize({ width: 1440, height: 900 });
});

test("Reload and Back keep the list's page and its search", async () => {
  for (let index = 0; index < 52; index += 1) {
    const { id } = await site.api("/v1/jobs", { body: { media_url: site.mock("/stalls"), title: `Épisode ${index}` } });
    await site.api(`/v1/jobs/${id}/cancel`, { method: "POST" });
  }
  await page.goto("/?search=episode");
  await button("Older").click();
  await shows("tbody", "Épisode 0");
  await page.reload();
  await page.getByRole("link", { name: "Épisode 0" }).click();
  await shows("h1", "Épisode 0");
  await page.goBack();
  await shows("tbody", "Épisode 0");
  assert.equal(await page.locator("tbody tr").count(), 2);
  await page.goBack();
  await shows("tbody", "Épisode 51");
});

test("among 2,500 cues, only the rows in view exist, and typing draws only its own again", async () => {
  const id = await site.submit(transcript(Array(2500).fill("Il fera beau demain en Bretagne.")), { caption_model: "rules" });
  assert.equal((await saved(id)).cues.length, 2500);
  await review(id);
  await press("g");
  await page.keyboard.type("2400");
  await press("Enter");
  await shows("#cue-name", "Cue 2400");
  assert((await page.locator("#cues > *").count()) < 50);
  await press("Enter");
  const rows = await page.evaluate(async () => {
    const touched = new Set();
    new MutationObserver((records) => records.forEach(({ target }) => touched.add(target))).observe(cues, { childList: true, subtree: true });
    for (const letter of "Oui") {
      document.execCommand("insertText", false, letter);
      await new Promise((resolve) => setTimeout(resolve, 60));
    }
    return touched.size;
  });
  assert.equal(rows, 1);
});
