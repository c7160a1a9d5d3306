// A live job on a channel that ffmpeg made: its page, and its subtitle playlist in hls.js.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { button, enter, page, shows, site } from "./person.js";
import { KEY, ROOT, inspect, until } from "./site.js";

const MASTER = (id) => `#EXTM3U
#EXT-X-MEDIA:TYPE=SUBTITLES,GROUP-ID="sdh",NAME="Français",LANGUAGE="fr",DEFAULT=YES,AUTOSELECT=YES,URI="/v1/jobs/${id}/live.m3u8"
#EXT-X-STREAM-INF:BANDWIDTH=200000,SUBTITLES="sdh"
channel.m3u8
`;

/** The broadcaster's origin: a channel of which `listed` segments are out, and the API behind a proxy that adds the key. */
async function openOrigin() {
  execFileSync("bash", [`${ROOT}examples/sample-programme.sh`, `${site.folder}/sample.mp4`]);
  const encoding = "-t 12 -c:v libx264 -preset ultrafast -g 50 -c:a aac -output_ts_offset 7000 -hls_time 2 -hls_list_size 0";
  execFileSync("ffmpeg", `-nostdin -v error -i sample.mp4 ${encoding} made.m3u8`.split(" "), { cwd: site.folder });
  const origin = { listed: 2, fetched: [] };
  const playlist = () => readFileSync(`${site.folder}/made.m3u8`, "utf8").split("#EXTINF").slice(0, origin.listed + 1).join("#EXTINF");
  const server = createServer(async ({ url }, response) => {
    origin.fetched.push(url);
    if (url === "/channel.m3u8") return response.end(playlist());
    if (url.startsWith("/master?")) return response.end(MASTER(url.split("?")[1]));
    if (url.endsWith(".ts")) return response.end(readFileSync(site.folder + url));
    if (!url.startsWith("/v1/")) return response.writeHead(200, { "Content-Type": "text/html" }).end("<video muted></video>");
    const answer = await fetch(site.url + url, { headers: { Authorization: `Bearer ${KEY}` } });
    response.writeHead(answer.status).end(await answer.text());
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return Object.assign(origin, { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() });
}

test("a live job shows its cues and takes names, its playlist plays on the channel's clock, and it stops for review", async (context) => {
  const origin = await openOrigin();
  context.after(origin.close);
  const { id } = await site.api("/v1/jobs", { body: { live: true, media_url: `${origin.url}/channel.m3u8`, title: "Le direct" } });
  const text = async (part) => (await fetch(`${origin.url}/v1/jobs/${id}/${part}`)).text();
  await until(() => origin.fetched.includes("/made1.ts"));
  origin.listed = 5;
  await until(async () => (await text("live.m3u8")).includes("4.vtt"));

  const player = await site.newPage("en-GB", page);
  // Only the dashboard's pages must ask no other server.
  player.removeAllListeners("request");
  await player.goto(origin.url);
  await player.addScriptTag({ path: `${ROOT}tests/dashboard/node_modules/hls.js/dist/hls.min.js` });
  await player.evaluate((id) => {
    const hls = new Hls({ startPosition: 0 });
    hls.loadSource(`/master?${id}`);
    hls.attachMedia(document.querySelector("video"));
  }, id);
  const showing = await player.waitForFunction(() => {
    const video = document.querySelector("video");
    const [first] = video.textTracks[0]?.cues ?? [];
    if (first && video.currentTime < first.startTime) video.currentTime = first.startTime + 0.1;
    const cue = video.textTracks[0]?.activeCues?.[0];
    return cue && { text: cue.text, start: cue.startTime };
  }, null, { polling: 100 }).then((handle) => handle.jsonValue());
  await player.close();

  await enter();
  await page.goto(`/jobs/${id}`);
  await shows("#live-delay", / s$/);
  await page.getByLabel("Names to spell right").fill("Jean Dupont, Brest");
  await button("Add").click();
  await shows("#notice", "The vocabulary has 2 names.");
  await inspect(page, "live");
  await button("Stop").click();
  await shows("#status", "To review");
  assert(await page.locator("#live").isHidden());

  const sent = JSON.parse((await text("live")).match(/^data: (.*"lines".*)$/m)[1]);
  assert.equal(showing.text, sent.lines.map(({ spans }) => spans[0].text).join("\n"));
  assert(Math.abs(showing.start - sent.start) < 0.1, `${showing.start} is not ${sent.start}`);
});
