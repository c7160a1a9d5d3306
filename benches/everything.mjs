// Times each command and route on 30 seconds, 18 minutes and 3 hours, and prints the table of docs/performance.md.
//
// Usage: CARTOUCHE_BINARY=… CHROMIUM=… node benches/everything.mjs [DATA [PROGRAMME]]
// Run .ci/dashboard.sh once first: it installs Chromium and its driver. PROGRAMME is looped to each length and
// recognised with `tiny`; without it, nothing is recognised. Without DATA, only the editor is timed.

import { execFileSync, spawnSync } from "node:child_process";
import { openAsBlob, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { extname, resolve } from "node:path";
import { KEY, openSite, until } from "../tests/dashboard/site.js";

const SECONDS = [30, 1080, 10800];
/** A viewing copy takes as long as ffmpeg needs to encode it, so the longest programme gets none. */
const LONGEST_VIEWING_SECONDS = 1080;
const FORMATS = ["ttml", "stl", "vtt", "srt", "json", "tagged"];
const [data, programme] = process.argv.slice(2).map((path) => resolve(path));
const binary = resolve(process.env.CARTOUCHE_BINARY);
const site = await openSite();
const page = await site.newPage("en-GB");
const table = new Map();
const at = (name) => `${site.folder}/${name}`;

/** Records the median of up to five runs, or of as many as fit in three seconds. */
async function time(name, work) {
  const times = [];
  for (const deadline = performance.now() + 3000; times.length < 5 && performance.now() < deadline; ) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  table.set(name, [...(table.get(name) ?? []), times.sort((a, b) => a - b)[(times.length - 1) >> 1]]);
}

function run(...words) {
  const { status, stderr } = spawnSync(binary, words, { cwd: site.folder, stdio: ["ignore", "ignore", "pipe"] });
  if (status !== 0 && !(status === 1 && words[0] === "check")) throw new Error(`${words.join(" ")}: ${stderr}`);
}

async function call(method, path, body, headers = {}) {
  const response = await fetch(site.url + path, { method, body, headers: { Authorization: `Bearer ${KEY}`, ...headers } });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path}: ${text}`);
  return { text, tag: response.headers.get("ETag") };
}

/** Gives the job's path once it has succeeded. */
async function finished({ id }) {
  await until(async () => (await site.api(`/v1/jobs/${id}`)).finished_at);
  const { status, error } = await site.api(`/v1/jobs/${id}`);
  if (status !== "succeeded") throw new Error(error.detail);
  return `/v1/jobs/${id}`;
}

async function submit(files, fields = {}) {
  const body = new FormData();
  for (const [field, value] of Object.entries(fields)) body.append(field, value);
  for (const [field, name] of Object.entries(files)) body.append(field, await openAsBlob(at(name)), name);
  return finished(await site.api("/v1/jobs", { body }));
}

/** The words of a course's videos, end to end, each cue's time shared among its own. */
function spokenWords() {
  const [folder, words] = [`${data}/subtitles/open/hf-course-fr`, []];
  // One of the files is not SubRip, despite its name.
  for (const name of readdirSync(folder).filter((name) => name.endsWith(".srt") && !name.startsWith("03_"))) {
    run("transcribe", `${folder}/${name}`, "-o", "video.json");
    const offset = (words.at(-1)?.end ?? 0) + 1;
    for (const { text, start, end } of JSON.parse(readFileSync(at("video.json"))).words) {
      words.push({ text, start: start + offset, end: end + offset });
    }
  }
  return words;
}

async function commands() {
  const command = (line) => time(`\`${line}\``, () => run(...line.split(" ")));
  run("subtitle", "talk.json", ...FORMATS.map((format) => `-omade.${format}`));
  run("subtitle", "talk.json", "--caption-model", "rules", "-o", "talk.srt");
  writeFileSync(at("talk.txt"), readFileSync(at("made.tagged"), "utf8").replace(/ ?<eo[lb]>/g, ""));
  await command("subtitle talk.json -o out.ttml");
  await command("subtitle talk.srt -o out.ttml");
  await command("segment talk.txt");
  for (const format of FORMATS.slice(0, -1)) await command(`convert made.${format} -o out.${format}`);
  await command("check made.ttml");
  await command("convert made.ttml --ttml-dialect imsc -o out.ttml");
  await command("convert talk.srt --offset=6 --retime 25:24 -o late.srt");
  await command("check late.srt --transcript talk.json");
  await command("conform late.srt talk.json -o out.ttml");
  await command("score made.srt --reference talk.srt");
  await time("`corpus add talk.json talk.srt`", () => {
    rmSync(at("corpus"), { recursive: true, force: true });
    run("corpus", "add", "talk.json", "talk.srt", "--data-dir", "corpus");
  });
  await command("corpus stats --data-dir corpus");
  await command("corpus export --data-dir corpus");
}

async function routes() {
  // The commands block this process for longer than the server keeps an idle connection. Node must see it close.
  await new Promise((resolve) => setTimeout(resolve, 100));
  const json = { "Content-Type": "application/json" };
  let job;
  await time("POST a Transcript and a reference, to success", async () => {
    job = await submit({ reference: "talk.srt", media: "talk.json" }, { series: "cours" });
  });
  await time("POST `recaption`, to success", async () => finished(await site.api(`${job}/recaption`, { body: { genre: "jeu" } })));
  for (const result of [...FORMATS.slice(0, -1).map((format) => `subtitles.${format}`), "transcript", "report", "pairs"]) {
    await time(`GET \`${result}\``, () => call("GET", `${job}/${result}`));
  }
  let { text, tag } = await call("GET", `${job}/subtitles.json`);
  await time("POST `check`", () => call("POST", `${job}/check`, text, json));
  await time("PUT `subtitles.json`", async () => {
    ({ tag } = await call("PUT", `${job}/subtitles.json`, text, { ...json, "If-Match": tag }));
  });
  const subtitles = JSON.parse(text);
  const passage = JSON.stringify({ ...subtitles, cues: subtitles.cues.slice(1, 5) });
  await time("POST `replan`, four cues", () => call("POST", `${job}/replan`, passage, json));
  await time("POST `approve`", () => call("POST", `${job}/approve`));
  const rating = { spelling: 4, punctuation: 4, meaning: 4, completeness: 4, readability: 4, segmentation: 4 };
  await time("PUT `rating`", () => call("PUT", `${job}/rating`, JSON.stringify(rating), json));
  for (const path of ["/v1/jobs", "/v1/reviews", "/v1/series?name=cours"]) await time(`GET \`${path}\``, () => call("GET", path));
  let conformed;
  await time("POST a Transcript and `subtitles` to conform, to success", async () => {
    conformed = await submit({ subtitles: "late.srt", media: "talk.json" }, { conform: true });
  });
  await time("GET their `report`", () => call("GET", `${conformed}/report`));
  await time("the review page, to its first cue, in Chromium", async () => {
    await page.goto(`${job.replace("/v1", "")}/review`);
    await page.locator("#cue-name", { hasText: "Cue 1" }).waitFor();
  });
  await page.goto("about:blank");
}

/** Times a keystroke, and replacing a word that is in every cue, among 2,500 cues. Both include script and layout. */
async function editor() {
  const sentence = "Il fera beau demain en Bretagne.".split(" ");
  const word = (text, at, index) => ({ text, start: 1 + 4 * index + 0.3 * at, end: 1.3 + 4 * index + 0.3 * at, confidence: 0.9 });
  const words = Array.from({ length: 2500 }, (_, index) => sentence.map((text, at) => word(text, at, index))).flat();
  await page.goto(`/jobs/${await site.submit(JSON.stringify({ words }), { caption_model: "rules" })}/review`);
  await page.locator("#cue-name", { hasText: "Cue 1" }).waitFor();
  await page.keyboard.press("f");
  return page.evaluate(async () => {
    const median = async (count, pause, work) => {
      const times = [];
      for (let index = 0; index < count; index += 1) {
        const start = performance.now();
        work(index);
        document.body.getBoundingClientRect();
        times.push(performance.now() - start);
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
      return times.sort((a, b) => a - b)[count >> 1];
    };
    const { sought, replacement } = document.getElementById("find").elements;
    const replaceAll = await median(7, 1500, (index) => {
      [sought.value, replacement.value] = index % 2 ? ["Lorraine", "Bretagne"] : ["Bretagne", "Lorraine"];
      sought.dispatchEvent(new Event("input", { bubbles: true }));
      document.getElementById("replace-all").click();
    });
    document.getElementById("text").focus();
    return { replaceAll, keystroke: await median(31, 100, () => document.execCommand("insertText", false, "a")) };
  });
}

async function recognition(seconds) {
  const name = `programme${extname(programme)}`;
  execFileSync("ffmpeg", ["-v", "error", "-y", "-stream_loop", "-1", "-i", programme, "-t", seconds, "-c", "copy", at(name)]);
  await time("`subtitle PROGRAMME --asr-model tiny`", () => run("subtitle", name, "--asr-model", "tiny"));
  let job;
  await time("POST the same programme, to success", async () => (job = await submit({ media: name })));
  if (seconds <= LONGEST_VIEWING_SECONDS) {
    await until(async () => (await site.api(`${job}/preview`)).status === "ready");
    await time("GET its `viewing.mp4`", () => call("GET", `${job}/viewing.mp4`));
  }
  // The job is deleted, or its preview would be made during the next timings.
  for (const { id } of (await site.api(`/v1/jobs?search=${name}`)).jobs) await call("DELETE", `/v1/jobs/${id}`);
}

const shown = (ms) => (ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`);

try {
  await page.goto("/");
  await page.locator("[name=key]").fill(KEY);
  await page.keyboard.press("Enter");
  await page.locator("#empty").waitFor();
  const words = data && spokenWords();
  for (const seconds of data ? SECONDS : []) {
    writeFileSync(at("talk.json"), JSON.stringify({ duration: seconds, words: words.filter((word) => word.end < seconds) }));
    if (programme) await recognition(seconds);
    await commands();
    await routes();
  }
  const { keystroke, replaceAll } = await editor();
  console.log(`Among 2,500 cues, a keystroke takes ${shown(keystroke)}, and replacing a word in all of them ${shown(replaceAll)}.\n`);
} finally {
  await site.close();
}

if (data) console.log("| | 30 seconds | 18 minutes | 3 hours |\n|---|---|---|---|");
for (const [name, times] of table) console.log(`| ${name} | ${SECONDS.map((_, index) => (index in times ? shown(times[index]) : "")).join(" | ")} |`);
