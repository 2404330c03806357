// The table of competing products: a column for each, with its controls and its results.
import { el, find } from "../../dom.js";
import { clearErrors, showErrors } from "../../forms.js";
import { toast } from "../../notices.js";
import { tint } from "../charts.js";
import { asBase, format, state } from "../context.js";
import { figureParts } from "../figures.js";
import { onForecast } from "../forecast.js";
import { figureStyle } from "../measures.js";
import { NOTHING_LEFT, price, productAt } from "./lineup.js";
import { productControls } from "./product-controls.js";

const MEASURES = Object.entries({
  share: "Share",
  units: "Units",
  ...(price && { revenue: "Revenue", profit: "Profit" }),
});
const table = find("#products"),
  none = find("#none");
let columns = [];

function addCopyOf(product, more) {
  const { products, base, calibration } = state.content;
  const known = [products, base?.products, calibration?.lineup?.products].flatMap((each) => each ?? []);
  const taken = new Set(known.map((each) => each.name.toLowerCase()));
  const nameAt = (at) => `Product ${at < 26 ? String.fromCharCode(65 + at) : at + 1}`;
  let at = products.length;
  while (taken.has(nameAt(at).toLowerCase())) at++;
  state.edit({ products: [...products, { ...product, name: nameAt(at), ...more }] });
  columns.at(-1).controls[0].field.select();
}

function remove(index) {
  const products = state.content.products.toSpliced(index, 1);
  if (products.some((each) => each.available)) state.edit({ products });
  else toast(NOTHING_LEFT, "warn");
}

function column(index) {
  const action = (text, onclick) => el("button", { type: "button", class: "quiet small", onclick }, text);
  return {
    controls: productControls(index),
    results: MEASURES.map(() => el("td", { class: "result" })),
    notes: el("td", { class: "caution small" }),
    actions: [action("Copy", () => addCopyOf(productAt(index))), action("Remove", () => remove(index))],
  };
}

function build(count) {
  columns = Array.from({ length: count }, (_, index) => column(index));
  const row = (label, cellOf, attributes = {}) =>
    el("tr", attributes, el("th", { scope: "row" }, label), columns.map(cellOf));
  const [names, ...choices] = columns[0].controls.map(({ label }, at) =>
    row(label, ({ controls }) => el("td", {}, controls[at].elements)),
  );
  for (const [index, cell] of [...names.cells].slice(1).entries())
    cell.style.setProperty("--tone", `var(--${tint(index)})`);
  const [shares, ...money] = MEASURES.map(([key, label], at) =>
    row(label, ({ results }) => results[at], { "data-measure": key }),
  );
  const notes = row("Caution", (each) => each.notes, { id: "cautions", hidden: true });
  const actions = row(el("span", { class: "visually-hidden" }, "Actions"), (each) =>
    el("td", { class: "nowrap" }, each.actions),
  );
  table.replaceChildren(el("thead", {}, names), el("tbody", {}, shares, choices, money, notes, actions));
  columns[0].actions[1].disabled = count === 1;
}

function showResults({ products }) {
  if (find("#simulator.failed")) clearErrors(find("#lineup"));
  if (products.length !== columns.length) return;
  for (const [index, product] of products.entries()) {
    columns[index].notes.textContent = product.cautions.join(" ");
    for (const [at, [key]] of MEASURES.entries()) {
      const figure = product[key];
      columns[index].results[at].replaceChildren(...figureParts(figure, figure && figureStyle(key, figure, format)));
    }
  }
  find("#cautions").hidden = !products.some((each) => each.cautions.length);
  find("[data-measure=profit]", table)?.toggleAttribute("hidden", !products.some((each) => each.profit));
}

find("#add-product").addEventListener("click", () => addCopyOf(state.content.products.at(-1), { available: true }));
find("#set-base").addEventListener("click", () => state.edit(asBase(state.content, "")));
find("#rule").addEventListener("change", ({ target }) => state.edit({ rule: target.value }));
none?.addEventListener("change", () => state.edit({ none: none.checked }));
onForecast(showResults, (error) => error.problems.length && showErrors(find("#lineup"), error));

state.listen(({ content }) => {
  const { products } = content;
  if (products.length !== columns.length) build(products.length);
  for (const [index, { controls, actions }] of columns.entries()) {
    for (const { label, field, sync } of controls) {
      sync();
      field.ariaLabel = label === "Name" ? `Name of product ${index + 1}` : `${label} of ${products[index].name}`;
    }
    for (const button of actions) button.ariaLabel = `${button.textContent} ${products[index].name}`;
  }
  find("#rule").value = content.rule;
  if (none) none.checked = content.none;
});
