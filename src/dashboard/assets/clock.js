// Frames and timecodes, at the rate and from the start that the subtitles give.

import { draft } from "./draft.js";
import { pad } from "./page.js";

function clock() {
  const { frame_rate = "25/1", start_timecode = "00:00:00:00" } = draft.base.subtitles;
  const [frames, seconds = 1] = frame_rate.split("/").map(Number);
  const nominal = Math.round(frames / seconds);
  // Drop-frame counting skips the first labels of each minute but every tenth (SMPTE ST 12-1).
  const dropped = start_timecode.includes(";") && seconds === 1001 && nominal % 30 === 0 ? nominal / 15 : 0;
  const frameOf = (text) => {
    const [hours, minutes, whole, frame] = text.match(/\d\d/g).map(Number);
    const allMinutes = hours * 60 + minutes;
    if (minutes > 59 || whole > 59 || frame >= nominal) return NaN;
    return (allMinutes * 60 + whole) * nominal + frame - dropped * (allMinutes - Math.floor(allMinutes / 10));
  };
  const tenMinutes = 600 * nominal - 9 * dropped;
  return { rate: frames / seconds, nominal, dropped, tenMinutes, day: 144 * tenMinutes, frameOf, first: frameOf(start_timecode) || 0 };
}

/** `seconds` on the nearest frame, or that many `frames` from it. */
export function onFrame(seconds, frames = 0) {
  const { rate } = clock();
  return Math.round((Math.max(0, Math.round(seconds * rate) + frames) / rate) * 1e6) / 1e6;
}

/** The whole frames that keep a least length. */
export const framesFor = (seconds) => Math.ceil(seconds * clock().rate - 0.01);

export function timecode(seconds) {
  const { rate, nominal, dropped, tenMinutes, day, first } = clock();
  const frame = (first + Math.round(seconds * rate)) % day;
  const minutes = Math.floor(Math.max(0, (frame % tenMinutes) - dropped) / (60 * nominal - dropped));
  const labels = frame + dropped * (9 * Math.floor(frame / tenMinutes) + minutes);
  const whole = Math.floor(labels / nominal);
  return [whole / 3600, (whole / 60) % 60, whole % 60].map(Math.floor).map(pad).join(":") + (dropped ? ";" : ":") + pad(labels % nominal);
}

/** NaN unless `text` is a timecode from the programme's start on. */
export function secondsOf(text) {
  const { rate, day, frameOf, first } = clock();
  if (!/^\d\d(\D?\d\d){3}$/.test(text.trim())) return NaN;
  const frames = (frameOf(text) - first + day) % day;
  return frames <= day / 2 ? onFrame(frames / rate) : NaN;
}
