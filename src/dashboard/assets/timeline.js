// The timeline: the whole programme in a strip and, under it, the waveform, shots and cues around the playhead.

import { timecode } from "./clock.js";
import { draft, isBroken, isDoubtful, isFast, isSelected, items, select } from "./draft.js";
import { retime } from "./edits.js";
import { $, may, t } from "./page.js";
import { duration, onTick, player, seek } from "./player.js";
import { textOf } from "./text.js";

/** The top and the height of each lane, in pixels. */
const [STRIP, RULER, WAVE, CUES, SPEED] = [[0, 12], [14, 16], [30, 54], [88, 28], [120, 28]];
/** A press within this distance of a cue's start or end drags that edge. */
const GRIP_PIXELS = 6;
const canvas = $("timeline");
const pen = canvas.getContext("2d");
const style = getComputedStyle(canvas);
const colour = (name) => style.getPropertyValue(`--${name}`);
const view = { from: 0, seconds: 20, width: 1 };
const xOf = (seconds) => ((seconds - view.from) / view.seconds) * view.width;
const timeAt = (x) => view.from + (x / view.width) * view.seconds;
const inView = ({ start, end }) => end > view.from && start < view.from + view.seconds;
let [drag, followed, frame] = [null, 0, 0];

function box(name, from, to, [top, height], alpha = 1) {
  Object.assign(pen, { fillStyle: colour(name), globalAlpha: alpha });
  pen.fillRect(from, top, Math.max(to - from, 1), height);
  pen.globalAlpha = 1;
}

function label(name, text, x, y, room = view.width) {
  pen.save();
  pen.beginPath();
  pen.rect(x, y - 10, Math.max(room, 0), 20);
  pen.clip();
  pen.fillStyle = colour(name);
  pen.fillText(text, x, y);
  pen.restore();
}

function drawStrip() {
  const scale = view.width / duration();
  box("raised", 0, view.width, STRIP);
  box("muted", view.from * scale, (view.from + view.seconds) * scale, STRIP, 0.3);
  for (const [name, isMarked] of [["accent", isDoubtful], ["bad", isBroken]]) {
    pen.fillStyle = colour(name);
    for (const { start, end } of items().filter(isMarked)) pen.fillRect(start * scale, 4, Math.max((end - start) * scale, 1), 4);
  }
}

function drawSound() {
  const step = [1, 2, 5, 10, 30, 60].find((step) => (step / view.seconds) * view.width > 100) ?? 120;
  for (let at = Math.ceil(view.from / step) * step; at < view.from + view.seconds; at += step) {
    box("border", xOf(at), xOf(at), RULER);
    label("muted", timecode(at), xOf(at) + 4, RULER[0] + 9);
  }
  for (const stretch of draft.report.flags.filter(inView)) box("accent", xOf(stretch.start), xOf(stretch.end), WAVE, 0.18);
  pen.fillStyle = colour("wave");
  for (let x = 0; x < view.width; x += 2) {
    const [from, to] = [x, x + 2].map((edge) => Math.floor(timeAt(edge) * player.peaksPerSecond));
    const height = Math.max(1, (Math.max(0, ...player.peaks.subarray(from, to + 1)) / 255) * WAVE[1]);
    pen.fillRect(x, WAVE[0] + (WAVE[1] - height) / 2, 1.5, height);
  }
  for (const shot of draft.transcript.shots.filter((at) => inView({ start: at, end: at }))) {
    box("shot", xOf(shot) - 1, xOf(shot) + 1, [WAVE[0], CUES[0] + CUES[1] - WAVE[0]]);
    label("shot", t("shot"), xOf(shot) + 4, WAVE[0] + 7);
  }
}

function drawCues() {
  const limit = draft.report.limits.reading_speed;
  const heightOf = (speed) => Math.min(speed / limit / 1.5, 1) * SPEED[1];
  for (const cue of draft.cues.filter(inView)) {
    const [from, to, report] = [xOf(cue.start), xOf(cue.end), draft.reports.get(cue.id)];
    box(isSelected(cue) ? "chosen" : "border", from, to, CUES);
    if (isBroken(cue) || isDoubtful(cue)) box(isBroken(cue) ? "bad" : "accent", from, to, [CUES[0], 3]);
    label("text", textOf(cue).replaceAll("\n", " "), from + 6, CUES[0] + 16, to - from - 10);
    const height = heightOf(report?.reading_speed ?? 0);
    box(isFast(cue) ? "fast" : "good", from, to, [SPEED[0] + SPEED[1] - height, height], 0.4);
  }
  const top = SPEED[0] + SPEED[1] - heightOf(limit);
  box("muted", 0, view.width, [top, 1], 0.6);
  label("text", t("cps", { n: limit }), 6, top + 10);
}

function draw() {
  const ahead = (player.time - view.from) / view.seconds;
  if (!drag && player.time !== followed && (ahead < 0 || ahead > 0.85)) view.from = player.time - view.seconds * 0.2;
  followed = player.time;
  view.from = Math.max(0, Math.min(view.from, duration() - view.seconds));
  view.width = canvas.clientWidth;
  Object.assign(canvas, { width: view.width * devicePixelRatio, height: canvas.clientHeight * devicePixelRatio });
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: `12px ${style.fontFamily}`, textBaseline: "middle" });
  drawStrip();
  drawSound();
  drawCues();
  box("text", xOf(player.time) - 1, xOf(player.time) + 1, [RULER[0], canvas.clientHeight]);
}

function drawSoon() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    draw();
  });
}

/** What a press here would drag: the strip, the edge of a cue, or the playhead. */
function grip({ offsetX: x, offsetY: y }) {
  if (y < RULER[0]) return { strip: true };
  const cues = y >= CUES[0] ? draft.cues.filter(inView) : [];
  const edges = cues.flatMap((cue) => ["start", "end"].map((edge) => ({ id: cue.id, edge, off: Math.abs(xOf(cue[edge]) - x) })));
  const [nearest] = edges.filter(({ off }) => off < GRIP_PIXELS && may("review")).sort((a, b) => a.off - b.off);
  return nearest ?? { id: cues.find(({ start, end }) => xOf(start) <= x && x < xOf(end))?.id };
}

function move({ offsetX: x }) {
  if (drag.edge) return retime(draft.cues.find(({ id }) => id === drag.id), drag.edge, timeAt(x));
  if (drag.strip) view.from = (x / view.width) * duration() - view.seconds / 2;
  seek(drag.strip ? (x / view.width) * duration() : timeAt(x));
}

export function showTimeline() {
  view.seconds = Math.min(duration(), Math.max(8, canvas.clientWidth / 70));
  canvas.onpointerdown = (event) => {
    drag = grip(event);
    canvas.setPointerCapture(event.pointerId);
    if (drag.id) select(drag.id);
    if (!drag.edge) move(event);
  };
  canvas.onpointermove = (event) => (drag ? move(event) : (canvas.style.cursor = grip(event).edge ? "ew-resize" : ""));
  canvas.onlostpointercapture = () => (drag = null);
  canvas.onwheel = (event) => {
    event.preventDefault();
    const pointed = timeAt(event.offsetX);
    if (event.ctrlKey) view.seconds = Math.min(Math.max(view.seconds * Math.exp(event.deltaY / 400), 2), 300);
    view.from += event.ctrlKey ? pointed - timeAt(event.offsetX) : ((event.deltaX + event.deltaY) / view.width) * view.seconds;
    drawSoon();
  };
  onTick(drawSoon);
  new ResizeObserver(drawSoon).observe(canvas);
}
