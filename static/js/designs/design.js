// A finished design's page: the preview, the precision and the comparison.
import { api } from "../api.js";
import { el, find } from "../dom.js";
import { clearFieldError, formValues, onSubmit, setFieldError } from "../forms.js";
import { showFailure } from "../notices.js";
import { drawTask } from "./task.js";

const url = find("#preview").dataset.design;
const [version, precision, compare] = ["#version", "#precision", "#compare"].map((id) => find(id));
let tasks = [];
let place = 0;

/** Asks now and whenever `fields` change to something valid, and shows only the newest answer. */
function follow(fields, path, show) {
  let pending;
  function ask() {
    for (const field of fields.elements ?? [fields]) {
      if (field.validity.valid) clearFieldError(field);
      else setFieldError(field, field.validationMessage);
    }
    if (!fields.checkValidity()) return;
    pending?.abort();
    pending = new AbortController();
    const { signal } = pending;
    api("GET", url + path(), undefined, { signal }).then(show, (error) => signal.aborted || showFailure(error));
  }
  fields.addEventListener("input", ask);
  fields.addEventListener("submit", (event) => event.preventDefault());
  ask();
}

function step(by) {
  if (!tasks.length) return;
  place = (place + by + tasks.length) % tasks.length;
  find("#task").replaceChildren(drawTask(tasks[place]));
  find("#place").textContent = `Task ${place + 1} of ${tasks.length}${tasks[place].holdout ? ", a holdout" : ""}`;
}

function showVersion(answer) {
  tasks = answer;
  step(0);
}

function showPrecision({ effects, target, respondents_needed: needed }) {
  find("#needed").replaceChildren(
    el("strong", {}, `${needed.toLocaleString("en")} respondents`),
    ` bring every standard error within ${target}.`,
  );
  const row = ({ name, standard_error: error }) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, name),
      el("td", { class: error > target ? "num bad" : "num" }, error.toFixed(3)),
    );
  find("#errors").replaceChildren(...effects.map(row));
}

find("#previous").addEventListener("click", () => step(-1));
find("#next").addEventListener("click", () => step(1));
follow(version, () => `/tasks?version=${version.valueAsNumber}`, showVersion);
if (precision) follow(precision, () => `/precision?${new URLSearchParams(formValues(precision))}`, showPrecision);
if (compare) {
  onSubmit(compare, async ({ against }) => {
    find("#compared").replaceChildren();
    const { relative_efficiency: ratio } = await api("GET", `${url}/comparison?against=${against}`);
    const need = ratio
      ? ` For the precision that 100 respondents give with the other, it needs ${Math.round(100 / ratio)}.`
      : "";
    find("#compared").textContent = `This design is ${(100 * ratio).toFixed(1)}% as efficient.${need}`;
  });
}
