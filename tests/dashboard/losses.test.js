// Ways in which a reviewer could lose work, or have the wrong thing done.

import assert from "node:assert/strict";
import { before, test } from "node:test";
import { button, coloursOf, download, enter, linesOf, offline, open, page, press, review, revise, row, save, saved, shows, signIn, site, text, textsOf, transcript } from "./person.js";
import { KEY, inspect, until } from "./site.js";

const NEWS = ["Bonsoir à tous.", "Le ministre arrive demain à Brest.", "Voici le journal."];
before(() => enter());

test("going from doubt to doubt while one plays keeps the editor on the cue that plays", async () => {
  const id = await site.submit(transcript(Array.from({ length: 14 }, (_, index) => `Voici Matinion* numéro ${index + 1}.`)));
  // Each cue starts while the lead-in of the next is still inside it.
  await revise(id, (cues) => cues.forEach((cue, index) => Object.assign(cue, { start: 1 + 4 * index, end: 4.84 + 4 * index, flags: ["doubtful"] })));
  await review(id);
  await press("n", "n");
  await until(async () => (await page.locator("#overlay").textContent()).includes("numéro 3"));
  assert.match(await text(), /numéro 3/);
  await press(...Array(12).fill("v"));
  await shows("#doubts", "To check: 2");
});

test("two reviewers' changes to one cue's words, times and colour are all kept, across a split too", async () => {
  const id = await open([...NEWS, "Il fera beau demain sur la Bretagne."]);
  const first = await saved(id);
  await page.locator("#end").press("ArrowUp");
  await press("PageDown");
  await page.locator("#end").press("ArrowUp");
  await press("PageDown");
  await page.locator("#colour").selectOption("yellow");
  await press("PageDown", "Control+k");
  await revise(id, (cues) => {
    cues[0].lines = linesOf("Bonsoir à toutes.");
    cues[2].lines = linesOf("Voici les titres.");
    cues[3].end += 0.04;
    cues.push({ ...cues[1], id: "half", start: 6.2, lines: linesOf("demain à Brest.") });
    Object.assign(cues[1], { end: 6, lines: linesOf("Le ministre arrive") });
  });
  await press("Control+s");
  await shows("#conflict-text", "do not clash");
  await button("Apply my edits to it").click();
  await shows("#state", "Revision 2");
  const merged = await save(id);
  assert.deepEqual(textsOf(merged), ["Bonsoir à toutes.", "Le ministre arrive", "demain à Brest.", "Voici les titres.", "Il fera beau demain", "sur la Bretagne."]);
  assert.equal(coloursOf(merged)[3], "yellow");
  const moved = (now, was) => Math.round((merged.cues[now].end - first.cues[was].end) * 25);
  assert.deepEqual([moved(0, 0), moved(2, 1), moved(5, 3), merged.cues[1].end], [1, 1, 1, 6]);
});

test("a true conflict shows both versions, and the reviewer chooses for each", async () => {
  const id = await open(NEWS);
  await page.locator("#text").fill("Bonjour à tous.");
  await press("PageDown", "Control+k", "PageDown", "PageDown", "Escape", "Delete");
  await revise(id, (cues) => ["Bonsoir à toutes.", "Le ministre arrive demain à Nantes.", "Voici les titres."].forEach((text, at) => (cues[at].lines = linesOf(text))));
  await press("Control+s");
  await shows("#conflicts", /Bonjour.*toutes.*Brest.*Nantes.*No cue.*titres/);
  await inspect(page, "conflict-choice");
  for (const [index, side] of [0, 1, 1].entries()) await page.locator(`[name=conflict-${index}]`).nth(side).check();
  await button("Apply my edits to it").click();
  await shows("#state", "Revision 2");
  assert.deepEqual(textsOf(await save(id)), ["Bonjour à tous.", "Le ministre arrive demain à Nantes.", "Voici les titres."]);
});

test("two tabs on one programme share their edits, marks and saves", async () => {
  const id = await open(NEWS);
  const other = await site.newPage("en-GB", page);
  await review(id, other);
  await page.bringToFront();
  await page.locator("#text").fill("Bonsoir à toutes.");
  await other.bringToFront();
  await other.keyboard.press("ArrowDown");
  await other.keyboard.press("v");
  await other.keyboard.press("ArrowDown");
  await other.locator("#text").fill("Voici les titres.");
  await shows("#cues", "toutes", other);
  await page.bringToFront();
  await shows("#cues", "titres");
  await review(id);
  assert.equal(await text(), "Bonsoir à toutes.");
  assert.match(await row(1).textContent(), /Checked/);
  assert.deepEqual(textsOf(await save(id)), ["Bonsoir à toutes.", NEWS[1], "Voici les titres."]);
  await shows("#state", /To review.*Revision 2/, other);
  await other.close();
});

test("a tab that writes before it has seen another's edit does not undo it", async () => {
  const id = await open(NEWS);
  const other = await site.newPage("en-GB", page);
  await other.goto("/");
  const entry = () => other.evaluate((id) => Object.entries(localStorage).find(([name]) => name.includes(id)), id);
  await page.bringToFront();
  await press("v");
  await until(entry);
  const [name, before] = await entry();
  await page.locator("#text").fill("Bonsoir à toutes.");
  await until(async () => (await entry())[1].includes("toutes"));
  const { writes, heard, ...rest } = JSON.parse(before);
  const late = JSON.stringify({ ...rest, writes: [...writes, "late"], heard: [...heard, (await saved(id)).cues[1].id] });
  await other.evaluate(([name, late]) => localStorage.setItem(name, late), [name, late]);
  await shows("#cues > :nth-child(2)", "Checked");
  await until(async () => (await entry())[1].includes("toutes"));
  assert.equal(await text(), "Bonsoir à toutes.");
  await other.close();
});

test("typing stays typing through a stop that has no cue, and after a click on a button", async () => {
  const id = await open(["Bonsoir à tous.", "Voici le journal.", "Il est à Matinion* ce soir."], {}, { events: [{ kind: "unrecognised", start: 3, end: 4.5 }, { kind: "overlap", start: 15, end: 16 }] });
  await press("Enter", "Control+Enter");
  await shows("#cue-name", "no words made out");
  await press("Control+Enter", "Control+End");
  await page.keyboard.type(" mais");
  await button("Undo").click();
  await page.keyboard.type(" Ami.");
  await press("Control+Enter");
  await shows("#cue-name", "Two voices at once");
  await page.keyboard.type("Salut");
  assert.deepEqual(textsOf(await save(id)), ["Bonsoir à tous.", "Voici le journal.", "Il est à Matinion ce soir. Ami.", "Salut"]);
});

test("dropped words of a cue with no record of its edits go back in their place", async () => {
  // What was said, with the dropped words in brackets; the text in the editor; the text once they are back.
  const cases = [
    ["À partir de le matin j'ai trouvé [très] bon.", "À partir du matin j'ai trouvé bon.", "À partir du matin j'ai trouvé très bon."],
    ["À partir de là on l'a trouvé [très] bon.", "Dès ce moment tout le monde l'a trouvé bon.", "Dès ce moment tout le monde l'a trouvé très bon."],
    ["Il pense que [vraiment] il viendra.", "Il pense qu'il viendra.", "Il pense que vraiment il viendra."],
    ["Le prix de [tout] le pain.", "Le prix du pain.", "Le prix de tout le pain."],
    ["Voici [l'énorme] chien.", "Voici le chien.", "Voici l'énorme chien."],
    ["On l'a trouver [très] bons.", "On l'a trouvé bon.", "On l'a trouvé très bon."],
    ["[Alors,] monsieur Roy arrive.", "-Monsieur Roy arrive.", "-Alors, monsieur Roy arrive."],
    ["[Alors,] on arrive.", "Anne : On arrive.", "Anne : Alors, on arrive."],
    ["[Donc,] si il pleut.", "S'il pleut.", "Donc, s'il pleut."],
    ["Il en a vingt, [quoi.]", "Il en a 20.", "Il en a 20, quoi."],
    ["Il a raison, [quoi.]", "Il a raison.", "Il a raison, quoi."],
  ];
  const id = await site.submit(transcript(cases.map(([said]) => said.replace(/[[\]]/g, ""))), { caption_model: "rules" });
  await revise(id, (_, subtitles) => {
    let first = 0;
    subtitles.cues = cases.map(([said, shown], index) => {
      const words = said.split(" ");
      const cue = { start: 1 + 4 * index, end: 4 + 4 * index, words: [first, first + words.length - 1], dropped: [first + words.findIndex((word) => word.startsWith("["))], lines: linesOf(shown) };
      first += words.length;
      return cue;
    });
  });
  await review(id);
  await press(...cases.flatMap(() => ["p", "ArrowDown"]));
  assert.deepEqual(textsOf(await save(id)), cases.map(([, , restored]) => restored));
});

test("a download is the revision on screen, named by title and revision", async () => {
  const id = await open(NEWS, { title: "Journal: 20/01" });
  await button("Approve").click();
  await shows("#state", "Approved");
  await revise(id, (cues) => (cues[0].lines = linesOf("Un brouillon.")));
  const { name, bytes } = await download("SRT");
  assert.equal(name, "Journal 20 01 - r1.srt");
  assert.match(bytes.toString(), /Bonsoir à tous/);
});

test("a draft is seen only by the key that made it, even in a tab left open", async () => {
  const id = await site.submit(transcript(NEWS));
  const tab = await enter(await site.newPage("en-GB"));
  await review(id, tab);
  await tab.locator("#text").fill("Un secret.");
  const other = await site.newPage("en-GB", tab);
  await other.goto("/");
  await button("Sign out", other).click();
  await shows("h1", "Sign in", tab);
  await other.close();
  for (const scope of ["read", "review"]) {
    await review(id, await enter(tab, site.createKey(`another-${scope}`, scope)));
    assert.equal(await text(tab), NEWS[0]);
  }
  await review(id, await enter(tab, KEY));
  assert.equal(await text(tab), "Un secret.");
  await tab.context().close();
});

test("a limit broken while offline is counted once the network is back, and leads to its cue", async () => {
  await open(NEWS);
  await offline(async () => {
    await page.locator("#text").fill("Une ligne beaucoup trop longue pour passer à l'antenne.");
    await shows("#errors", "Errors: ?");
  });
  await shows("#errors", "Errors: 1");
  await press("PageDown", "Control+Shift+Enter");
  await shows("#notice", "00:00:01:00");
  await shows("#cue-name", "Cue 1");
});

test("the screen's timecodes are those of the STL file, at each rate and with or without drop-frame", async () => {
  const starts = [1, 59.96, 60.1, 599.9, 600.2, 3599, 7200];
  for (const [frame_rate, start_timecode] of [["29.97"], ["29.97", "09:59:30;00"], ["29.97", "10:00:00:00"], ["23.976"], ["25", "23:59:00:10"]]) {
    const id = await site.submit(transcript(NEWS, { frame_rate, start_timecode, duration: 7300 }), { caption_model: "rules" });
    await revise(id, (_, subtitles) => (subtitles.cues = starts.map((start) => ({ start, end: start + 0.1, lines: linesOf("Oui.") }))));
    await review(id);
    const stl = Buffer.from(await (await fetch(`${site.url}/v1/jobs/${id}/subtitles.stl`, { headers: { Authorization: `Bearer ${KEY}` } })).arrayBuffer());
    // EBU Tech 3264: a header of 1,024 bytes, then blocks of 128 with the start's four fields at byte 5.
    const written = starts.map((_, index) => [...stl.subarray(1029 + 128 * index, 1033 + 128 * index)].map((field) => `${field}`.padStart(2, "0")).join(":"));
    const shown = await page.locator("#cues .time > :first-child").allTextContents();
    assert.deepEqual(shown.map((timecode) => timecode.replace(";", ":")), written, `${frame_rate} ${start_timecode}`);
    await page.locator("#clock").fill(shown[5]);
    await press("Enter");
    await shows("#cue-name", "Cue 6");
    assert.equal(await page.locator("#clock").inputValue(), shown[5]);
  }
});

test("a timecode that is being typed goes to its own cue, whatever is clicked next", async () => {
  const id = await open(NEWS);
  await page.locator("#start").fill("00:00:00:20");
  const { width } = await page.locator("#timeline").boundingBox();
  await page.locator("#timeline").click({ position: { x: (width * 6) / 20, y: 100 } });
  await shows("#cue-name", "Cue 2");
  await page.locator("#start").fill("00:00:04:20");
  await row(2).click();
  assert.deepEqual((await save(id)).cues.slice(0, 2).map(({ start }) => start), [0.8, 4.8]);
});

test("a double click retries once and delivers once", async () => {
  const { id } = await site.api("/v1/jobs", { body: { media_url: site.mock("/stalls") } });
  await site.api(`/v1/jobs/${id}/cancel`, { method: "POST" });
  const posts = [];
  const count = (request) => request.method() === "POST" && posts.push(request.url().split("/").at(-1));
  page.on("request", count);
  await page.goto(`/jobs/${id}`);
  // The second click comes after the button has turned into another.
  await button("Retry").click();
  await button("Cancel").dispatchEvent("click", { detail: 2 });
  await site.api(`/v1/jobs/${id}/cancel`, { method: "POST" });

  await page.goto(`/jobs/${await site.submit(transcript(NEWS), { callback_url: site.mock("/accepts") })}`);
  await shows("#status", "Delivered");
  await button("Deliver again").dblclick();
  await until(() => site.delivered.length > 1);
  page.off("request", count);
  assert.deepEqual(posts, ["retry", "redeliver"]);
});

test("the names of a recaption outlive a lost network, and a profile says what it cannot show", async () => {
  const id = await site.submit(transcript(["S1|Bonsoir à tous et bienvenue.", "S2|Merci de me recevoir ce soir."]));
  await page.goto(`/jobs/${id}`);
  await button("Recaption").first().click();
  await page.getByLabel("Name of S2").fill("Anne");
  await page.locator("#speakers select").last().selectOption("cyan");
  await page.locator("[name=profile]").selectOption("netflix-fr");
  await shows("#recaption-notes", "netflix-fr shows no colours");
  await offline(async () => {
    await page.locator("dialog .primary").click();
    await shows("#recaption-error", "does not answer");
  });
  await page.locator("dialog .primary").dblclick();
  await shows("#details", "netflix-fr");
  const { jobs } = await site.api(`/v1/jobs?parent_id=${id}`);
  assert.deepEqual(jobs.map(({ options }) => options.speakers), [{ S2: { name: "Anne", colour: "cyan" } }]);
});

test("a refused upload keeps its file, a folded field shows its fault, and a key that only submits gets a receipt", async () => {
  const sender = await site.newPage("en-GB");
  await sender.goto("/");
  await signIn(sender, site.createKey("sender", "submit"));
  await sender.locator("#files").setInputFiles({ name: "talk.json", mimeType: "application/json", buffer: Buffer.from(transcript(NEWS)) });
  const fold = () => sender.getByText("More options").click();
  await fold();
  await sender.getByLabel("Callback URL").fill("nowhere");
  await sender.getByLabel("Language spoken").fill("klingon");
  await fold();
  await button("Subtitle", sender).click();
  await sender.getByLabel("Callback URL").fill("");
  await fold();
  await button("Subtitle", sender).click();
  await shows("#uploads .cause", "klingon", sender);
  await sender.getByLabel("Language spoken").fill("fr");
  await button("Subtitle", sender).click();
  await shows("#uploads", "Programme accepted", sender);
  await inspect(sender, "submit-only");
  assert.equal(await sender.locator("#uploads .cause, #notice *").count(), 0);
  await sender.context().close();
});
