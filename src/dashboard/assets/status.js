// How a job is shown and acted on, in the list and on its own page.

import { api, date, h, length, may, percent, t } from "./page.js";

export const titleOf = (job) => job.title || job.external_id || job.id;
export const badge = (state) => h("span", { className: `badge ${state}` }, t(state));

export function stateOf(job) {
  if (job.status !== "succeeded") return job.status;
  return job.approved_revision === job.revision ? "approved" : "to_review";
}

export function status(job) {
  const { stage, fraction } = job.progress;
  const running = job.status === "running";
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
    problem && h("p", { className: "cause", lang: "en" }, problem.detail),
  ];
}

export function actionButton(job, action, done) {
  const onclick = () => api(`/v1/jobs/${job.id}/${action}`, { method: "POST" }).then(done);
  return may("submit") && h("button", { onclick }, t(action));
}

/** The one thing that the job's state calls for. */
export function mainAction(job, done) {
  if (job.status !== "succeeded") return actionButton(job, job.finished_at ? "retry" : "cancel", done);
  const className = stateOf(job) === "approved" ? "button" : "button primary";
  return h("a", { className, href: `/jobs/${job.id}/review` }, t("review"));
}

export function downloads(id, revision) {
  const query = revision ? `?revision=${revision}` : "";
  const link = (format) => h("a", { className: "button small", href: `/v1/jobs/${id}/subtitles.${format}${query}` }, format.toUpperCase());
  return ["ttml", "stl", "vtt", "srt", "json"].map(link);
}
