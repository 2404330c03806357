// The form for a pick-one design.
import { refusal } from "../api.js";
import { el, find, findAll } from "../dom.js";
import {
  addAttribute,
  beliefsInOrder,
  fillAttributes,
  readAttributes,
  readBeliefs,
  showAttributes,
} from "./attributes.js";
import { fillSettings, form, settings, startForm } from "./form.js";
import { choicesIn, pick, picked, pickList, refreshPicks, removeButton } from "./picks.js";

const SETTINGS = [
  ...["tasks", "concepts", "versions", "holdout_tasks", "none_option", "avoid_dominance"],
  ...["constant_attributes", "constant_choice", "exact_constants", "hide_constants"],
  ...["numeric_balance", "search", "effort", "time_limit", "seed"],
];
const { prior_kind: priorKind, prior_numbers: priorNumbers, respondent_sd: respondentSd } = form.elements;
const fixedTasks = find("#fixed-tasks");

const attributeNames = () => readAttributes().map(({ name }) => name);
const levelOptions = (attributes) =>
  attributes.flatMap(({ name, levels }) => levels.map((level) => [[name, level], `${name}: ${level}`]));
const prohibitions = pickList("prohibitions", {
  label: "Prohibited level",
  joiner: "with",
  grows: true,
  options: () => levelOptions(readAttributes()),
});
const interactions = pickList("interactions", {
  label: "Interacting attribute",
  joiner: "×",
  options: () => readAttributes().map(({ name }) => [name, name]),
});

/** `profiles` has the choices of each, in the order of `names`. */
function addFixedTask(names, profiles) {
  const rows = profiles.map((profile, number) => {
    const choices = names.map((name, at) =>
      pick(`${name} of profile ${number + 1}`, () => levelOptions(readAttributes().slice(at, at + 1)), profile[at]),
    );
    return el("div", { class: "row picks" }, el("span", { class: "muted small" }, `Profile ${number + 1}`), choices);
  });
  const task = el(
    "div",
    { class: "fixed-task stack tight", "data-names": JSON.stringify(names) },
    rows,
    el(
      "div",
      {},
      removeButton(() => task),
    ),
  );
  fixedTasks.append(task);
  fixedTasks.closest("details").open = true;
}

function showPrior() {
  find("#numbers").hidden = priorKind.value !== "numbers";
  find("#attributes").classList.toggle("without-beliefs", priorKind.value !== "beliefs");
}

function readPrior() {
  const spread = respondentSd.value ? { respondent_sd: respondentSd.valueAsNumber } : {};
  if (priorKind.value === "beliefs") return { beliefs: readBeliefs(), ...spread };
  try {
    return { ...(priorKind.value === "numbers" && JSON.parse(priorNumbers.value || "{}")), ...spread };
  } catch {
    throw refusal([{ message: "The prior is not valid JSON.", field: "prior_numbers" }]);
  }
}

function fillPrior({ beliefs, ...rest }) {
  const numbers = Object.entries(rest).filter(
    ([name, value]) => value !== null && (name !== "respondent_sd" || Array.isArray(value)),
  );
  if (beliefs && numbers.length) numbers.push(["beliefs", beliefs]);
  priorKind.value = numbers.length ? "numbers" : beliefs ? "beliefs" : "neutral";
  priorNumbers.value = numbers.length ? JSON.stringify(Object.fromEntries(numbers)) : "";
  respondentSd.value = typeof rest.respondent_sd === "number" ? rest.respondent_sd : "";
  showPrior();
}

function byAttribute(pairs) {
  const names = [...new Set(pairs.map(([name]) => name))];
  return Object.fromEntries(
    names.map((name) => [name, pairs.filter((pair) => pair[0] === name).map((pair) => pair[1])]),
  );
}

function read() {
  for (const [field, list] of Object.entries({ prohibitions, interactions })) {
    if (list.read().some((row) => row.length < 2)) throw refusal([{ message: "Each needs two choices.", field }]);
  }
  return {
    ...settings(SETTINGS),
    attributes: readAttributes(),
    prior: readPrior(),
    prohibitions: prohibitions.read().map(byAttribute),
    interactions: interactions.read(),
    fixed_tasks: [...fixedTasks.children].map((task) =>
      findAll(".picks", task).map((row) => Object.fromEntries(picked(row))),
    ),
  };
}

function fill(spec) {
  fillSettings(SETTINGS, spec);
  fillAttributes(spec.attributes, spec.prior?.beliefs ?? {});
  fillPrior(spec.prior ?? {});
  prohibitions.fill(
    spec.prohibitions.map((each) =>
      Object.entries(each).flatMap(([name, levels]) => levels.map((level) => [name, level])),
    ),
  );
  interactions.fill(spec.interactions);
  fixedTasks.replaceChildren();
  const names = attributeNames();
  const choices = (profile) => names.map((name) => (Object.hasOwn(profile, name) ? [name, profile[name]] : null));
  for (const profiles of spec.fixed_tasks) addFixedTask(names, profiles.map(choices));
}

const outline = () => ({
  attributes: readAttributes(),
  beliefs: beliefsInOrder(),
  priorKind: priorKind.value,
  prohibitions: prohibitions.outline(),
  interactions: interactions.outline(),
  fixedTasks: [...fixedTasks.children].map((task) => [
    JSON.parse(task.dataset.names),
    findAll(".picks", task).map(choicesIn),
  ]),
});

function rebuild(draft) {
  showAttributes(draft.attributes, draft.beliefs);
  priorKind.value = draft.priorKind;
  showPrior();
  prohibitions.fill(draft.prohibitions);
  interactions.fill(draft.interactions);
  for (const task of draft.fixedTasks) addFixedTask(...task);
}

function describe(parameters, { tasks, versions }) {
  find("#parameters").textContent =
    `The order of the numbers: ${parameters.join(", ")}. An attribute's last level is minus the sum of its others.`;
  return `${(tasks * versions).toLocaleString("en")} tasks in all, to estimate ${parameters.length} parameters.`;
}

find("#add-attribute").addEventListener("click", () => addAttribute().focus());
find("#add-fixed-tasks").addEventListener("click", () => {
  const concepts = Math.min(form.elements.concepts.valueAsNumber || 2, form.elements.concepts.max);
  addFixedTask(
    attributeNames(),
    Array.from({ length: concepts }, () => []),
  );
});
find("#attributes").addEventListener("change", () => refreshPicks(form));
priorKind.addEventListener("change", showPrior);
addAttribute();
addAttribute();
startForm({ kind: "profiles", read, fill, describe, outline, rebuild });
