// The fields for what a scenario changes besides prices: an item's features, and the menu's discounts.
import { el, find, option } from "../../dom.js";
import { entry } from "../../entry.js";
import { own } from "../../store.js";
import { format, setup, state } from "../context.js";
import { amountFault, termsIn, withTerms } from "./prices.js";

// As the server has it: a number this many times the tested range beyond it is a slip of the hand.
const ABSURD_DISTANCE = 1000;

const termIn = (prices, name, key, usual) => own(termsIn(prices, name), key) ?? usual;

/** A labelled field for one term of an entry in the price list. Without `levels` it is a number, checked by `fault`. */
function termField(name, key, usual, { label, levels = [], fault, parse = format.parse }) {
  const value = () => termIn(state.content.prices, name, key, usual);
  const changes = (given, { prices }) => ({ prices: withTerms([[name, { [key]: given }]], prices) });
  const about = { name: `prices.${name}.${key}`, "aria-label": `${label} of ${name}` };
  const control = levels.length
    ? el(
        "select",
        { ...about, onchange: () => state.edit((content) => changes(control.value, content)) },
        levels.map((level) => option(level)),
      )
    : el("input", { ...about, class: "num", inputmode: "decimal", autocomplete: "off" });
  const field = !levels.length && entry(state, control, { text: () => format.plain(value()), parse, fault, changes });
  const element = el("label", { class: "term" }, el("span", {}, label), control);
  return {
    element,
    value,
    show(isOn = true) {
      if (!field) control.value = value();
      else if (isOn) field.sync();
      else field.showStored();
      control.disabled = !isOn;
      element.classList.toggle("changed", value() !== termIn(state.content.base, name, key, usual));
    },
  };
}

export function featureFields(item) {
  return setup.features
    .filter(({ name }) => Object.hasOwn(item.features, name))
    .map(({ name, levels, span }) => {
      const [lowest, highest] = span ?? [-Infinity, Infinity],
        reach = ABSURD_DISTANCE * (highest - lowest || 1);
      const fault = (value) =>
        !(value >= lowest - reach && value <= highest + reach) &&
        `Enter a number. Those tested run from ${format.plain(lowest)} to ${format.plain(highest)}.`;
      const field = termField(item.name, name, item.features[name], { label: name, levels, fault });
      return { ...field, isUntested: () => !levels.length && (field.value() < lowest || field.value() > highest) };
    });
}

function discountRow({ name, items, off, at_least, percent, amount, most }) {
  const fields = [
    termField(name, "at_least", at_least, {
      label: "At least",
      parse: format.parseNumber,
      fault: (count) => !(Number.isInteger(count) && count >= 1 && count <= most) && `Enter 1 to ${most}.`,
    }),
    amount
      ? termField(name, "amount", amount, { label: `${setup.currency} off`, fault: amountFault })
      : termField(name, "percent", percent, {
          label: "% off",
          parse: format.parsePercent,
          fault: (size) => !(size >= 0 && size <= 100) && "Enter 0 to 100.",
        }),
  ];
  state.listen(() => {
    for (const field of fields) field.show();
  });
  const about = `For ${items.join(", ") || "our items"}, off ${off.join(", ") || "all our items"}`;
  return el(
    "div",
    { class: "row spread" },
    el("div", {}, el("strong", {}, name), el("div", { class: "muted small" }, about)),
    el(
      "div",
      { class: "terms" },
      fields.map((field) => field.element),
    ),
  );
}

find("#discounts")?.append(...setup.discounts.map(discountRow));
