// Whose choices are forecast: the segment and the number of customers.
import { el, find, findAll } from "../dom.js";
import { entry } from "../entry.js";
import { own } from "../store.js";
import { format, setup, state } from "./context.js";
import { editDialog } from "./dialogs.js";
import { segmentText } from "./format.js";

const MOST_CUSTOMERS = 1e10;
const button = find("[data-open=segment-dialog]");

function choices([name, groups]) {
  const chosen = [own(state.content.segment, name)].flat();
  const boxes = Object.entries(groups).map(([group, size]) =>
    el(
      "label",
      { class: "check" },
      el("input", { type: "checkbox", value: group, checked: chosen.includes(group) }),
      group,
      el("span", { class: "hint" }, format.count(size)),
    ),
  );
  return el("fieldset", { "data-variable": name }, el("legend", {}, name), el("div", { class: "choices" }, boxes));
}

editDialog("segment-dialog", {
  fill() {
    const sets = Object.entries(setup.variables).map(choices);
    find("#segment-choices").replaceChildren(...(sets.length ? sets : ["This study has no respondent variables."]));
  },
  read() {
    const ticked = (set) => findAll(":checked", set).map((box) => box.value);
    const picked = findAll("#segment-choices fieldset").map((set) => [set.dataset.variable, ticked(set)]);
    return { segment: Object.fromEntries(picked.filter(([, groups]) => groups.length)) };
  },
  cleared: { segment: {} },
});

const customers = entry(state, find("#customers"), {
  text: () => format.count(state.content.customers),
  parse: format.parseNumber,
  fault: (count) =>
    !(Number.isInteger(count) && count >= 1 && count <= MOST_CUSTOMERS) &&
    `Enter a whole number from 1 to ${format.count(MOST_CUSTOMERS)}.`,
  changes: (count) => ({ customers: count }),
});

state.listen(({ content }) => {
  find("span", button).textContent = segmentText(content.segment) || "Everyone";
  button.classList.toggle("on", Object.keys(content.segment).length > 0);
  customers.sync();
});
