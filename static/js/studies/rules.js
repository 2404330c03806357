// Edits a menu's rules, and shows after each change which answers would break them.
import { api, refusal } from "../api.js";
import { el, find, findAll } from "../dom.js";
import { clearErrors, guardEdits, onSubmit, showErrors } from "../forms.js";
import { counted } from "../simulator/format.js";

const form = find("#rules"),
  discounts = find("[data-list=discounts]");
let checks = 0,
  checking;

const typedIn = (box) =>
  JSON.stringify(findAll("input", box).map((input) => (input.type === "checkbox" ? input.checked : input.value)));
const opened = new Map([form, ...findAll("tbody, tr", form)].map((box) => [box, typedIn(box)]));
const isEdited = (box) => typedIn(box) !== opened.get(box);
const leave = guardEdits(() => isEdited(form));

/** A list of the request, from rows of its table. Their fields get the names that the API's problems use. */
function read(list, rows) {
  return rows.map((row, index) => {
    const values = findAll("input", row).flatMap((input) => {
      const { part } = input.dataset;
      input.name = `${list}.${index}.${part}`;
      if (input.validity.badInput) throw refusal([{ field: input.name, message: "Enter a number." }]);
      if (input.type === "checkbox") return [[part, input.checked]];
      return input.value ? [[part, input.type === "number" ? input.valueAsNumber : input.value]] : [];
    });
    return { ...row.dataset, ...Object.fromEntries(values) };
  });
}

/** Only what was edited, so that a colleague's changes to the rest stay. */
function rules() {
  for (const input of findAll("input", form)) input.removeAttribute("name");
  const edited = (list) => read(list, findAll(`[data-list=${list}] tr`).filter(isEdited));
  return {
    items: edited("items"),
    sections: edited("sections"),
    discounts: isEdited(discounts) ? read("discounts", [...discounts.rows]) : null,
  };
}

function show({ broken_rules: broken, tasks_breaking_rules: tasks, respondents_breaking_rules: respondents }) {
  const line = ({ description, tasks, examples }) => {
    const links = examples.flatMap(({ respondent, task }, index) => [
      index ? ", " : "",
      el(
        "a",
        { href: `${form.dataset.back}/tasks?${new URLSearchParams({ respondent })}`, target: "_blank" },
        `respondent ${respondent}, task ${task}`,
      ),
    ]);
    return el("li", {}, `${description} in ${counted(tasks, "task")}, such as `, links, ".");
  };
  const summary = tasks
    ? `${counted(tasks, "task")} of ${counted(respondents, "respondent")}.`
    : "None. Every answer keeps these rules.";
  find("#breaks").replaceChildren(el("strong", {}, summary), tasks ? el("ul", {}, broken.map(line)) : "");
  find("#policy").hidden = !tasks;
}

async function ask() {
  const turn = ++checks;
  try {
    const found = await api("POST", `${form.dataset.url}/check`, rules());
    if (turn !== checks) return;
    clearErrors(form);
    show(found);
  } catch (error) {
    if (turn !== checks) return;
    showErrors(form, error);
    find("#breaks").replaceChildren("Correct the rules first.");
  }
}

function check() {
  checking = ask();
}

form.addEventListener("change", ({ target }) => target.matches("input") && check());
form.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-remove]")) return;
  target.closest("tr").remove();
  find("#add-discount").focus();
  check();
});
find("#add-discount").addEventListener("click", () => {
  discounts.append(find("#new-discount").content.cloneNode(true));
  find("input", discounts.lastElementChild).focus();
});
onSubmit(form, async ({ rule_breaks }) => {
  // A check that ended later would wipe the reason for a refusal.
  await checking;
  await api("PUT", form.dataset.url, { ...rules(), rule_breaks });
  await leave(form.dataset.back);
});
check();
