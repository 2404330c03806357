// The part of a specification's form that says how each attribute of a pick-one study is fitted.
import { el, find, findAll } from "../dom.js";

function showRelevantFields(row) {
  const shape = find("[data-shape]", row).value;
  const constraint = find("[data-constraint]", row);
  find("[data-cuts]", row).hidden = shape !== "piecewise";
  constraint.disabled = shape === "ignore";
  find("[data-ranking]", row)?.toggleAttribute("hidden", constraint.disabled || constraint.value !== "order");
}

function addInteraction() {
  const pair = [find("#interaction-first").value, find("#interaction-second").value];
  const keys = [pair, pair.toReversed()].map((each) => JSON.stringify(each));
  if (findAll("[data-interaction]").some((chip) => keys.includes(chip.dataset.interaction))) return;
  const text = pair.join(" × ");
  const remove = { type: "button", class: "quiet small", "aria-label": `Remove ${text}`, onclick: () => chip.remove() };
  const chip = el("li", { "data-interaction": keys[0] }, text, el("button", remove, "×"));
  find("#interactions").append(chip);
}

/** Makes the controls work. A menu's form has none. */
export function followAttributes(form) {
  const update = () => findAll("[data-attribute]", form).forEach(showRelevantFields);
  form.addEventListener("change", update);
  addEventListener("pageshow", update);
  update();
  find("#add-interaction", form)?.addEventListener("click", addInteraction);
  for (const button of findAll("[data-up]", form)) {
    button.addEventListener("click", () => {
      button.parentElement.previousElementSibling?.before(button.parentElement);
      button.focus();
    });
  }
}

/** The fields of the specification that the controls set. */
export function attributeSettings(form) {
  const spec = {};
  const add = (field, entry) => {
    spec[field] = [...(spec[field] ?? []), entry];
  };
  for (const chip of findAll("[data-interaction]", form)) add("interactions", JSON.parse(chip.dataset.interaction));
  for (const row of findAll("[data-attribute]", form)) {
    const name = row.dataset.attribute;
    const shape = find("[data-shape]", row).value;
    const constraint = shape === "ignore" ? "" : find("[data-constraint]", row).value;
    const cuts = find("[data-cuts]", row).value.split(/[|;]|,?\s+/);
    const levels = findAll("[data-level]", row).map((item) => item.dataset.level);
    if (shape) add(shape, shape === "piecewise" ? [name, ...cuts.filter(Boolean)] : name);
    if (constraint) add(constraint, constraint === "order" ? [name, ...levels] : name);
  }
  return spec;
}
