// A job's status badges, action buttons and download links, shared by the list of jobs, the job's page and the review
// page.

import { api, date, h, length, may, noAnswer, once, percent, request, sentence, t } from "./page.js";

export const titleOf = (job) => job.title || job.external_id || job.id;
export const badge = (state) => h("span", { className: `badge ${state}` }, t(state));

export function stateOf(job) {
  if (job.status === "running" && job.live === "on_air") return "on_air";
  if (job.status !== "succeeded") return job.status;
  return job.approved_revision === job.revision ? "approved" : "to_review";
}

export function status(job) {
  const { stage, fraction } = job.progress;
  const running = job.status === "running" && stage !== "live";
  const notes = [
    running && `${t(`stage_${stage}`)} ${percent(fraction)}`,
    job.queue_position && t("queue_position", { n: job.queue_position }),
    job.seconds_left && t("time_left", { time: length(job.seconds_left) }),
    job.retry?.at && t("next_try", { date: date(job.retry.at) }),
  ].filter(Boolean);
  const problem = job.status === "failed" ? job.error : job.retry?.cause;
  return [
    h("div", { className: "row" }, badge(stateOf(job)), job.delivery && badge(`delivery_${job.delivery}`), h("span", { className: "muted" }, notes.join(" · "))),
    running && h("progress", { value: fraction, ariaLabel: t(`stage_${stage}`) }),
    problem && h("p", { className: "cause" }, sentence(problem.detail)),
  ];
}

export function actionButton(job, action, done) {
  const onclick = once(() => api(`/v1/jobs/${job.id}/${action}`, { method: "POST" }).then(done));
  return may("submit") && h("button", { onclick }, t(action));
}

/** The main action for the job's state: stop, cancel, retry or review. */
export function mainAction(job, done) {
  if (job.live === "on_air" && !job.finished_at) return actionButton(job, "stop", done);
  if (job.status !== "succeeded") return actionButton(job, job.finished_at ? "retry" : "cancel", done);
  const className = stateOf(job) === "approved" ? "button" : "button primary";
  return h("a", { className, href: `/jobs/${job.id}/review` }, t("review"));
}

/** Longer titles would pass the 255 bytes that file systems allow for a name. */
const LONGEST_FILE_NAME = 100;

/** The title, less the extension that an uploaded file gave it and the characters that Windows forbids, then the revision. */
function fileName(job, revision, format) {
  const title = titleOf(job).replace(/\.(mp[34g]|m4[av]|mxf|mov|mkv|webm|ts|wav|flac|ogg|json|srt|vtt|stl|ttml|xml)$/i, "").replace(/\s*[\\/:*?"<>|]+\s*/g, " ");
  return `${[...title.trim()].slice(0, LONGEST_FILE_NAME).join("")} - r${revision}.${format}`;
}

/**
 * A link for each format. The file is fetched first, so that a refusal shows as a notice and not as a page of JSON.
 * `choose` may give another revision when a link is clicked, or false to stop.
 */
export function downloads(job, revision, choose = () => revision) {
  const link = (format) => {
    const path = (number) => `/v1/jobs/${job.id}/${format === "mp4" ? "viewing" : "subtitles"}.${format}?revision=${number}`;
    const onclick = once(async () => {
      const number = await choose();
      if (!number) return;
      const href = URL.createObjectURL(await (await request(path(number))).blob().catch(noAnswer));
      h("a", { href, download: fileName(job, number, format) }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
    return h("a", { className: "button small", href: path(revision), onclick }, format.toUpperCase());
  };
  return ["ttml", "stl", "vtt", "srt", "json", "mp4"].map(link);
}
