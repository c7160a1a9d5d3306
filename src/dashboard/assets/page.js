// The helpers that every page of the dashboard uses: translated text, building elements, calling the API, and notices.

/** How long a notice of success stays on the page. */
const TELL_MS = 8000;
/** The localStorage entry that tells the other tabs who is signed in. */
export const HOLDER_ENTRY = "cartouche holder";

const words = JSON.parse(document.body.dataset.words);
export const language = document.documentElement.lang;
/** Whether the API key that is signed in may "read", "submit", "review" or "delete". */
export const may = (what) => document.body.hasAttribute(`data-may-${what}`);
/** The name of the key that is signed in. */
export const holder = document.body.dataset.holder ?? "";
export const randomId = () => [...crypto.getRandomValues(new Uint32Array(2))].map((part) => part.toString(36)).join("");
export const $ = (id) => document.getElementById(id);
export const jobId = location.pathname.split("/")[2];
export const jobPath = `/v1/jobs/${jobId}`;

const plurals = new Intl.PluralRules(language);

/** The text for `key`, with its values filled in. A text that depends on the number `n` has the keys KEY_one and KEY_other. */
export function t(key, values = {}) {
  const fill = (_, name) => (typeof values[name] === "number" ? number(values[name]) : values[name]);
  return (words[key] ?? words[`${key}_${plurals.select(values.n)}`] ?? words[`${key}_other`] ?? key).replace(/\{(\w+)\}/g, fill);
}

const numbers = new Intl.NumberFormat(language, { maximumFractionDigits: 2 });
const dates = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "short" });
export const number = (value) => numbers.format(value);
export const date = (text) => dates.format(new Date(text));
export const percent = (fraction) => t("percent", { n: Math.round(fraction * 100) });
export const pad = (value) => String(value).padStart(2, "0");

/** Formats a duration as m:ss or h:mm:ss. */
export function length(seconds) {
  const whole = Math.round(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}`;
}

/** Makes an element. Strings among its children are always text; false, null and "" are left out. */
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

/** A request that failed. The server words the cause in the page's language. A `status` of 0 means no answer. */
export class Refusal extends Error {
  constructor(status, problem) {
    const cause = status === 401 ? t("signed_out") : problem?.detail ?? t("http_error", { status: String(status) });
    super(status ? sentence(cause) : t("offline"));
    Object.assign(this, { status, code: problem?.code, retryCanHelp: !status || status === 429 || status >= 500 });
  }
}

/** The server's messages start in lower case. One that starts with the name of a field keeps that name as it is. */
export const sentence = (text) => (/^\w+\s?:/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1));

export async function request(path, { method = "GET", body, revision, headers } = {}) {
  headers = { "Accept-Language": language, ...(body && { "Content-Type": "application/json" }), ...(revision && { "If-Match": `"${revision}"` }), ...headers };
  const response = await fetch(path, { method, headers, body: body && JSON.stringify(body) }).catch(noAnswer);
  if (response.status === 401) location.assign(`/sign-in?next=${encodeURIComponent(location.pathname)}`);
  if (!response.ok) throw new Refusal(response.status, await response.json().catch(() => null));
  return response;
}

export function noAnswer() {
  throw new Refusal(0);
}

export const api = async (path, options) => (await request(path, options)).json().catch(noAnswer);

/** A handler for a button or a form that runs `work` once, however quickly it is pressed again. */
export function once(work) {
  let isBusy = false;
  return async (event) => {
    event.preventDefault();
    // The second click of a double click may land on a button that has just replaced the first.
    if (isBusy || event.detail > 1) return;
    isBusy = true;
    try {
      await work(event);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      notify(error);
    } finally {
      isBusy = false;
    }
  };
}

/** Opens a dialog. Resolves to its form's values if it is confirmed, or else to null. */
export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue ? new FormData(dialog.querySelector("form")) : null)));
}

let [notice, reword] = [null, (message) => message];

/** Sets a function that every notice goes through before it shows. */
export const rewordNotices = (change) => (reword = change);

/** Shows an error or a text at the foot of the page, or with null, clears it. */
export function notify(error, ...controls) {
  notice = error?.message ?? error;
  const close = h("button", { className: "quiet", onclick: () => notify(null) }, t("close"));
  $("notice").className = "";
  fill($("notice"), notice && [h("span", {}, reword(notice)), controls, close]);
}

/** Clears the notice if it is still the one about `error`. */
export const withdraw = (error) => error && notice === (error.message ?? error) && notify(null);

/** Shows for a few seconds that something went well. */
export function tell(text, ...controls) {
  notify(text, ...controls);
  $("notice").className = "done";
  setTimeout(() => withdraw(text), TELL_MS);
}

/** Calls `refresh` now and then every so often while the page shows, until it gives false. */
export async function poll(refresh, milliseconds = 1500) {
  for (let failure = null, first = true; ; first = false) {
    try {
      if ((first || !document.hidden) && (await refresh()) === false) return;
      withdraw(failure);
      failure = null;
    } catch (error) {
      if (!failure) notify(error);
      failure = error;
      if (error.status === 403 || error.status === 404) return;
    }
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
  }
}

addEventListener("unhandledrejection", (event) => {
  notify(event.reason);
  // A refusal is no fault of the page, so it stays out of the browser's console.
  if (event.reason instanceof Refusal) event.preventDefault();
});

// Tells the other tabs who is signed in now.
try {
  localStorage.setItem(HOLDER_ENTRY, holder);
} catch {
  // The browser's storage is full. The review page says so when it matters.
}

$("language").onclick = () => {
  document.cookie = `cartouche_language=${$("language").lang}; Path=/; Max-Age=31536000; SameSite=Lax`;
  location.assign(location.href);
};
