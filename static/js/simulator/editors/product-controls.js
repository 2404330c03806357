// The controls of one product. Each is its `elements`, the `field` that a `label` names, and a `sync` that shows the
// store's value.
import { el } from "../../dom.js";
import { entry } from "../../entry.js";
import { toast } from "../../notices.js";
import { format, setup, state } from "../context.js";
import { NOTHING_LEFT, optionIn, price, productAt, renamed, withAttributes, withProduct } from "./lineup.js";

const SLIDER_STEPS = 200;

function textControl(label, attributes, rules) {
  const input = el("input", { ...attributes, autocomplete: "off" });
  return { label, field: input, elements: [input], sync: entry(state, input, rules).sync };
}

/** An empty field is null, if it has a placeholder that says what that means. */
function numberControl(label, attributes, { value, write, parse, fault, changes }) {
  return textControl(
    label,
    { inputmode: "decimal", class: "num", ...attributes },
    {
      text: () => (typeof value() === "number" ? write(value()).replace("−", "-") : (value() ?? "")),
      parse: (text) => (text === "" && attributes.placeholder ? null : parse(text)),
      fault: (amount) => (Number.isNaN(amount) ? "Enter a number." : amount !== null && fault(amount)),
      changes,
    },
  );
}

function nameControl(index) {
  function fault(name) {
    const others = state.content.products.toSpliced(index, 1).map((each) => each.name.toLowerCase());
    if (!name) return "Enter a name.";
    if (others.includes(name.toLowerCase())) return "Another product has this name.";
    if (setup.none_option && name.toLowerCase() === "none") return "This is the name of the none option.";
  }
  return textControl(
    "Name",
    { name: `products.${index}.name`, maxlength: 200 },
    {
      text: () => productAt(index).name,
      parse: (text) => text,
      fault,
      changes: (name, content) => renamed(content, index, name),
    },
  );
}

function amountControl(decision, index) {
  const { name, is_price: isPrice, allowed_range: allowed } = decision;
  const values = decision.options.map((option) => option.attributes[name]),
    amounts = values.filter((value) => value !== null);
  const [min, max] = [Math.min(...amounts), Math.max(...amounts)];
  const write = isPrice ? format.amount : format.plain,
    value = () => productAt(index).attributes[name],
    changes = (amount, content) => withAttributes(content, index, { [name]: amount });

  function fault(amount) {
    if (amount < 0 && allowed[0] === 0) return "It cannot be negative.";
    if (amount < allowed[0] || amount > allowed[1])
      return `That is too far from the tested values, ${write(min)} to ${write(max)}. Check its unit.`;
  }
  const attributes = {
    name: `products.${index}.attributes.${name}`,
    placeholder: values.includes(null) && "Not shown",
    class: isPrice ? "num price" : "num",
  };
  const parse = isPrice ? format.parse : format.parseNumber;
  const control = numberControl(name, attributes, { value, write, parse, fault, changes });

  let drag = {};
  const slider = el("input", {
    type: "range",
    min,
    max,
    step: 10 ** Math.ceil(Math.log10((max - min) / SLIDER_STEPS)),
    tabindex: -1,
    "aria-hidden": "true",
    oninput: () => state.edit((content) => changes(slider.valueAsNumber, content), drag),
    onchange: () => {
      drag = {};
    },
  });
  function sync() {
    control.sync();
    slider.value = value() ?? min;
  }
  return { ...control, elements: [...control.elements, slider], sync };
}

function levelControl(decision, index) {
  const select = el(
    "select",
    {
      name: `products.${index}.attributes.${Object.keys(decision.options[0].attributes)[0]}`,
      onchange: () =>
        state.edit(withAttributes(state.content, index, decision.options[select.selectedIndex].attributes)),
    },
    decision.options.map((option) => el("option", {}, option.label)),
  );
  function sync() {
    select.selectedIndex = decision.options.indexOf(optionIn(decision, productAt(index).attributes));
  }
  return { label: decision.name, field: select, elements: [select], sync };
}

const costControl = (index) =>
  numberControl(
    "Unit cost",
    { name: `products.${index}.cost`, placeholder: "Unknown" },
    {
      value: () => productAt(index).cost,
      write: format.amount,
      parse: format.parse,
      fault: (cost) => cost < 0 && "It cannot be negative.",
      changes: (cost, content) => withProduct(content, index, { cost }),
    },
  );

function switchControl(label, key, index) {
  function onchange() {
    const edit = withProduct(state.content, index, { [key]: input.checked });
    if (edit.products.some((each) => each.available)) return state.edit(edit);
    sync();
    toast(NOTHING_LEFT, "warn");
  }
  const input = el("input", { type: "checkbox", role: "switch", onchange });
  function sync() {
    input.checked = productAt(index)[key];
  }
  return { label, field: input, elements: [input], sync };
}

/** The name's comes first. */
export const productControls = (index) => [
  nameControl(index),
  ...setup.attributes.map((decision) => (decision.continuous ? amountControl : levelControl)(decision, index)),
  ...(price ? [costControl(index)] : []),
  switchControl("Ours", "ours", index),
  switchControl("On the market", "available", index),
];
