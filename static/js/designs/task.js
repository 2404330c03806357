// One task, drawn as a survey would show it.
import { el } from "../dom.js";

const price = new Intl.NumberFormat("en", { minimumFractionDigits: 2, maximumFractionDigits: 6 });

function profileTask({ attributes, profiles, none_option: hasNone }) {
  const titles = [...profiles.map((_, at) => `Option ${at + 1}`), ...(hasNone ? ["None of these"] : [])];
  const rows = attributes.map((name, at) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, name),
      profiles.map((levels) => el("td", {}, levels[at] ?? "–")),
      hasNone && el("td"),
    ),
  );
  const buttons = titles.map((title) =>
    el("td", { class: "choose" }, el("input", { type: "radio", name: "choice", "aria-label": title })),
  );
  return el(
    "table",
    { class: "profiles" },
    el("caption", {}, "Which would you choose?"),
    el(
      "thead",
      {},
      el(
        "tr",
        {},
        el("td"),
        titles.map((title) => el("th", { scope: "col" }, title)),
      ),
    ),
    el("tbody", {}, rows, el("tr", {}, el("th"), buttons)),
  );
}

function menuTask({ offers }) {
  const line = (offer) =>
    el(
      "label",
      { class: offer.requires ? "check upgrade" : "check" },
      el("input", { type: "checkbox" }),
      el(
        "span",
        {},
        offer.item,
        Object.entries(offer.features).map((feature) => el("div", { class: "hint" }, feature.join(": "))),
      ),
      el("span", { class: "push" }, (offer.requires ? "+" : "") + price.format(offer.price)),
    );
  const sections = [...new Set(offers.map((offer) => offer.section))].map((section) =>
    el("fieldset", {}, el("legend", {}, section), offers.filter((offer) => offer.section === section).map(line)),
  );
  return el(
    "div",
    { class: "stack" },
    el("p", { class: "muted" }, "What would you order?"),
    el("div", { class: "offers" }, sections),
  );
}

export const drawTask = (task) => (task.profiles.length ? profileTask(task) : menuTask(task));
