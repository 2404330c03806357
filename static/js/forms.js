// Reading forms, and showing the API's problems beside the fields that they name.
import { ApiError } from "./api.js";
import { el, findAll, goTo } from "./dom.js";
import { errorParts, showFailure } from "./notices.js";

let errorCount = 0;

/**
 * A form as JSON. A name such as `spec.seed` nests, and one that ends in `[]` collects a list. A checkbox is a
 * boolean and a number field a number. Empty fields are left out, or are null with `data-nullable`. A field
 * with `data-unread`, whose name holds a user's text and only serves to place errors, is never read.
 */
export function formValues(form) {
  const values = {};
  for (const field of form.elements) {
    if (!field.name || field.matches(":disabled, button, [data-unread]") || (field.type === "radio" && !field.checked))
      continue;
    const path = field.name.replace(/\[\]$/, "").split(".");
    const key = path.pop();
    let parent = values;
    for (const part of path) parent = parent[part] ??= {};
    const typed = (text) => (field.matches("[type=number], [data-number]") ? Number(text) : text);
    if (field.name.endsWith("[]")) parent[key] = [...(parent[key] ?? []), ...chosenValues(field).map(typed)];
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
  for (const notice of findAll(".form-error", root)) notice.remove();
}

/**
 * The field that a problem's path names, by its `name` or by one of the words of its `data-fields`. A field also takes
 * the problems of its parts, and its name may lack the path's start: `cut_points` takes `spec.cut_points.0`.
 */
function fieldAt(path, root) {
  const named = findAll("[name]:not([type=hidden], button), [data-fields]", root)
    .filter((field) => !field.closest("[hidden]"))
    .flatMap((field) =>
      [field.name?.replace(/\[\]$/, ""), ...(field.dataset.fields?.split(" ") ?? [])].map((name) => ({ field, name })),
    )
    .filter(({ name }) => name)
    .sort((a, b) => b.name.length - a.name.length);
  const tests = [
    ({ name }) => `${path}.`.startsWith(`${name}.`),
    ({ name }) => name.endsWith(`.${path}`),
    ({ name }) => `${path.slice(path.indexOf(".") + 1)}.`.startsWith(`${name}.`),
  ];
  return tests.map((test) => named.find(test)).find(Boolean)?.field;
}

/** `spec.cut_points.0` is "Cut points". */
function inWords(path) {
  const words = path.split(".").findLast((part) => /^\p{L}[^[]*$/u.test(part)) ?? "";
  return words.replaceAll("_", " ").replace(/^./, (letter) => letter.toUpperCase());
}

/** A problem that stands at the top of its form says where it is. */
function describe({ message, file, row, column, field }) {
  const inFile = [file, row && `row ${row}`, column && `column '${column}'`].filter(Boolean).join(", ");
  const subject = inWords(field ?? "");
  const place = inFile || (message.toLowerCase().includes(subject.toLowerCase()) ? "" : subject);
  return place ? `${place}: ${message}` : message;
}

/** Puts each problem beside its field, and the rest at the top of `root`. Returns the first such field. */
export function showErrors(root, error) {
  if (!(error instanceof ApiError)) throw error;
  clearErrors(root);
  const beside = new Map(),
    unplaced = new Set();
  for (const problem of error.problems) {
    const field = problem.field && !problem.row && fieldAt(problem.field, root);
    if (field) beside.set(field, (beside.get(field) ?? new Set()).add(problem.message));
    else unplaced.add(describe(problem));
  }
  for (const [field, messages] of beside) {
    field.closest("details")?.setAttribute("open", "");
    setFieldError(field, [...messages].join(" "));
    // Choosing the same file again changes nothing unless the field is empty.
    if (error.code === "file-changed") field.value = "";
  }
  const items = [...unplaced].map((text) => el("li", {}, text));
  const content = error.problems.length
    ? items.length > 1
      ? el("ul", {}, items)
      : [...unplaced][0]
    : errorParts(error);
  if (content) root.prepend(el("div", { class: "notice bad form-error", role: "alert" }, content));
  return [...beside.keys()][0];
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

/** Has the browser ask before the page is left while `isUnsaved()`. Gives a `goTo` that leaves without asking. */
export function guardEdits(isUnsaved) {
  let isSaved = false;
  addEventListener("beforeunload", (event) => !isSaved && isUnsaved() && event.preventDefault());
  addEventListener("pageshow", ({ persisted }) => persisted && isSaved && location.reload());
  return (url) => {
    isSaved = true;
    return goTo(url);
  };
}

/** Runs the `action` of a button or link unless it is still running, and shows the ApiError that it throws. */
export async function whileBusy(control, action) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    showFailure(error);
  } finally {
    control.ariaBusy = null;
  }
}
