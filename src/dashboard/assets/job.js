// The page of one job: its status and details, its revisions, every attempt to deliver it, and the form that captions
// it again with other options.

import { followLive } from "./live.js";
import { $, api, date, fill, h, jobPath, length, may, once, poll, randomId, redraw, request, t } from "./page.js";
import { actionButton, badge, downloads, mainAction, stateOf, status, titleOf } from "./status.js";

const form = $("recaption").querySelector("form");

/** A name and a colour for one speaker, who is known by their first words. */
function speakerFields(id, words, { name, colour } = {}) {
  const opening = words.filter((word) => word.speaker === id).slice(0, 10).map((word) => word.text).join(" ");
  const option = (value) => h("option", { value, selected: value === (colour ?? "") }, t(value || "default"));
  const fields = h("div", { className: "fields" },
    h("label", {}, t("speaker_name", { id }), h("input", { value: name ?? "", maxLength: 32 })),
    h("label", {}, t("colour"), h("select", {}, ["", "white", "yellow", "cyan", "green", "magenta", "red"].map(option))),
    h("i", { className: "wide muted" }, `${opening}…`));
  fields.dataset.speaker = id;
  return fields;
}

function chosenSpeakers() {
  const entries = [...$("speakers").children].map((fields) => {
    const [name, colour] = [...fields.querySelectorAll("input, select")].map(({ value }) => value.trim() || undefined);
    return [fields.dataset.speaker, { name, colour }];
  });
  return Object.fromEntries(entries.filter(([, { name, colour }]) => name || colour));
}

function actions(job) {
  const recaption = async () => {
    fill($("recaption-error"));
    // The form is filled once, so that closing it and opening it again keeps what was typed.
    if (form.dataset.filled) return $("recaption").showModal();
    const { words } = await api(`${jobPath}/transcript`);
    const speakers = [...new Set(words.map((word) => word.speaker).filter(Boolean))];
    fill($("speakers"), speakers.map((id) => speakerFields(id, words, job.options.speakers?.[id])));
    for (const select of form.querySelectorAll("select[name]")) select.value = job.options[select.name] ?? "";
    form.dataset.filled = true;
    warnOfProfile();
    $("recaption").showModal();
  };
  const remove = async () => {
    if (!confirm(t("delete_confirm", { title: titleOf(job) }))) return;
    await request(jobPath, { method: "DELETE" });
    location.assign("/");
  };
  return [
    may("delete") && h("button", { className: "quiet", onclick: once(remove) }, t("delete")),
    job.finished_at && job.delivery && actionButton(job, "redeliver", refresh),
    job.revision && may("submit") && h("button", { onclick: once(recaption) }, t("recaption")),
    mainAction(job, refresh),
  ];
}

function details(job) {
  const facts = {
    genre: job.options.genre ?? t("default"),
    profile: job.options.profile ?? t("default"),
    duration: job.media.duration && length(job.media.duration),
    size: job.media.bytes && t("megabytes", { n: Math.max(job.media.bytes / 1e6, 0.01) }),
    created: date(job.created_at),
    finished: job.finished_at && date(job.finished_at),
    submitted_by: job.submitted_by ?? job.feed,
    recogniser: job.models.asr_model,
    callback: job.callback_url,
    deliver: job.callback_url && t(job.deliver),
    delivered_revision: job.delivered_revision && t("revision", { n: job.delivered_revision }),
    replaced_by: job.replaced_by && h("a", { href: `/jobs/${job.replaced_by}` }, t("replacement_job")),
    series: job.options.series,
    external_id: job.external_id,
    recaptioned: job.parent_id && h("a", { href: `/jobs/${job.parent_id}` }, t("parent")),
    id: h("code", {}, job.id),
  };
  return Object.entries(facts).map(([name, value]) => value && [h("dt", {}, t(name)), h("dd", {}, value)]);
}

function revisionEntry(job, { revision, author, created_at, approved_by, approved_at }) {
  const approval = approved_by && t("approved_by", { name: approved_by, date: date(approved_at) });
  const about = [author ?? "Cartouche", date(created_at), approval].filter(Boolean).join(" · ");
  const name = h("div", { className: "row" }, h("b", {}, t("revision", { n: revision })), approved_by && badge("approved"));
  const changes = revision > 1 && h("a", { className: "button small", href: `/jobs/${job.id}/review?changes=${revision}` }, t("see_changes"));
  return h("li", {}, h("div", {}, name, h("div", { className: "muted" }, about)), h("div", { className: "row" }, changes, downloads(job, revision)));
}

function deliveryEntry({ revision, event, url, status, attempts, next_attempt_at }) {
  const name = revision ? t("revision", { n: revision }) : t(event.replace("job.", ""));
  const tried = ({ at, error, status }) => h("div", { className: error ? "cause" : "muted" }, `${date(at)} · ${error ?? `HTTP ${status}`}`);
  const next = next_attempt_at && h("div", { className: "muted" }, t("next_try", { date: date(next_attempt_at) }));
  const heading = h("div", { className: "row" }, h("b", {}, name), badge(`delivery_${status}`), h("span", { className: "muted" }, url));
  return h("li", {}, h("div", {}, heading, attempts.map(tried), next));
}

async function refresh() {
  const [job, { revisions }, { deliveries }] = await Promise.all(["", "/revisions", "/deliveries"].map((part) => api(jobPath + part)));
  document.title = `${titleOf(job)} · Cartouche`;
  redraw($("title"), job.id, () => titleOf(job));
  redraw($("actions"), [stateOf(job), job.delivery], () => actions(job));
  redraw($("status"), job, () => status(job));
  redraw($("details"), [job.status, job.media, job.delivered_revision, job.replaced_by], () => details(job));
  redraw($("revisions"), revisions, () => revisions.toReversed().map((revision) => revisionEntry(job, revision)));
  redraw($("deliveries"), deliveries, () => deliveries.toReversed().map(deliveryEntry));
  for (const list of [$("revisions"), $("deliveries")]) list.parentElement.hidden = !list.children.length;
  followLive(job);
  $("job").hidden = false;
}

/** Says which of the names and colours in the form the chosen profile cannot show. */
function warnOfProfile() {
  const { dataset } = form.elements.profile.selectedOptions[0] ?? { dataset: {} };
  const speakers = Object.values(chosenSpeakers());
  const lost = ["colour", "name"].filter((field) => dataset[`${field}s`] === "false" && speakers.some((speaker) => speaker[field]));
  fill($("recaption-notes"), lost.map((field) => h("div", {}, t(`no_${field}s`, { profile: dataset.name }))));
}

/**
 * The form's idempotency key. A request that is sent again keeps it, so that an answer lost on the way makes no second
 * job.
 */
let requestKey = randomId();

/** The dialog stays open until the server has answered, so that a failure loses nothing that was typed. */
const submit = once(async () => {
  const body = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value || null]));
  body.speakers = chosenSpeakers();
  try {
    const { id } = await api(`${jobPath}/recaption`, { method: "POST", body, headers: { "Idempotency-Key": requestKey } });
    location.assign(`/jobs/${id}`);
  } catch (error) {
    fill($("recaption-error"), error.message);
  }
});

form.onsubmit = (event) => event.submitter?.value === "close" || submit(event);
form.oninput = () => {
  requestKey = randomId();
  warnOfProfile();
};
poll(refresh);
