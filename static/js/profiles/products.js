// The table of competing products: a column for each, with its levels above its results.
import { el, find } from "../dom.js";
import { clearFieldError, setFieldError } from "../forms.js";
import { tint } from "./bars.js";
import { changeProduct, format, optionIn, price, setup, state } from "./context.js";
import { figureParts } from "./results.js";

const SLIDER_STEPS = 200;
const table = find("#products");
const MEASURES = [
  ["share", "Share"],
  ["units", "Units"],
  ...(price
    ? [
        ["revenue", "Revenue"],
        ["profit", "Profit"],
      ]
    : []),
];
const productAt = (index) => state.content.products[index];
const setAttributes = (index, changes, source) =>
  changeProduct(index, { attributes: { ...productAt(index).attributes, ...changes } }, source);
let columns = [],
  typingIn;

/** Each control is its elements, a `label` for screen readers and a `sync` that shows a product. */
function textControl(label, attributes, read, write) {
  const input = el("input", { ...attributes, autocomplete: "off", "data-undo": true });
  input.addEventListener("input", () => {
    clearFieldError(input);
    typingIn = input;
    const fault = write(input.value.trim(), input);
    typingIn = undefined;
    if (fault) setFieldError(input, fault);
  });
  const sync = (product) => {
    if (input === typingIn || input.value === read(product)) return;
    input.value = read(product);
    clearFieldError(input);
  };
  return { label, field: input, elements: [input], sync };
}

function numberControl(label, attributes, text, read, write, isOptional) {
  const shown = (product) =>
    typeof read(product) === "number" ? text(read(product)).replace("−", "-") : (read(product) ?? "");
  return textControl(label, { inputmode: "decimal", class: "num", ...attributes }, shown, (typed, input) => {
    const amount = typed === "" && isOptional ? null : format.parse(typed);
    if (Number.isNaN(amount)) return "Enter a number.";
    write(amount, input);
  });
}

function amountControl(decision, index) {
  const { name } = decision,
    values = decision.options.map((option) => option.attributes[name]);
  const amounts = values.filter((value) => value !== null),
    [min, max] = [Math.min(...amounts), Math.max(...amounts)];
  const read = (product) => product.attributes[name],
    write = (amount, source) => setAttributes(index, { [name]: amount }, source);
  const isOptional = values.includes(null),
    attributes = {
      name: `products.${index}.attributes.${name}`,
      placeholder: isOptional && "Not shown",
      class: decision.is_price ? "num price" : "num",
    };
  const control = numberControl(
    name,
    attributes,
    decision.is_price ? format.amount : format.plain,
    read,
    write,
    isOptional,
  );
  const step = 10 ** Math.ceil(Math.log10((max - min) / SLIDER_STEPS));
  const slider = el("input", {
    type: "range",
    min,
    max,
    step,
    tabindex: -1,
    "aria-hidden": "true",
    oninput: () => write(slider.valueAsNumber, slider),
  });
  const sync = (product) => {
    control.sync(product);
    slider.value = read(product) ?? min;
  };
  return { ...control, elements: [...control.elements, slider], sync };
}

function levelControl(decision, index) {
  const name = `products.${index}.attributes.${Object.keys(decision.options[0].attributes)[0]}`;
  const onchange = () => setAttributes(index, decision.options[select.selectedIndex].attributes);
  const select = el(
    "select",
    { name, onchange },
    decision.options.map((option) => el("option", {}, option.label)),
  );
  const sync = (product) => (select.selectedIndex = decision.options.indexOf(optionIn(decision, product.attributes)));
  return { label: decision.name, field: select, elements: [select], sync };
}

function switchControl(label, key, index) {
  const input = el("input", {
    type: "checkbox",
    role: "switch",
    onchange: () => changeProduct(index, { [key]: input.checked }),
  });
  return { label, field: input, elements: [input], sync: (product) => (input.checked = product[key] ?? true) };
}

/** Changes are matched by name, so the base follows a new name. */
function rename(index, name, source) {
  const { products, base } = state.content,
    old = products[index].name;
  const isTaken = (list) => list.some((each) => each.name !== old && each.name.toLowerCase() === name.toLowerCase());
  if (!name) return "Enter a name.";
  if (isTaken(products)) return "Another product has this name.";
  const follows = base && !isTaken(base.products);
  const renamed = follows && {
    base: { ...base, products: base.products.map((each) => (each.name === old ? { ...each, name } : each)) },
  };
  changeProduct(index, { name }, source, renamed || {});
}

function addCopyOf(product, more) {
  const { products, base } = state.content;
  const taken = new Set([...products, ...(base?.products ?? [])].map((each) => each.name.toLowerCase()));
  const nameAt = (at) => `Product ${at < 26 ? String.fromCharCode(65 + at) : at + 1}`;
  let at = products.length;
  while (taken.has(nameAt(at).toLowerCase())) at++;
  state.edit({ products: [...products, { ...product, name: nameAt(at), ...more }] });
  columns.at(-1).controls[0].field.select();
}

function column(index) {
  const cost = { name: `products.${index}.cost`, placeholder: "Unknown" };
  const controls = [
    textControl(
      "Name",
      { name: `products.${index}.name`, maxlength: 200 },
      (product) => product.name,
      (name, input) => rename(index, name, input),
    ),
    ...setup.attributes.map((decision) => (decision.continuous ? amountControl : levelControl)(decision, index)),
    ...(price
      ? [
          numberControl(
            "Unit cost",
            cost,
            format.amount,
            (product) => product.cost,
            (amount, input) => changeProduct(index, { cost: amount }, input),
            true,
          ),
        ]
      : []),
    switchControl("Ours", "ours", index),
    switchControl("On the market", "available", index),
  ];
  const action = (text, onclick) => el("button", { type: "button", class: "quiet small", onclick }, text);
  const remove = action("Remove", () => state.edit({ products: state.content.products.toSpliced(index, 1) }));
  const results = MEASURES.map(() => el("td", { class: "result" }));
  return {
    controls,
    results,
    notes: el("td", { class: "caution small" }),
    actions: [action("Copy", () => addCopyOf(productAt(index))), remove],
  };
}

function build(count) {
  columns = Array.from({ length: count }, (_, index) => column(index));
  const row = (label, cells, attributes = {}) => el("tr", attributes, el("th", { scope: "row" }, label), cells);
  const [names, ...choices] = columns[0].controls.map(({ label }, at) =>
    row(
      label,
      columns.map(({ controls }) => el("td", {}, controls[at].elements)),
    ),
  );
  [...names.cells].slice(1).forEach((cell, index) => cell.style.setProperty("--tone", `var(--${tint(index)})`));
  const [shares, ...money] = MEASURES.map(([key, label], at) =>
    row(
      label,
      columns.map(({ results }) => results[at]),
      { "data-measure": key },
    ),
  );
  const notes = row(
    "Caution",
    columns.map((each) => each.notes),
    { id: "cautions", hidden: true },
  );
  const actions = row(
    el("span", { class: "visually-hidden" }, "Actions"),
    columns.map((each) => el("td", { class: "nowrap" }, each.actions)),
  );
  table.replaceChildren(el("thead", {}, names), el("tbody", {}, shares, choices, money, notes, actions));
  columns[0].actions[1].disabled = count === 1;
}

export function showProducts() {
  const { products } = state.content;
  if (products.length !== columns.length) build(products.length);
  columns.forEach(({ controls, actions }, index) => {
    for (const { label, field, sync } of controls) {
      sync(products[index]);
      field.ariaLabel = label === "Name" ? `Name of product ${index + 1}` : `${label} of ${products[index].name}`;
    }
    for (const button of actions) button.ariaLabel = `${button.textContent} ${products[index].name}`;
  });
}

export function showProductResults({ products }) {
  if (products.length !== columns.length) return;
  products.forEach((product, index) => {
    columns[index].notes.textContent = product.cautions.join(" ");
    MEASURES.forEach(([key], at) =>
      columns[index].results[at].replaceChildren(...figureParts(key, product[key], format)),
    );
  });
  find("#cautions").hidden = !products.some((each) => each.cautions.length);
  find("[data-measure=profit]", table)?.toggleAttribute("hidden", !products.some((each) => each.profit));
}

find("#add-product").addEventListener("click", () => addCopyOf(state.content.products.at(-1), { available: true }));
