// What every page uses: its words, elements made of text, and the API.

const words = JSON.parse(document.body.dataset.words);
export const language = document.documentElement.lang;
export const may = (what) => document.body.hasAttribute(`data-may-${what}`);
export const $ = (id) => document.getElementById(id);
export const jobId = location.pathname.split("/")[2];
export const jobPath = `/v1/jobs/${jobId}`;

export function t(key, values = {}) {
  const fill = (_, name) => (typeof values[name] === "number" ? number(values[name]) : values[name]);
  return (words[key] ?? key).replace(/\{(\w+)\}/g, fill);
}

const numbers = new Intl.NumberFormat(language, { maximumFractionDigits: 2 });
const dates = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "short" });
export const number = (value) => numbers.format(value);
export const date = (text) => dates.format(new Date(text));
export const percent = (fraction) => t("percent", { n: Math.round(fraction * 100) });
export const pad = (value) => String(value).padStart(2, "0");

export function length(seconds) {
  const whole = Math.round(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}`;
}

/** An element. Strings among its children are always text; false, null and "" are left out. */
export function h(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

const drawn = new WeakMap();

/** Fills `element` only if `data` has changed, so that polling takes away neither focus nor a selection. */
export function redraw(element, data, children) {
  const signature = JSON.stringify(data);
  if (drawn.get(element) !== signature) fill(element, children());
  drawn.set(element, signature);
}

export class Refusal extends Error {
  constructor(status, problem) {
    super(status ? [words[`problem_${problem?.code}`], problem?.detail ?? `HTTP ${status}`].filter(Boolean).join(" ") : t("offline"));
    this.status = status;
  }
}

export async function request(path, { method = "GET", body, revision } = {}) {
  const headers = { ...(body && { "Content-Type": "application/json" }), ...(revision && { "If-Match": `"${revision}"` }) };
  const response = await fetch(path, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Refusal(0);
  });
  if (response.status === 401) location.assign(`/sign-in?next=${encodeURIComponent(location.pathname)}`);
  if (!response.ok) throw new Refusal(response.status, await response.json().catch(() => null));
  return response;
}

export const api = async (path, options) => (await request(path, options)).json();

export function notify(message) {
  const close = h("button", { className: "quiet", onclick: () => notify(null) }, t("close"));
  fill($("notice"), message && [h("span", {}, message), close]);
}

/** Calls `refresh` now and then every so often while the page shows, until it gives false. */
export async function poll(refresh, milliseconds = 1500) {
  for (let failed = false, first = true; ; first = false) {
    try {
      if ((first || !document.hidden) && (await refresh()) === false) return;
      if (failed) notify(null);
      failed = false;
    } catch (error) {
      if (!failed) notify(error.message);
      failed = true;
      if (error.status === 403 || error.status === 404) return;
    }
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
  }
}

addEventListener("unhandledrejection", ({ reason }) => notify(reason.message));

$("language").onclick = () => {
  document.cookie = `cartouche_language=${$("language").lang}; Path=/; Max-Age=31536000; SameSite=Lax`;
  location.assign(location.href);
};
