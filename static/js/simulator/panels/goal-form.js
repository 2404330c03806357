// The optimiser's form, with its ladders, meals and linked prices.
import { el, find, findAll, option } from "../../dom.js";
import { same } from "../../store.js";
import { state } from "../context.js";
import { itemOptions, picker } from "../editors/picker.js";
import { sections, shownItems } from "../editors/prices.js";
import { counted } from "../format.js";
import { changeGoal, endingsExample, goal, PLAIN_FIELDS } from "./goal.js";

export const form = find("#goal");
const rulesOf = ({ ladders, bundles, together }) => ({ ladders, bundles, together });
let drawnRules;

/** The rules' own controls already show their changes, and would lose the focus if they were drawn again. */
function change(changes) {
  drawnRules = rulesOf({ ...goal(), ...changes });
  changeGoal(changes);
}

function drawRules() {
  const set = (key, index, rule) => change({ [key]: goal()[key].with(index, rule) });
  const line = (key, index, noun, ...parts) => {
    const remove = () => {
      change({ [key]: goal()[key].toSpliced(index, 1) });
      drawRules();
      find(`#add-${noun}`).focus();
    };
    return el(
      "div",
      { class: "rule", "data-kind": key },
      el("div", { class: "stack tight" }, parts),
      el(
        "button",
        { type: "button", class: "quiet small", "aria-label": `Remove ${noun} ${index + 1}`, onclick: remove },
        "Remove",
      ),
    );
  };
  const lists = (key, noun, hint, between) =>
    goal()[key].map((names, index) =>
      line(
        key,
        index,
        noun,
        el("span", { class: "hint" }, hint),
        picker({
          label: `Add an item to ${noun} ${index + 1}`,
          names,
          between,
          field: `${key}.${index}`,
          onChange: (chosen) => set(key, index, chosen),
        }).element,
      ),
    );
  const bundles = goal().bundles.map(({ item, parts }, index) => {
    const edit = (changes) => set("bundles", index, { ...goal().bundles[index], ...changes });
    const meal = el(
      "select",
      { "aria-label": `Meal ${index + 1}`, onchange: () => edit({ item: meal.value }) },
      itemOptions(),
    );
    meal.value = item;
    return line(
      "bundles",
      index,
      "meal",
      el("div", { class: "row" }, meal, el("span", { class: "hint" }, "costs less than")),
      picker({
        label: `Add a part to meal ${index + 1}`,
        names: parts,
        between: "+",
        field: `bundles.${index}`,
        onChange: (chosen) => edit({ parts: chosen }),
      }).element,
    );
  });
  find("#rules").replaceChildren(
    ...lists("ladders", "ladder", "From the cheapest to the dearest", "<"),
    ...bundles,
    ...lists("together", "link", "Their prices move by the same amount", "&"),
  );
}

for (const [noun, key, rule] of [
  ["ladder", "ladders", []],
  ["meal", "bundles", { item: shownItems[0].name, parts: [] }],
  ["link", "together", []],
]) {
  find(`#add-${noun}`).addEventListener("click", () => {
    change({ [key]: [...goal()[key], rule] });
    drawRules();
    find("select", findAll(`#rules [data-kind=${key}]`).at(-1)).focus();
  });
}

form.elements.section.append(...sections.map((section) => option(section)));
form.elements.endings.placeholder = `As on the menu, or ${endingsExample}`;
form.addEventListener("input", ({ target }) => {
  if (Object.hasOwn(PLAIN_FIELDS, target.name)) changeGoal({ [target.name]: target.value });
});

state.listen(() => {
  const now = goal();
  for (const name of Object.keys(PLAIN_FIELDS))
    if (form.elements[name].value !== now[name]) form.elements[name].value = now[name];
  for (const part of findAll("[data-tasks]", form)) part.hidden = !part.dataset.tasks.includes(now.task);
  const limited = new Set([...Object.keys(now.bounds), ...now.locked]).size;
  find("#limits span").textContent = limited ? `: ${counted(limited, "item")}` : "";
  if (!same(drawnRules, rulesOf(now))) drawRules();
  drawnRules = rulesOf(now);
});
