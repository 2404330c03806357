// The form for a menu's design.
import { ApiError, refusal } from "../api.js";
import { el, find } from "../dom.js";
import { featureFields } from "./features.js";
import { changed, fillSettings, form, readFiles, settings, startForm } from "./form.js";
import { splitLevels } from "./names.js";
import { pickList, refreshPicks } from "./picks.js";

const SETTINGS = ["tasks", "versions", "joint_share", "seed", "holdouts", "bundles_save"];
const MOST_FAULTS = 3;
let rows = [];
let shares = new Map();
/** Where the items came from, a spec's prior, and the problems of a file that gave no items. */
let source = {};
const ladders = pickList("ladders", {
  label: "Ladder item",
  joiner: "<",
  grows: true,
  options: () => rows.map(({ item }) => [item.item, item.item]),
});
const itemsToTest = () => rows.map(({ item, levels }) => ({ ...item, price_levels: splitLevels(levels.value) }));
const features = featureFields(itemsToTest);
/** Their `list`, or the `fault` of a file that gave none. */
let discounts = { list: [] };

function fillDiscounts(given) {
  discounts = given;
  find("#discounts").hidden = !(given.list.length || given.fault);
  find("#discounts span").textContent = given.list.map(({ discount }) => discount).join(", ");
  if (given.list.length) find("#discounts").closest("details").open = true;
}

/** An item takes the name where a section has the same one. */
function shareField(name, availability) {
  if (shares.has(name)) return null;
  const value = Object.hasOwn(availability, name) ? Number((100 * availability[name]).toFixed(6)) : null;
  const field = el("input", {
    type: "number",
    class: "count",
    min: 5,
    max: 100,
    step: "any",
    placeholder: 100,
    value,
    "aria-label": `Percent of tasks that show ${name}`,
  });
  shares.set(name, field);
  return field;
}

function fillItems(items, from, availability = {}) {
  source = from;
  shares = new Map();
  rows = items.map((item, at) => {
    const levels = el("input", {
      value: item.price_levels.join(" | "),
      "data-fields": `items.${at}.price_levels`,
      placeholder: "Base, and ±10%",
      "aria-label": `Prices of ${item.item}`,
    });
    const cells = [
      el("td", { class: "num" }, String(item.base_price)),
      el("td", {}, levels),
      el("td", {}, shareField(item.item, availability)),
    ];
    return { item, levels, row: el("tr", {}, el("th", { scope: "row" }, item.item), cells) };
  });
  const sections = [...new Set(items.map((item) => item.section))].flatMap((section) => [
    el("tr", { class: "group" }, el("th", { colspan: 3 }, section), el("td", {}, shareField(section, availability))),
    ...rows.filter(({ item }) => item.section === section).map(({ row }) => row),
  ]);
  find("#items").replaceChildren(...sections);
  find("#menu-table").hidden = !rows.length;
  find("#menu-source").textContent = source.file ? `From ${source.file}` : "";
  find("#bundles").hidden = !items.some((item) => item.bundle_of.length);
  refreshPicks(form);
}

function read() {
  if (!rows.length) throw refusal([{ message: source.fault ?? "Choose a menu file.", field: "menu" }]);
  if (discounts.fault) throw refusal([{ message: discounts.fault, field: "discounts" }]);
  return {
    ...settings(SETTINGS),
    ...features.read(),
    items: itemsToTest(),
    discounts: discounts.list,
    availability: Object.fromEntries(
      [...shares].filter(([, field]) => field.value).map(([name, field]) => [name, field.valueAsNumber / 100]),
    ),
    ladders: ladders.read(),
    prior: source.prior,
  };
}

function fill(spec) {
  fillSettings(SETTINGS, spec);
  form.elements.menu.value = "";
  fillItems(spec.items, { prior: spec.prior }, spec.availability);
  ladders.fill(spec.ladders);
  features.fill(spec);
  fillDiscounts({ list: spec.discounts });
}

function faultOf(file, { problems, message }) {
  const place = ({ row, column }) => [file.name, row && `row ${row}`, column && `column '${column}'`].filter(Boolean);
  const lines = problems.slice(0, MOST_FAULTS).map((each) => `${place(each).join(", ")}: ${each.message}`);
  return lines.join(" ") || message;
}

form.elements.menu.addEventListener("change", async ({ target }) => {
  const [file] = target.files;
  if (!file) return;
  fillItems([], {});
  const { items, error } = await readFiles({ menu: file }).catch((error) => ({ items: [], error }));
  if (error && !(error instanceof ApiError)) throw error;
  if (target.files[0] !== file) return;
  fillItems(items, error ? { fault: faultOf(file, error) } : { file: file.name });
  // The same file, once corrected, can only be chosen again if the field is empty.
  if (error) target.value = "";
  changed();
});

form.elements.discounts.addEventListener("change", async ({ target }) => {
  const [file] = target.files;
  if (!file) return;
  const spec = new Blob([JSON.stringify({ items: rows.map(({ item }) => item), tasks: 1 })]);
  try {
    if (!rows.length) throw refusal([{ message: "Choose the menu file first." }]);
    fillDiscounts({ list: (await readFiles({ spec, discounts: file })).discounts });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    fillDiscounts({ list: [], fault: faultOf(file, error) });
    target.value = "";
  }
  changed();
});

find("#discounts button").addEventListener("click", () => {
  form.elements.discounts.value = "";
  fillDiscounts({ list: [] });
  changed();
});

const outline = () => ({
  items: rows.map(({ item }) => item),
  source,
  discounts,
  ladders: ladders.outline(),
  ...features.outline(),
});

function rebuild(draft) {
  fillItems(draft.items, draft.source);
  ladders.fill(draft.ladders);
  features.rebuild(draft);
  fillDiscounts(draft.discounts);
}

const describe = (items, { tasks, versions }) =>
  `${(tasks * versions).toLocaleString("en")} tasks in all, on ${items.length} items.`;
startForm({ kind: "menu", read, fill, describe, outline, rebuild });
