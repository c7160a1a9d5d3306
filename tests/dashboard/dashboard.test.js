// The dashboard from sign-in to download, as a person uses it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { button, download, enter, page, press, review, saved, shows, signIn, site, text, textsOf, transcript } from "./person.js";
import { KEY, ROOT, inspect, until } from "./site.js";

const MARKUP = '<img src=x onerror="alert(1)"> & Cie';

test("a wrong key is refused, and the right one opens an empty list", async () => {
  await page.goto("/");
  await signIn(page, "wrong");
  await shows(".problem", "unknown or revoked");
  await inspect(page, "sign-in");
  await signIn(page, KEY);
  await shows("#empty", "No jobs yet");
  await inspect(page, "empty");
  assert.equal(await page.evaluate("document.cookie"), "");
});

test("a programme is uploaded, watched, corrected, approved, delivered and downloaded", async () => {
  execFileSync("bash", [`${ROOT}examples/sample-programme.sh`, `${site.folder}/journal.mp4`]);
  await page.locator("#files").setInputFiles(`${site.folder}/journal.mp4`);
  await page.locator("#upload [name=genre]").selectOption("magazine");
  await page.getByText("More options").click();
  await page.getByLabel("Callback URL").fill(site.mock("/accepts"));
  await page.locator("[name=deliver]").selectOption("on_approval");
  await button("Subtitle").click();
  await page.getByRole("link", { name: "Review" }).click();

  await until(() => page.evaluate("video.videoWidth > 0"));
  await page.locator("#cues > *").nth(1).click();
  await until(() => page.evaluate("video.currentTime > 2 && !video.seeking"));
  const sought = await page.evaluate("video.currentTime");
  await press("Space");
  await until(() => page.evaluate(`video.currentTime > ${sought + 0.2}`));
  await press("Space");
  await page.locator("#cues > *", { has: page.locator(".words") }).first().click();
  await inspect(page, "review");

  await page.locator("#text").fill("Une ligne beaucoup trop longue pour passer à l'antenne.");
  await shows("#findings", "Line over 36 characters");
  await button("Approve").click();
  await shows("#notice", /at \d\d:\d\d:\d\d:\d\d.*line 1 has 55 characters/);
  await inspect(page, "review-refused");
  assert.equal(site.delivered.length, 0);

  await page.locator("#text").fill("<b>Bonsoir</b> & merci");
  await shows("#overlay", "<b>Bonsoir</b> & merci");
  await press("Control+Shift+Enter");
  await shows("#state", "Approved");
  await until(() => site.delivered.length);
  assert.equal(site.delivered[0].headers["cartouche-revision"], "3");
  assert.match(site.delivered[0].body, /&lt;b&gt;Bonsoir/);
  assert.deepEqual(await download("TTML"), { name: "journal - r3.ttml", bytes: Buffer.from(site.delivered[0].body) });

  await page.locator("#title").click();
  await shows("#revisions", "approved by api_key");
  await inspect(page, "job");
  await button("Recaption").first().click();
  await page.getByLabel("Name of S1").fill("Anne");
  await page.locator("[name=profile]").selectOption("arte");
  await inspect(page, "recaption");
  await page.locator("dialog .primary").click();
  await shows("#details", "arte");
  assert.equal((await site.api("/v1/jobs")).jobs[0].options.speakers.S1.name, "Anne");
});

test("the keyboard alone finds doubts, puts words back, splits, merges, retimes and undoes", async () => {
  const sentences = ["Bonsoir à tous.", "Le ministre euh arrive demain.", "Il sera reçu à Matinion* ce soir."];
  const events = [{ kind: "unrecognised", start: 14, end: 16 }];
  const id = await site.submit(transcript(sentences, { events, shots: [5], start_timecode: "10:00:00:00" }), { title: "Météo" });
  await review(id);
  await press("n");
  await shows("#cues [aria-selected] mark", "Matinion");
  await press("v");
  await shows("#cue-name", "no words made out");
  await inspect(page, "review-stretch");
  await press("a");
  await page.keyboard.type("Merci.");
  await press("Escape");
  await page.locator("#cues > *").nth(1).click();
  assert.equal(await text(), "Le ministre arrive demain.");
  await press("p");
  assert.equal(await text(), "Le ministre euh arrive demain.");
  await press("Control+z", "Enter", "Control+End", ...Array(14).fill("ArrowLeft"), "Control+k");
  assert.equal(await text(), "Le ministre");
  await press("Control+j");
  assert.equal(await text(), "Le ministre arrive demain.");
  await press("Control+z");
  await page.locator("#colour").selectOption("yellow");
  await page.locator("#speaker").fill("Anne");
  await page.locator("#start").fill("10:00:04:20");
  await press("Enter", "ArrowUp", "PageUp", "Escape", "Delete", "Control+s");
  await shows("#state", "Revision 2");
  const subtitles = await saved(id);
  assert.deepEqual(textsOf(subtitles), ["Le ministre", "arrive demain.", "Il sera reçu à Matinion ce soir.", "Merci."]);
  const [{ start, speaker, lines }] = subtitles.cues;
  assert.deepEqual([start, speaker, lines[0].spans[0].colour], [4.84, "Anne", "yellow"]);
  await press("h");
  await inspect(page, "shortcuts");
  await press("Escape");
});

test("edits outlive a reload and someone else's save, and are combined with it", async () => {
  const id = await site.submit(transcript(["Bonsoir à tous.", "Voici le journal."]), { title: MARKUP, callback_url: site.mock("/refuses") });
  await review(id);
  await page.locator("#text").fill("Bonsoir à toutes.");
  const theirs = await saved(id);
  theirs.cues[1].lines = [{ spans: [{ text: "Voici les titres." }] }];
  await site.api(`/v1/jobs/${id}/subtitles.json`, { method: "PUT", body: theirs, headers: { "If-Match": '"1"' } });
  await review(id);
  await button("Save").click();
  await shows("#conflict-text", "saved revision 2");
  await inspect(page, "conflict");
  assert.equal(await text(), "Bonsoir à toutes.");
  await button("Apply my edits to it").click();
  await shows("#state", "Revision 2");
  await button("Save").click();
  await shows("#state", "Revision 3");
  assert.deepEqual(textsOf(await saved(id)), ["Bonsoir à toutes.", "Voici les titres."]);
  await page.locator("#title").click();
  await shows("#deliveries", "410");
  assert.equal(await page.locator("h1").textContent(), MARKUP);
  await inspect(page, "delivery-failed");
});

test("the list shows why a job failed, and searches, cancels and retries", async () => {
  const failed = await site.submit("not a programme", { title: "Fichier abîmé" });
  await site.api("/v1/jobs", { body: { media_url: site.mock("/stalls"), title: "Journal de 20 h", genre: "journal" } });
  await site.api("/v1/jobs", { body: { media_url: site.mock("/stalls"), title: "Débat du dimanche", genre: "politique" } });
  await page.goto("/");
  await shows("tr", "Fetching 42%");
  await shows("tr", "not audio or video");
  await inspect(page, "jobs");
  await page.getByRole("searchbox").fill("DEBAT");
  await until(async () => (await page.locator("tbody tr").count()) === 1);
  await button("Cancel").click();
  await button("Retry").click();
  await shows("tbody .badge", /Queued|Running/);
  await page.goto(`/jobs/${failed}`);
  await shows("#status", "not audio or video");
  await inspect(page, "job-failed");
  for (const status of ["queued", "running"]) {
    for (const { id } of (await site.api(`/v1/jobs?status=${status}`)).jobs) await site.api(`/v1/jobs/${id}/cancel`, { method: "POST" });
  }
});

test("a French reader's key shows French, and nothing that it may not do", async () => {
  const [{ id }] = (await site.api("/v1/jobs?search=meteo")).jobs;
  const reader = await site.newPage("fr-FR");
  await reader.goto(`/jobs/${id}/review`);
  await signIn(reader, site.createKey("lectrice", "read"));
  await shows("#cue-name", "Sous-titre 1", reader);
  assert(await reader.locator("#text").isDisabled());
  assert.equal(await button("Valider", reader).count(), 0);
  await reader.goto("/");
  await shows("tbody", "À relire", reader);
  assert.equal(await reader.locator("#upload").count(), 0);
  await inspect(reader, "jobs-french");
  await button("English", reader).click();
  await button("Sign out", reader).click();
  await shows("h1", "Sign in", reader);
});

test("on French pages, failures, refusals and missing pages are in French", async () => {
  const french = await enter(await site.newPage("fr-FR"));
  await shows("tbody", "Le fichier n’est ni un son ni une vidéo lisible", french);
  await review(await site.submit(transcript(["Bonsoir à tous."], { start_timecode: "10:00:00:00" })), french);
  await french.locator("#text").fill("Bonsoir à 3 ‰.");
  await button("Valider", french).click();
  await shows("#notice", /Sous-titre à 10:00:01:00\s: le télétexte n’a pas le caractère '‰'/, french);
  await french.getByText("Télécharger").click();
  await french.getByRole("link", { name: "STL" }).click();
  await shows("#notice", /Sous-titre à 10:00:01:00\s: l’EBU STL n’a pas le caractère '‰'/, french);
  await french.goto("/jobs/nothing");
  await shows("#notice", "Ce programme n’existe pas", french);
  await french.goto("/nowhere");
  await shows("main", "Introuvable", french);
  await inspect(french, "not-found");
});
