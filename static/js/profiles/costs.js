// The dialog for what each level adds to the cost of a unit.
import { el, find, findAll } from "../dom.js";
import { clearErrors, onSubmit, setFieldError } from "../forms.js";
import { format, setup, state } from "./context.js";

const dialog = find("#costs-dialog");
const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);

function fieldsOf({ name, options }) {
  const field = ({ label }) => {
    const cost = own(own(state.content.level_costs, name), label);
    const attributes = {
      "data-level": label,
      "aria-label": `Cost of ${name}: ${label}`,
      inputmode: "decimal",
      autocomplete: "off",
      placeholder: "0",
    };
    return el(
      "label",
      { class: "field" },
      el("span", { class: "small" }, label),
      el("input", { ...attributes, value: cost && format.amount(cost) }),
    );
  };
  return el(
    "fieldset",
    { "data-attribute": name },
    el("legend", {}, name),
    el("div", { class: "grid small" }, options.map(field)),
  );
}

const filled = (root) => findAll("input", root).filter((input) => input.value.trim());

function apply(_, submitter) {
  const sets = submitter?.value === "clear" ? [] : findAll("fieldset", dialog).filter((set) => filled(set).length);
  const faulty = sets.flatMap(filled).filter((input) => !(format.parse(input.value) >= 0));
  for (const input of faulty) setFieldError(input, "Enter a cost of 0 or more.");
  if (faulty.length) return faulty[0].focus();
  const costsIn = (set) =>
    Object.fromEntries(filled(set).map((input) => [input.dataset.level, format.parse(input.value)]));
  state.edit({ level_costs: Object.fromEntries(sets.map((set) => [set.dataset.attribute, costsIn(set)])) });
  dialog.close();
}

if (dialog) {
  const button = find("[data-open=costs-dialog]");
  button.addEventListener("click", () => {
    clearErrors(dialog);
    find("#level-costs").replaceChildren(...setup.attributes.filter((each) => !each.is_price).map(fieldsOf));
  });
  onSubmit(find("form", dialog), apply);
  state.listen(({ content }) => button.classList.toggle("on", Object.keys(content.level_costs).length > 0));
}
