// Edits a menu's rules, and shows after each change which answers would break them.
import { api, refusal } from "../api.js";
import { el, find, findAll, goTo } from "../dom.js";
import { clearErrors, onSubmit, showErrors } from "../forms.js";
import { counted } from "../simulator/format.js";

const form = find("#rules");
let checks = 0;

/** The request's lists, from the rows of each table. Fields get the names that the API's problems use. */
function rules() {
  const read = (list) => (row, index) => {
    const values = findAll("input", row).flatMap((input) => {
      const key = input.name.split(".").at(-1);
      input.name = `${list}.${index}.${key}`;
      if (input.validity.badInput) throw refusal([{ field: input.name, message: "Enter a number." }]);
      if (input.type === "checkbox") return [[key, input.checked]];
      return input.value ? [[key, input.type === "number" ? input.valueAsNumber : input.value]] : [];
    });
    return { ...row.dataset, ...Object.fromEntries(values) };
  };
  return Object.fromEntries(
    findAll("[data-list]", form).map(({ dataset: { list }, rows }) => [list, [...rows].map(read(list))]),
  );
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

async function check() {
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

form.addEventListener("change", ({ target }) => target.matches("input") && check());
form.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-remove]")) return;
  target.closest("tr").remove();
  find("#add-discount").focus();
  check();
});
find("#add-discount").addEventListener("click", () => {
  const list = find("[data-list=discounts]");
  list.append(find("#new-discount").content.cloneNode(true));
  find("input", list.lastElementChild).focus();
});
onSubmit(form, async ({ rule_breaks }) => {
  await api("PUT", form.dataset.url, { ...rules(), rule_breaks });
  await goTo(form.dataset.back);
});
check();
