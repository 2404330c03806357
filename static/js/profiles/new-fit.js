// The form for a new fit of a pick-one study.
import { api } from "../api.js";
import { el, find, findAll } from "../dom.js";
import { followNeeds, selectionOf, specOf } from "../fits/spec.js";
import { onSubmit } from "../forms.js";

const form = find("#new-pick-one-fit");
const rows = findAll("[data-attribute]", form);
const interactions = new Map();

function showRelevantFields() {
  for (const row of rows) {
    const shape = find("[data-shape]", row).value;
    const constraint = find("[data-constraint]", row);
    find("[data-cuts]", row).hidden = shape !== "piecewise";
    constraint.disabled = shape === "ignore";
    find("[data-ranking]", row)?.toggleAttribute("hidden", constraint.disabled || constraint.value !== "order");
  }
}

function attributeSettings() {
  const spec = { interactions: [...interactions.values()] };
  for (const row of rows) {
    const name = row.dataset.attribute;
    const shape = find("[data-shape]", row).value;
    const constraint = shape === "ignore" ? "" : find("[data-constraint]", row).value;
    const cuts = find("[data-cuts]", row)
      .value.split(/[|;]|,?\s+/)
      .filter(Boolean);
    const levels = findAll("[data-level]", row).map((item) => item.dataset.level);
    if (shape) (spec[shape] ??= []).push(shape === "piecewise" ? [name, ...cuts] : name);
    if (constraint) (spec[constraint] ??= []).push(constraint === "order" ? [name, ...levels] : name);
  }
  return spec;
}

find("#add-interaction")?.addEventListener("click", () => {
  const pair = [find("#interaction-first").value, find("#interaction-second").value];
  const key = JSON.stringify(pair.toSorted());
  if (interactions.has(key)) return;
  interactions.set(key, pair);
  const text = pair.join(" × ");
  const remove = () => interactions.delete(key) && chip.remove();
  const chip = el(
    "li",
    {},
    text,
    el("button", { type: "button", class: "quiet small", "aria-label": `Remove ${text}`, onclick: remove }, "×"),
  );
  find("#interactions").append(chip);
});

for (const button of findAll("[data-up]", form)) {
  button.addEventListener("click", () => {
    button.parentElement.previousElementSibling?.before(button.parentElement);
    button.focus();
  });
}

form.addEventListener("change", showRelevantFields);
addEventListener("pageshow", showRelevantFields);
showRelevantFields();
followNeeds(form);
onSubmit(form, async (values) => {
  const spec = { ...specOf(form, values), ...attributeSettings(), selection: selectionOf(form) };
  const fit = await api("POST", `/api/v1/studies/${form.dataset.study}/fits`, { name: values.name, spec });
  location.assign(`/fits/${fit.id}`);
});
