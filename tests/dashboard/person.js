// What the test files share: one site and one page for each file, and the steps that a person takes there.

import assert from "node:assert/strict";
import { readFileSync, readdirSync, statSync } from "node:fs";
import { after, afterEach } from "node:test";
import { KEY, openSite, until } from "./site.js";

export const site = await openSite();
export const page = await site.newPage("en-GB");
after(() => site.close());
afterEach(() => assert.deepEqual(site.faults.splice(0), []));

export const button = (name, on = page) => on.getByRole("button", { name, exact: true });
export const shows = (selector, hasText, on = page) => on.locator(selector, { hasText }).first().waitFor();
export const text = (on = page) => on.locator("#text").inputValue();
export const row = (index, on = page) => on.locator("#cues > *").nth(index);
export const saved = (id) => site.api(`/v1/jobs/${id}/subtitles.json`);
export const textsOf = ({ cues }) => cues.map((cue) => cue.lines.map((line) => line.spans.map((span) => span.text).join("")).join(" "));
export const coloursOf = ({ cues }) => cues.map((cue) => [...new Set(cue.lines.flatMap((line) => line.spans.map((span) => span.colour)))].join());
export const linesOf = (text) => text.split("\n").map((text) => ({ spans: [{ text }] }));

export async function signIn(on, key) {
  await on.locator("[name=key]").fill(key);
  await on.keyboard.press("Enter");
}

/** Signs `on` in from scratch, and waits for the list. */
export async function enter(on = page, key = KEY) {
  await on.goto("/sign-in");
  await signIn(on, key);
  await on.locator(".key-name").waitFor();
  return on;
}

export async function press(...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/**
 * A Transcript with a sentence every four seconds. `S2|` before a sentence gives its speaker. The recogniser doubts a
 * word that ends in `*`, and in `word/other` the other recogniser heard `other`.
 */
export function transcript(sentences, rest = {}) {
  const words = sentences.flatMap((line, index) => {
    const [sentence, speaker] = line.split("|").reverse();
    return sentence.split(" ").map((word, at) => {
      const [start, [text, alternative]] = [1 + 4 * index + 0.3 * at, word.replace("*", "").split("/")];
      return { text, alternative, speaker, start, end: start + 0.3, confidence: word.endsWith("*") ? 0.1 : 0.999 };
    });
  });
  return JSON.stringify({ duration: 4 * sentences.length + 8, words, ...rest });
}

/** Someone else saves a revision, which `change` makes from the latest. */
export async function revise(id, change) {
  const subtitles = await saved(id);
  change(subtitles.cues, subtitles);
  await site.api(`/v1/jobs/${id}/subtitles.json`, { method: "PUT", body: subtitles, headers: { "If-Match": "*" } });
}

export async function review(id, on = page) {
  await on.goto(`/jobs/${id}/review`);
  await shows("#cue-name", / 1$/, on);
}

/** Submits a Transcript of these sentences, and opens its review page. */
export async function open(sentences, fields = {}, rest = {}) {
  const id = await site.submit(transcript(sentences, rest), fields);
  await review(id);
  return id;
}

/** Saves the draft, and gives the subtitles that the server then holds. */
export async function save(id) {
  await press("Control+s");
  await shows("#state", "To review");
  return saved(id);
}

export async function download(format) {
  await page.getByText("Download", { exact: true }).click();
  const click = () => page.getByRole("link", { name: format }).click();
  if (!process.env.FIREFOX) {
    const [file] = await Promise.all([page.waitForEvent("download"), click()]);
    return { name: file.suggestedFilename(), bytes: readFileSync(await file.path()) };
  }
  // Playwright reports no event for a file that a script saves in Firefox, so the folder is watched.
  const isWhole = (name) => name.endsWith(`.${format.toLowerCase()}`) && statSync(`${site.downloads}/${name}`).size > 0;
  await click();
  await until(() => readdirSync(site.downloads).some(isWhole));
  const name = readdirSync(site.downloads).find(isWhole);
  return { name, bytes: readFileSync(`${site.downloads}/${name}`) };
}

/** Runs `steps` while no request to the API gets through. */
export async function offline(steps) {
  await page.route("**/v1/**", (route) => route.abort());
  await steps();
  await page.unroute("**/v1/**");
}
