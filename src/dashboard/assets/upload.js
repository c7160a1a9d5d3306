// The upload form on the list of jobs. It sends the chosen programmes one after another, each as a new job, and shows
// how far each upload has got.

import { $, Refusal, api, fill, h, language, may, percent, t } from "./page.js";

const [form, input] = [$("upload"), $("files")];
let queue = Promise.resolve();
let unfinished = 0;

function choose(files) {
  const chosen = new DataTransfer();
  for (const file of new Set(files)) chosen.items.add(file);
  input.files = chosen.files;
  showChosen();
}

const showChosen = () => ($("chosen").textContent = [...input.files].map((file) => file.name).join(", ") || t("drop"));

/** Unfolds the options around a field, so that what is wrong with it can be seen. */
const unfold = (field) => field?.closest("details")?.setAttribute("open", "");

/** Offers the names that reviewers corrected in the series' earlier programmes, for the list of names to spell right. */
async function offerNames() {
  const { series, vocabulary } = form.elements;
  const name = series.value.trim();
  const { names } = name && may("read") ? await api(`/v1/series?${new URLSearchParams({ name })}`) : { names: [] };
  if (name !== series.value.trim()) return;
  const offered = [...new Set(names.map(({ to }) => to))].filter((known) => !vocabulary.value.split("\n").includes(known));
  const onclick = () => {
    vocabulary.value = [vocabulary.value.trim(), ...offered].filter(Boolean).join("\n");
    unfold(vocabulary);
    fill($("series-offer"));
  };
  fill($("series-offer"), offered.length > 0 && [h("span", { className: "muted" }, t("series_names", { names: offered.join(", ") })), h("button", { type: "button", className: "small", onclick }, t("add_names"))]);
}

function upload(file, fields, done) {
  const transfer = new XMLHttpRequest();
  const [bar, note] = [h("progress", { value: 0, ariaLabel: file.name }), h("span", { className: "muted" })];
  const stop = h("button", { type: "button", className: "small" }, t("cancel"));
  const item = h("li", {}, h("b", {}, file.name), bar, note, stop);
  stop.onclick = () => {
    transfer.abort();
    item.remove();
  };
  transfer.upload.onprogress = ({ loaded, total }) => {
    bar.value = loaded / total;
    note.textContent = t("uploading", { share: percent(bar.value) });
  };
  $("uploads").append(item);

  const send = async () => {
    if (!item.isConnected) return;
    const body = new FormData();
    // The programme goes last, so that a bad field is refused before it.
    for (const [name, value] of [...fields, ["media", file]]) body.append(name, value);
    transfer.open("POST", "/v1/jobs");
    transfer.setRequestHeader("Accept-Language", language);
    transfer.responseType = "json";
    await new Promise((resolve) => {
      transfer.onloadend = resolve;
      transfer.send(body);
    });
    if (!item.isConnected) return;
    stop.textContent = t("close");
    if (transfer.status === 202) {
      // A key without the `read` scope sees no list of jobs, so this line is its only receipt.
      if (may("read")) item.remove();
      else fill(item, h("b", {}, file.name), h("span", { className: "accepted", role: "status" }, t("accepted", { id: transfer.response.id })), stop);
      // Subtitles belong to one programme, and must not go with the next.
      form.elements.subtitles.value = form.elements.conform.value = "";
      done();
      return;
    }
    // The file goes back into the form, ready to be sent again.
    choose([...input.files, file]);
    unfold(form.elements.namedItem(transfer.response?.detail?.match(/^\w+/)?.[0]));
    item.className = "refused";
    const cause = new Refusal(transfer.status, transfer.response).message;
    fill(item, h("b", {}, file.name), h("span", { className: "cause", role: "alert" }, cause), stop);
  };
  unfinished += 1;
  queue = queue.then(send).finally(() => (unfinished -= 1));
}

/** Sets up the form. `done` is called each time that the server accepts a programme. */
export function offerUpload(done) {
  input.onchange = showChosen;
  // Subtitles from elsewhere wait for a reviewer, unless the user then says otherwise.
  form.elements.subtitles.onchange = () => (form.elements.deliver.value = "on_approval");
  form.elements.series.oninput = offerNames;
  // The browser may have filled the field already.
  offerNames();
  form.addEventListener("invalid", ({ target }) => unfold(target), { capture: true });
  // A file may be dropped anywhere on the page. A near miss would otherwise make the browser open it.
  document.ondragover = (event) => {
    event.preventDefault();
    form.classList.add("over");
  };
  document.ondragleave = () => form.classList.remove("over");
  document.ondrop = (event) => {
    form.classList.remove("over");
    if (!event.dataTransfer.files.length || [form.elements.subtitles, form.elements.terms].includes(event.target)) return;
    event.preventDefault();
    choose(event.dataTransfer.files);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    for (const refused of form.querySelectorAll(".refused")) refused.remove();
    for (const file of input.files) upload(file, [...new FormData(form)].filter(([, value]) => value !== "" && value.name !== ""), done);
    choose([]);
  };
  addEventListener("beforeunload", (event) => unfinished && event.preventDefault());
}
