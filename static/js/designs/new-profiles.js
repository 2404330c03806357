// The form for a pick-one design.
import { el, find, findAll } from "../dom.js";
import { addAttribute, fillAttributes, readAttributes, readBeliefs } from "./attributes.js";
import { fillSettings, form, refusal, settings, startForm } from "./form.js";
import { pick, picked, pickList, refreshPicks, removeButton } from "./picks.js";

const SETTINGS = [
  ...["tasks", "concepts", "versions", "holdout_tasks", "none_option", "avoid_dominance"],
  ...["constant_attributes", "constant_choice", "exact_constants", "hide_constants"],
  ...["numeric_balance", "search", "effort", "time_limit", "seed"],
];
const { prior_kind: priorKind, prior_numbers: priorNumbers, respondent_sd: respondentSd } = form.elements;
const fixedTasks = find("#fixed-tasks");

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

function addFixedTask(
  profiles = Array.from({ length: Math.min(form.elements.concepts.valueAsNumber || 2, 12) }, () => ({})),
) {
  const rows = profiles.map((profile, number) => {
    const choices = readAttributes().map(({ name }, at) => {
      const options = () => levelOptions(readAttributes().slice(at, at + 1));
      return pick(
        `${name} of profile ${number + 1}`,
        options,
        Object.hasOwn(profile, name) ? [name, profile[name]] : undefined,
      );
    });
    return el("div", { class: "row picks" }, el("span", { class: "muted small" }, `Profile ${number + 1}`), choices);
  });
  const task = el(
    "div",
    { class: "fixed-task stack tight" },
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
    throw refusal("The prior is not valid JSON.", "prior_numbers");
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
  if ([...prohibitions.read(), ...interactions.read()].some((row) => row.length < 2)) {
    throw refusal("Each prohibition and interaction needs at least two choices.");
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
  spec.fixed_tasks.forEach((profiles) => addFixedTask(profiles));
}

function describe(parameters, { tasks, versions }) {
  find("#parameters").textContent =
    `The order of the numbers: ${parameters.join(", ")}. An attribute's last level is minus the sum of its others.`;
  return `${(tasks * versions).toLocaleString("en")} tasks in all, to estimate ${parameters.length} parameters.`;
}

find("#add-attribute").addEventListener("click", () => addAttribute().focus());
find("#add-fixed-tasks").addEventListener("click", () => addFixedTask());
find("#attributes").addEventListener("change", () => refreshPicks(form));
priorKind.addEventListener("change", showPrior);
addAttribute();
addAttribute();
startForm({ kind: "profiles", read, fill, describe });
