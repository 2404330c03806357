// The form for a menu's price design.
import { el, find } from "../dom.js";
import { clearErrors, showErrors } from "../forms.js";
import { changed, fillSettings, form, readFile, refusal, settings, startForm } from "./form.js";
import { pickList, refreshPicks } from "./picks.js";

const SETTINGS = ["tasks", "versions", "joint_share", "seed", "holdouts"];
let rows = [];
let shares = new Map();
const ladders = pickList("ladders", {
  label: "Ladder item",
  joiner: "<",
  grows: true,
  options: () => rows.map(({ item }) => [item.item, item.item]),
});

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

function fillItems(items, availability = {}) {
  shares = new Map();
  rows = items.map((item) => {
    const levels = el("input", {
      value: item.price_levels.join(" | "),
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
  find("#menu-table").hidden = false;
  refreshPicks(form);
}

function read() {
  if (!rows.length) throw refusal("Choose a menu file.", "menu");
  const levelsIn = (field) =>
    field.value
      .split("|")
      .map((level) => level.trim())
      .filter(Boolean);
  return {
    ...settings(SETTINGS),
    items: rows.map(({ item, levels }) => ({ ...item, price_levels: levelsIn(levels) })),
    availability: Object.fromEntries(
      [...shares].filter(([, field]) => field.value).map(([name, field]) => [name, field.valueAsNumber / 100]),
    ),
    ladders: ladders.read(),
  };
}

function fill(spec) {
  fillSettings(SETTINGS, spec);
  fillItems(spec.items, spec.availability);
  ladders.fill(spec.ladders);
}

form.elements.menu.addEventListener("change", async ({ target: { files } }) => {
  if (!files.length) return;
  clearErrors(form);
  try {
    fillItems((await readFile("menu", files[0])).items);
    changed();
  } catch (error) {
    showErrors(find("#menu-file"), error);
  }
});

const describe = (items, { tasks, versions }) =>
  `${(tasks * versions).toLocaleString("en")} tasks in all, on ${items.length} items.`;
startForm({ kind: "menu", read, fill, describe });
