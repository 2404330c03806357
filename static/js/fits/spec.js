// The form of a model's specification.
import { find, findAll } from "../dom.js";
import { attributeSettings, followAttributes } from "./attributes.js";

/** Keeps only the fields that apply in view. */
export function followNeeds(form) {
  function update() {
    // A field depends on earlier ones only, and one that is hidden counts with its default.
    for (const group of findAll("[data-needs]", form)) {
      const applies = Object.entries(JSON.parse(group.dataset.needs)).every(([name, values]) => {
        const select = form.elements[`spec.${name}`];
        return values.includes(select.matches(":disabled") ? find("[selected]", select).value : select.value);
      });
      group.hidden = group.disabled = !applies;
    }
  }
  form.addEventListener("change", update);
  addEventListener("pageshow", update);
  update();
  followAttributes(form);
}

/** The `spec` of the form's values, with each text area's lines as a list. */
export function specOf(form, { spec }) {
  for (const area of findAll("textarea:enabled", form)) {
    spec[area.name.replace("spec.", "")] = area.value
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  }
  return { ...spec, ...attributeSettings(form) };
}

/** What the offer to hold out a task adds to the study's own selection. */
export const selectionOf = (form) => (find("[data-hold-out]", form)?.checked ? { hold_out_tasks: 1 } : {});
