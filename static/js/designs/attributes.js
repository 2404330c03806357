// The attribute rows of the pick-one form, with what the researcher believes of each.
import { el, find, findAll } from "../dom.js";
import { changed } from "./form.js";
import { nameKey, tidy } from "./names.js";

const box = find("#attributes");
const partsOf = (row) => Object.fromEntries(findAll("[data-part]", row).map((part) => [part.dataset.part, part]));
const WORDING = {
  false: { rising: "Worst to best", falling: "Best to worst" },
  true: { rising: "Higher is better", falling: "Lower is better" },
};

function showBelief({ numeric, order, importance, certainty }) {
  for (const option of order.options) option.text = WORDING[numeric.checked][option.value] ?? option.text;
  importance.disabled = certainty.disabled = !order.value;
}

function fitLevels({ levels }) {
  levels.rows = Math.min(Math.max(levels.value.split("\n").length, 3), 12);
}

/** The server's problems name fields by position. */
function number() {
  [...box.children].forEach((row, at) => {
    row.ariaLabel = `Attribute ${at + 1}`;
    for (const part of ["name", "levels"]) partsOf(row)[part].name = `attributes.${at}.${part}`;
  });
}

export function addAttribute({ name = "", levels = [], numeric = false } = {}, belief) {
  const row = find("#attribute").content.firstElementChild.cloneNode(true);
  const parts = partsOf(row);
  parts.name.value = name;
  parts.levels.value = levels.join("\n");
  fitLevels(parts);
  parts.numeric.checked = numeric;
  if (Array.isArray(belief?.order)) {
    parts.order.append(el("option", { value: JSON.stringify(belief.order), selected: true }, belief.order.join(" < ")));
  } else if (belief) parts.order.value = belief.order;
  for (const degree of ["importance", "certainty"]) parts[degree].value = belief?.[degree] ?? "medium";
  showBelief(parts);
  row.addEventListener("input", () => showBelief(parts));
  parts.levels.addEventListener("input", () => fitLevels(parts));
  parts.remove.addEventListener("click", () => {
    row.remove();
    number();
    changed();
  });
  box.append(row);
  number();
  return parts.name;
}

export function showAttributes(attributes, beliefs) {
  box.replaceChildren();
  for (const [at, attribute] of attributes.entries()) addAttribute(attribute, beliefs[at]);
}

export function fillAttributes(attributes, beliefs) {
  const byKey = new Map(Object.entries(beliefs).map(([name, belief]) => [nameKey(name), belief]));
  showAttributes(
    attributes,
    attributes.map(({ name }) => byKey.get(nameKey(name))),
  );
}

export const readAttributes = () =>
  [...box.children].map(partsOf).map(({ name, levels, numeric }) => ({
    name: tidy(name.value),
    levels: levels.value.split("\n").map(tidy).filter(Boolean),
    numeric: numeric.checked,
  }));

/** For each attribute, or null. */
export const beliefsInOrder = () =>
  [...box.children].map(partsOf).map(({ order: { value }, importance, certainty }) => {
    const order = value.startsWith("[") ? JSON.parse(value) : value;
    return value ? { order, importance: importance.value, certainty: certainty.value } : null;
  });

export function readBeliefs() {
  const beliefs = beliefsInOrder();
  return Object.fromEntries(readAttributes().flatMap(({ name }, at) => (beliefs[at] ? [[name, beliefs[at]]] : [])));
}
