// Whose orders are forecast: the segment and the number of customers.
import { el, find, findAll } from "../dom.js";
import { clearErrors, clearFieldError, onSubmit, setFieldError } from "../forms.js";

const MOST_CUSTOMERS = 1e10;

export const segmentText = (segment) =>
  Object.entries(segment)
    .map(([name, groups]) => `${name}: ${[groups].flat().join(", ")}`)
    .join("; ") || "Everyone";

/** `setup.variables` has the size of each group. `check(segment)` asks the server, which refuses an empty segment. */
export function audience(state, setup, format, check) {
  const button = find("[data-open=segment-dialog]"),
    dialog = find("#segment-dialog"),
    customers = find("#customers");
  const variables = Object.entries(setup.variables);

  function choices([name, groups]) {
    const chosen = Object.hasOwn(state.content.segment, name) ? state.content.segment[name] : [];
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

  button.addEventListener("click", () => {
    clearErrors(dialog);
    find("#segment-choices").replaceChildren(
      ...(variables.length ? variables.map(choices) : ["This study has no respondent variables."]),
    );
  });
  onSubmit(find("form", dialog), async (_, submitter) => {
    const picked = findAll("fieldset", dialog).map((set) => [
      set.dataset.variable,
      findAll(":checked", set).map((box) => box.value),
    ]);
    const segment = Object.fromEntries(picked.filter(([, groups]) => groups.length && submitter?.value !== "everyone"));
    await check(segment);
    state.edit({ segment });
    dialog.close();
  });

  customers.addEventListener("change", () => {
    const count = format.parse(customers.value);
    if (!(Number.isInteger(count) && count >= 1 && count <= MOST_CUSTOMERS))
      return setFieldError(customers, `Enter a whole number from 1 to ${format.count(MOST_CUSTOMERS)}.`);
    clearFieldError(customers);
    customers.value = format.count(count);
    state.edit({ customers: count });
  });

  let shown;
  state.listen(({ content }) => {
    find("span", button).textContent = segmentText(content.segment);
    button.classList.toggle("on", Object.keys(content.segment).length > 0);
    if (shown === content.customers) return;
    customers.value = format.count((shown = content.customers));
    clearFieldError(customers);
  });
}
