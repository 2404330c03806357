// Reading forms, and showing the API's problems beside the fields that they name.
import { ApiError } from "./api.js";
import { el, findAll } from "./dom.js";

let errorCount = 0;

/**
 * A form as JSON. A name such as `spec.seed` nests, and one that ends in `[]` collects a list. A checkbox is a
 * boolean and a number field a number. Empty fields are left out, or are null with `data-nullable`.
 */
export function formValues(form) {
  const values = {};
  for (const field of form.elements) {
    if (!field.name || field.matches(":disabled, button") || (field.type === "radio" && !field.checked)) continue;
    const path = field.name.replace(/\[\]$/, "").split(".");
    const key = path.pop();
    const parent = path.reduce((object, part) => (object[part] ??= {}), values);
    const typed = (text) => (field.matches("[type=number], [data-number]") ? Number(text) : text);
    if (field.name.endsWith("[]")) (parent[key] ??= []).push(...chosenValues(field).map(typed));
    else if (field.type === "checkbox") parent[key] = field.checked;
    else if (field.value !== "") parent[key] = typed(field.value);
    else if ("nullable" in field.dataset) parent[key] = null;
  }
  return values;
}

function chosenValues(field) {
  if (field.multiple) return [...field.selectedOptions].map((option) => option.value);
  return field.value === "" || (field.type === "checkbox" && !field.checked) ? [] : [field.value];
}

export function setFieldError(field, message) {
  clearFieldError(field);
  const note = el("span", { class: "field-error", id: `error-${++errorCount}`, role: "alert" }, message);
  (field.closest(".field") ?? field.parentElement).append(note);
  field.setAttribute("aria-invalid", "true");
  field.setAttribute("aria-errormessage", note.id);
}

export function clearFieldError(field) {
  document.getElementById(field.getAttribute("aria-errormessage"))?.remove();
  field.removeAttribute("aria-invalid");
  field.removeAttribute("aria-errormessage");
}

export function clearErrors(root) {
  findAll("[aria-invalid]", root).forEach(clearFieldError);
  findAll(".form-error", root).forEach((notice) => notice.remove());
}

function describe({ message, file, row, column, field }) {
  const place = [file, row && `row ${row}`, column && `column '${column}'`].filter(Boolean).join(", ") || field;
  return place ? `${place}: ${message}` : message;
}

/** Puts each problem beside the field of that name, and the rest at the top of `root`. Returns the first such field. */
export function showErrors(root, error) {
  if (!(error instanceof ApiError)) throw error;
  clearErrors(root);
  const fields = findAll("[name]:not([type=hidden])", root);
  const unplaced = error.problems.length ? [] : [error.message];
  let first;
  for (const problem of error.problems) {
    const field = fields.find(({ name }) => name.replace(/\[\]$/, "") === problem.field);
    if (!field || field.hasAttribute("aria-invalid") || problem.row) {
      unplaced.push(describe(problem));
      continue;
    }
    field.closest("details")?.setAttribute("open", "");
    setFieldError(field, problem.message);
    first ??= field;
  }
  if (unplaced.length) {
    const content =
      unplaced.length > 1
        ? el(
            "ul",
            {},
            unplaced.map((text) => el("li", {}, text)),
          )
        : unplaced[0];
    root.prepend(el("div", { class: "notice bad form-error", role: "alert" }, content));
  }
  return first;
}

/** Runs `send(values, submitter)` on each submit, one at a time, and shows the ApiError that it throws. */
export function onSubmit(form, send) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    clearErrors(form);
    try {
      await send(formValues(form), event.submitter);
    } catch (error) {
      showErrors(form, error)?.focus();
      form.querySelector(".form-error")?.scrollIntoView({ block: "nearest" });
    } finally {
      form.ariaBusy = null;
    }
  });
}
