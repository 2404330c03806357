// The features that a menu design varies, and the combinations that it prohibits.
import { refusal } from "../api.js";
import { el, find, findAll } from "../dom.js";
import { splitLevels } from "./names.js";
import { choicesIn, pick, pickList, removeButton } from "./picks.js";

const box = find("#features");
const distinct = (values) => [...new Set(values)];

/** `items()` gives the form's items, with their prices to test. */
export function featureFields(items) {
  const names = () => distinct(items().flatMap(({ section, item }) => [section, item]));
  const owners = () => [[true, "Items with that column"], ...names().map((name) => [name, name])];

  function add([name = "", owner = null, values = ""] = []) {
    const row = el(
      "div",
      { class: "row picks" },
      el("input", { "aria-label": "Feature", placeholder: "Feature, such as size", value: name, maxlength: 200 }),
      "of",
      pick("Items that have the feature", owners, owner),
      el("input", { "aria-label": "Values to test", placeholder: "Small | Large", value: values }),
      removeButton(() => row),
    );
    box.append(row);
    return row;
  }

  const outline = () =>
    [...box.children].map((row) => {
      const [name, values] = findAll("input", row).map((field) => field.value.trim());
      return [name, choicesIn(row)[0], values];
    });

  function features() {
    const found = new Map();
    for (const [name, owner, text] of outline().filter(([name, , text]) => name || text)) {
      const fault = (message) => refusal([{ message, field: "features" }]);
      if (!name || !owner || !text) throw fault("Each needs a name, its items and the values to test.");
      const earlier = found.get(name);
      if (earlier && (owner === true || Array.isArray(earlier) || Object.hasOwn(earlier, owner)))
        throw fault(`“${name}” is given twice for the same items. Keep one.`);
      found.set(name, owner === true ? splitLevels(text) : { ...earlier, [owner]: splitLevels(text) });
    }
    return Object.fromEntries(found);
  }

  function parts() {
    const values = outline().flatMap(([name, , text]) => splitLevels(text).map((value) => [name, value]));
    const prices = distinct(
      items().flatMap((item) => (item.price_levels.length ? item.price_levels : [item.base_price])),
    );
    const others = [...names().map((name) => ["item", name]), ...prices.map((price) => ["price", String(price)])];
    return [...values, ...others].map((part) => [part, part.join(": ")]);
  }

  const prohibitions = pickList("prohibitions", {
    label: "Prohibited value",
    joiner: "+",
    grows: true,
    options: parts,
  });
  const grouped = (row) =>
    Object.fromEntries(row.map(([key]) => [key, row.filter(([own]) => own === key).map(([, value]) => value)]));

  function rebuild(draft) {
    box.replaceChildren();
    draft.features.forEach(add);
    if (draft.features.length) box.closest("details").open = true;
    prohibitions.fill(draft.prohibitions);
  }

  function fill(spec) {
    const rows = Object.entries(spec.features).flatMap(([name, wanted]) =>
      (Array.isArray(wanted) ? [[true, wanted]] : Object.entries(wanted)).map(([owner, values]) => [
        name,
        owner,
        values.join(" | "),
      ]),
    );
    const pairs = (each) => Object.entries(each).flatMap(([key, values]) => values.map((value) => [key, value]));
    rebuild({ features: rows, prohibitions: spec.prohibitions.map(pairs) });
  }

  find("#add-features").addEventListener("click", () => find("input", add()).focus());
  return {
    read: () => ({ features: features(), prohibitions: prohibitions.read().map(grouped) }),
    outline: () => ({ features: outline(), prohibitions: prohibitions.outline() }),
    rebuild,
    fill,
  };
}
