// Sends programmes, one after another, and shows how far each has got.

import { $, Refusal, fill, h, percent, t } from "./page.js";

let queue = Promise.resolve();
let unfinished = 0;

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
    transfer.responseType = "json";
    await new Promise((resolve) => {
      transfer.onloadend = resolve;
      transfer.send(body);
    });
    if (transfer.status === 202) {
      item.remove();
      done();
      return;
    }
    stop.textContent = t("close");
    const cause = new Refusal(transfer.status, transfer.response).message;
    fill(item, h("b", {}, file.name), h("span", { className: "cause", role: "alert" }, cause), stop);
  };
  unfinished += 1;
  queue = queue.then(send).finally(() => (unfinished -= 1));
}

export function offerUpload(done) {
  const [form, input] = [$("upload"), $("files")];
  const showChosen = () => ($("chosen").textContent = [...input.files].map((file) => file.name).join(", ") || t("drop"));
  input.onchange = showChosen;
  // Anywhere on the page: a near miss would otherwise make the browser open the file.
  document.ondragover = (event) => {
    event.preventDefault();
    form.classList.add("over");
  };
  document.ondragleave = () => form.classList.remove("over");
  document.ondrop = (event) => {
    form.classList.remove("over");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    input.files = event.dataTransfer.files;
    showChosen();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    for (const file of input.files) upload(file, [...new FormData(form)], done);
    input.value = "";
    showChosen();
  };
  addEventListener("beforeunload", (event) => unfinished && event.preventDefault());
}
