// The optimiser's form. What it holds is kept in `state.view.goal`.
import { el, find, findAll } from "../dom.js";
import { clearErrors, onSubmit } from "../forms.js";
import { amountFault, costOf, format, itemNamed, items, sections, setting, state } from "./context.js";
import { counted } from "./format.js";
import { itemGrid, refusal } from "./grid.js";
import { same } from "./history.js";
import { option } from "./panels.js";
import { itemOptions, picker } from "./picker.js";

export const form = find("#goal");
const PLAIN_FIELDS = {
  task: "prices",
  objective: "",
  from: "base",
  endings: "",
  max_average_rise: "",
  min_orders: "",
  count: "3",
  section: "",
};
const goal = () => ({ ...PLAIN_FIELDS, bounds: {}, locked: [], ladders: [], bundles: [], ...state.view.goal });
const objective = () => goal().objective || (items.every((item) => costOf(item) !== null) ? "profit" : "revenue");
let drawn;

function change(changes) {
  drawn = { ...state.view.goal, ...changes };
  state.look({ goal: drawn });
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
      { class: "rule" },
      el("div", { class: "stack tight" }, parts),
      el(
        "button",
        { type: "button", class: "quiet small", "aria-label": `Remove ${noun} ${index + 1}`, onclick: remove },
        "Remove",
      ),
    );
  };
  const ladders = goal().ladders.map((names, index) =>
    line(
      "ladders",
      index,
      "ladder",
      el("span", { class: "hint" }, "From the cheapest to the dearest"),
      picker({
        label: `Add an item to ladder ${index + 1}`,
        names,
        between: "<",
        field: `ladders.${index}`,
        onChange: (chosen) => set("ladders", index, chosen),
      }),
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
      }),
    );
  });
  find("#rules").replaceChildren(...ladders, ...bundles);
}

for (const [noun, key, rule] of [
  ["ladder", "ladders", []],
  ["meal", "bundles", { item: items[0].name, parts: [] }],
]) {
  find(`#add-${noun}`).addEventListener("click", () => {
    change({ [key]: [...goal()[key], rule] });
    drawRules();
    find("select", findAll("#rules .rule").at(key === "ladders" ? goal().ladders.length - 1 : -1)).focus();
  });
}

const limits = find("#limits-dialog");
let grid;

/** Gives the dialog's form. */
export function openLimits() {
  const { bounds, locked } = goal();
  const column = (heading, end, index) => ({
    heading,
    field: ({ name }) => `bounds.${name}${index ? ".highest" : ""}`,
    hint: (item) => format.amount(item.tested_range[index]),
    value: ({ name }) => (typeof bounds[name]?.[end] === "number" ? format.amount(bounds[name][end]) : ""),
  });
  const lock = ({ name }) =>
    el("input", { type: "checkbox", value: name, checked: locked.includes(name), "aria-label": `Lock ${name}` });
  grid = itemGrid("Limits", [column("Lowest price", "lowest", 0), column("Highest price", "highest", 1)], {
    heading: "Lock",
    cell: lock,
  });
  clearErrors(limits);
  find(".grid-place", limits).replaceChildren(grid.element);
  limits.showModal();
  return find("form", limits);
}

find("#limits").addEventListener("click", openLimits);
onSubmit(find("form", limits), (_, submitter) => {
  const keep = submitter?.value !== "remove";
  const [lowest, highest] = [0, 1].map((index) => new Map(Object.entries(keep ? grid.read(index, amountFault) : {})));
  const crossed = [...lowest].filter(([name, price]) => price > highest.get(name));
  if (crossed.length)
    throw refusal(crossed.map(([name]) => ({ field: `bounds.${name}`, message: "This is above the highest price." })));
  const bounds = Object.fromEntries(
    [...lowest.keys(), ...highest.keys()].map((name) => [
      name,
      { lowest: lowest.get(name), highest: highest.get(name) },
    ]),
  );
  change({ bounds, locked: keep ? findAll("[type=checkbox]:checked", limits).map((box) => box.value) : [] });
  limits.close();
});

form.elements.section.append(...sections.map((section) => option(section)));
form.addEventListener(
  "input",
  ({ target }) => Object.hasOwn(PLAIN_FIELDS, target.name) && change({ [target.name]: target.value }),
);

state.listen(({ view }) => {
  const now = { ...goal(), objective: objective() };
  for (const name of Object.keys(PLAIN_FIELDS))
    if (form.elements[name].value !== now[name]) form.elements[name].value = now[name];
  for (const part of findAll("[data-tasks]", form)) part.hidden = !part.dataset.tasks.includes(now.task);
  const limited = new Set([...Object.keys(now.bounds), ...now.locked]).size;
  find("#limits span").textContent = limited ? `: ${counted(limited, "item")}` : "";
  if (!same(drawn, view.goal)) drawRules();
  drawn = view.goal;
});

/** The path and body of the request. Throws an ApiError for what cannot be read. */
export function searchRequest() {
  const { task, from, count, section, bounds, locked, ladders, bundles, ...typed } = goal(),
    problems = [];
  const fault = (field, message) => problems.push({ field, message });
  const number = (field, text, isAllowed, message) => {
    const value = format.parse(text.replace("%", ""));
    return isAllowed(value) ? value : fault(field, message);
  };
  const fraction = (field, ...rule) => (typed[field].trim() ? number(field, typed[field], ...rule) / 100 : null);
  const body = { ...setting(), start: from === "base" ? state.content.base : state.content.prices };
  const known = locked.filter((name) => itemNamed.has(name));
  if (task === "prices") {
    const endings = (typed.endings.match(/\d*[.,]\d+|[^\s,;]+/g) ?? []).map((text) =>
      number(
        "endings",
        /^\d\d$/.test(text) ? `.${text}` : text,
        (value) => value >= 0 && value < 1,
        "Enter endings such as .49 .95",
      ),
    );
    ladders.forEach(
      (names, index) => names.length < 2 && fault(`ladders.${index}`, "A ladder needs two items or more."),
    );
    bundles.forEach(({ parts }, index) => parts.length || fault(`bundles.${index}`, "Add the meal’s parts."));
    Object.assign(body, {
      objective: objective(),
      bounds,
      locked: known,
      ladders,
      bundles,
      endings,
      max_average_rise: fraction("max_average_rise", (value) => value > -100, "Enter a percentage, such as 3."),
      min_orders: fraction("min_orders", (value) => value > 1, "Enter a percentage, such as 99."),
    });
  } else {
    body.count = number(
      "count",
      count,
      (value) => Number.isInteger(value) && value > 0,
      "Enter a whole number, such as 3.",
    );
    Object.assign(body, task === "drop" ? { objective: objective(), keep: known } : { section: section || null });
  }
  if (problems.length) throw refusal(problems);
  return [task === "prices" ? "optimize" : `optimize/${task}`, body];
}
