// What each level of the menu's features is worth in money.
import { el, find, option } from "../../dom.js";
import { ask, format, state } from "../context.js";
import { setting, shownItems } from "../editors/prices.js";
import { figureTable, groupRow, tableRow } from "../figures.js";
import { lazyPanel, viewSelect } from "./panel.js";

const featured = shownItems.filter((item) => Object.keys(item.features).length);
const chosen = viewSelect("valued", find("#valued"), [
  option("", "All our items"),
  ...featured.map(({ name }) => option(name)),
]);
const levelText = (level) => (typeof level === "number" ? format.plain(level) : level);

function worthParts({ level, worth, lower, upper }, reference) {
  if (level === reference) return [el("span", { class: "muted" }, "Reference")];
  if (worth === null) return [el("span", { class: "muted" }, "No price makes up for it")];
  return [
    el("span", { class: "value" }, format.money(worth, true)),
    el("small", {}, `${format.money(lower, true)} to ${format.money(upper, true)}`),
  ];
}

function show({ features }) {
  const rows = features.flatMap(({ feature, reference, levels }) => [
    groupRow(feature, 1),
    ...levels.map((each) => tableRow(levelText(each.level), [worthParts(each, reference)])),
  ]);
  find("#features .answer").replaceChildren(
    rows.length
      ? figureTable("Worth of each level", ["Level", "Worth"], rows)
      : "None of these is on the menu with a feature.",
  );
}

lazyPanel("features", {
  question: () => ({ ...setting(), prices: state.content.prices, item: chosen() || null }),
  ask: (question, options) => ask("/features", question, options),
  show,
});
