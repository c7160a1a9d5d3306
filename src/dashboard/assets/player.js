// The review page's player: it plays the programme's preview video with the cues over it. Until the preview is ready,
// the cues play alone, on the page's own clock.

import { timecode } from "./clock.js";
import { painted } from "./cues.js";
import { draft, onChange } from "./draft.js";
import { $, api, h, jobPath, percent, poll, redraw, request, t } from "./page.js";
import { stood } from "./place.js";

/** A time read back from the video may fall just short of the one that was set. */
const SLACK_SECONDS = 0.002;
const LEAD_IN_SECONDS = 0.3;
const video = $("video");
const listeners = [];
let [hasVideo, stopAt, ticked] = [false, Infinity, 0];

export const player = { time: 0, playing: false, peaks: new Uint8Array(), peaksPerSecond: 1 };
export const onTick = (listener) => listeners.push(listener);
export const duration = () => Math.max(draft.transcript.duration ?? 0, draft.cues.at(-1)?.end ?? 0, 1);
export const showing = () => draft.cues.filter(({ start, end }) => start <= player.time + SLACK_SECONDS && player.time + SLACK_SECONDS < end);
/** Whether the programme is playing with no set end, rather than replaying one cue. */
export const isRunningOn = () => player.playing && stopAt === Infinity;

/** Moves the playhead. If the programme is playing, it goes on from there until `until`. */
export function seek(seconds, until = Infinity) {
  [player.time, stopAt] = [Math.min(Math.max(seconds, 0), duration()), until];
  if (hasVideo) video.currentTime = player.time;
  draw();
}

/** Plays a cue or a stretch, from just before it, and stops at its end. */
export function replay({ start, end }) {
  seek(start - LEAD_IN_SECONDS, end);
  play(end);
}

export function play(until = Infinity) {
  if (until === Infinity && (player.time >= duration() || (hasVideo && video.ended))) seek(0);
  [stopAt, ticked] = [until, performance.now()];
  // The browser rejects this only when a pause comes before the video has started.
  if (hasVideo) video.play().catch(() => {});
  player.playing = true;
  schedule();
}

export function pause() {
  video.pause();
  player.playing = false;
  draw();
}

let frame;

function schedule() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => {
    if (!player.playing) return;
    const now = performance.now();
    player.time = hasVideo ? video.currentTime : player.time + ((now - ticked) / 1000) * $("rate").value;
    ticked = now;
    if (player.time >= stopAt) {
      // The playhead steps back inside the cue, so that the cue stays on the picture while it is corrected.
      const last = stopAt - 0.04;
      pause();
      return seek(last);
    }
    if (player.time >= duration() || (hasVideo && video.ended)) return pause();
    draw();
    schedule();
  });
}

function draw() {
  const cues = showing();
  redraw($("overlay"), cues, () => cues.map((cue) => stood(h("div", {}, painted(cue)), cue)));
  if (document.activeElement !== $("clock")) $("clock").value = timecode(player.time);
  Object.assign($("seek"), { max: duration(), value: player.time, ariaValueText: timecode(player.time) });
  redraw($("play"), player.playing, () => t(player.playing ? "pause" : "play"));
  listeners.forEach((listener) => listener());
}

async function loadPreview() {
  const preview = await api(`${jobPath}/preview`);
  const values = { share: percent(preview.fraction), error: preview.error };
  $("preview-state").textContent = preview.status === "ready" ? "" : t(`preview_${preview.status}`, values);
  if (preview.status !== "ready") return preview.status === "pending";
  video.src = `${jobPath}/preview.mp4`;
  player.peaks = new Uint8Array(await (await request(`${jobPath}/waveform`)).arrayBuffer());
  player.peaksPerSecond = preview.peaks_per_second;
  draw();
  return false;
}

export function showPlayer() {
  video.onloadedmetadata = () => {
    hasVideo = true;
    video.currentTime = player.time;
    video.playbackRate = $("rate").value;
    if (video.videoWidth) $("screen").style.setProperty("--shape", video.videoWidth / video.videoHeight);
    else $("preview-state").textContent = t("sound_only");
    if (player.playing) play(stopAt);
  };
  video.onerror = () => {
    hasVideo = false;
    $("preview-state").textContent = t("preview_unplayable");
  };
  $("screen").onclick = () => (player.playing ? pause() : play());
  $("seek").oninput = ({ target }) => seek(target.valueAsNumber);
  $("rate").onchange = ({ target }) => (video.playbackRate = target.value);
  $("clock").onblur = draw;
  onChange(draw);
  poll(loadPreview, 1000);
}
