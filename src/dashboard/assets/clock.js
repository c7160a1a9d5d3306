// Frames and timecodes, at the frame rate and from the start timecode of the subtitles under review.
// The browser tests compare these timecodes with those that the server writes in EBU STL.

import { pad } from "./page.js";

let clock;

export function setClock({ frame_rate = "25/1", start_timecode }) {
  const [frames, seconds = 1] = frame_rate.split("/").map(Number);
  const nominal = Math.ceil(frames / seconds);
  // Drop-frame counting skips the first labels of each minute but every tenth (SMPTE ST 12-1).
  // As in EBU STL, it is the default at 29.97 and 59.94 frames a second.
  const isDropFrame = seconds === 1001 && nominal % 30 === 0 && (start_timecode?.includes(";") ?? true);
  const dropped = isDropFrame ? nominal / 15 : 0;
  const tenMinutes = 600 * nominal - 9 * dropped;
  clock = { rate: frames / seconds, nominal, dropped, tenMinutes, day: 144 * tenMinutes };
  clock.first = frameOf(start_timecode ?? "00:00:00:00") || 0;
}

/** Parses a timecode as frames since midnight, or gives NaN. The separators and the frames may be left out. */
function frameOf(text) {
  const fields = text.trim().match(/^(\d\d?)\D(\d\d)\D(\d\d)(?:\D(\d\d))?$/) ?? text.trim().match(/^(\d\d)(\d\d)(\d\d)(\d\d)$/);
  if (!fields) return NaN;
  const [hours, minutes, seconds, frame] = fields.slice(1).map((field) => Number(field ?? 0));
  const { nominal, dropped } = clock;
  if (hours > 23 || minutes > 59 || seconds > 59 || frame >= nominal) return NaN;
  const allMinutes = hours * 60 + minutes;
  return (allMinutes * 60 + seconds) * nominal + frame - dropped * (allMinutes - Math.floor(allMinutes / 10));
}

/** The time of the frame nearest to `seconds`, or of the one that is `frames` from it. */
export function onFrame(seconds, frames = 0) {
  return Math.round((Math.max(0, Math.round(seconds * clock.rate) + frames) / clock.rate) * 1e6) / 1e6;
}

/** The fewest whole frames that last `seconds`. */
export const framesFor = (seconds) => Math.ceil(seconds * clock.rate - 0.01);
export const nearestFrames = (seconds) => Math.round(seconds * clock.rate);

export function timecode(seconds) {
  const { rate, nominal, dropped, tenMinutes, day, first } = clock;
  const frame = (first + Math.round(seconds * rate)) % day;
  const minutes = Math.floor(Math.max(0, (frame % tenMinutes) - dropped) / (60 * nominal - dropped));
  const labels = frame + dropped * (9 * Math.floor(frame / tenMinutes) + minutes);
  const whole = Math.floor(labels / nominal);
  return [whole / 3600, (whole / 60) % 60, whole % 60].map(Math.floor).map(pad).join(":") + (dropped ? ";" : ":") + pad(labels % nominal);
}

/**
 * The time in the programme, in seconds, of a timecode. NaN unless `text` is a timecode at or after the programme's
 * start.
 */
export function secondsOf(text) {
  const { rate, day, first } = clock;
  const frames = (frameOf(text) - first + day) % day;
  return frames <= day / 2 ? onFrame(frames / rate) : NaN;
}

/** The server's messages count time from the start of the programme. This writes those times as the screen does. */
export function withTimecodes(message) {
  if (!clock) return message;
  return message.replace(/\b(\d+):(\d\d):(\d\d\.\d{3})\b/g, (_, hours, minutes, seconds) => timecode(hours * 3600 + minutes * 60 + Number(seconds)));
}
