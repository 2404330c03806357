// What each level adds to the cost of a unit.
import { refusal } from "../../api.js";
import { el, find, findAll } from "../../dom.js";
import { own } from "../../store.js";
import { format, setup, state } from "../context.js";
import { editDialog } from "../dialogs.js";

function fieldsOf({ name, options }) {
  function field({ label }) {
    const cost = own(own(state.content.level_costs, name), label);
    const input = el("input", {
      name: `level_costs.${name}.${label}`,
      value: cost && format.amount(cost),
      inputmode: "decimal",
      autocomplete: "off",
      placeholder: "0",
      "aria-label": `Cost of ${name}: ${label}`,
      "data-level": label,
      "data-unread": true,
    });
    return el("label", { class: "field" }, el("span", { class: "small" }, label), input);
  }
  const fields = el("div", { class: "grid small" }, options.map(field));
  return el("fieldset", { "data-attribute": name }, el("legend", {}, name), fields);
}

const filled = (root) => findAll("input", root).filter((input) => input.value.trim());

function read() {
  const sets = findAll("#level-costs fieldset").filter((set) => filled(set).length);
  const faulty = sets.flatMap(filled).filter((input) => !(format.parse(input.value) >= 0));
  if (faulty.length) throw refusal(faulty.map(({ name }) => ({ field: name, message: "Enter a cost of 0 or more." })));
  const costsIn = (set) =>
    Object.fromEntries(filled(set).map((input) => [input.dataset.level, format.parse(input.value)]));
  return { level_costs: Object.fromEntries(sets.map((set) => [set.dataset.attribute, costsIn(set)])) };
}

editDialog("costs-dialog", {
  fill: () => find("#level-costs").replaceChildren(...setup.attributes.filter((each) => !each.is_price).map(fieldsOf)),
  read,
  cleared: { level_costs: {} },
});
state.listen(({ content }) => {
  find(".toolbar [data-open=costs-dialog]").classList.toggle("on", Object.keys(content.level_costs).length > 0);
});
