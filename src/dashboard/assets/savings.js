// The page that shows, by genre, how much reviewers changed the first drafts and how they rated them.

import { $, api, fill, h, number, percent, t } from "./page.js";

const criteria = [...document.querySelectorAll("[data-criterion]")].map(({ dataset }) => dataset.criterion);

function row({ genre, programmes, words, changed_words, cues, changed_cues, rated, ratings }) {
  const share = (part, whole) => [h("b", {}, percent(part / Math.max(whole, 1))), h("div", { className: "muted" }, t("out_of", { part, whole }))];
  const cells = [number(programmes), share(changed_words, words), share(changed_cues, cues), number(rated), ...criteria.map((name) => (ratings ? number(ratings[name]) : "–"))];
  return h("tr", {}, h("th", { scope: "row" }, genre), cells.map((cell) => h("td", {}, cell)));
}

api("/v1/reviews").then(({ genres }) => {
  fill($("savings").tBodies[0], genres.map(row));
  $("savings").hidden = !genres.length;
  $("empty").hidden = genres.length > 0;
});
