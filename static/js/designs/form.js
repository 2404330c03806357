// What the two design forms share: loading a spec, checking it as the user types, and sending it.
import { api, refusal } from "../api.js";
import { find, findAll, goTo } from "../dom.js";
import { clearErrors, onSubmit, showErrors } from "../forms.js";
import { keepDraft } from "./drafts.js";

const PAUSE_MILLISECONDS = 400;
export const form = find("#new-design");
const verdict = find("#verdict");

/** Files, by their roles, as a spec. */
export function readFiles(files) {
  const body = new FormData();
  for (const [role, file] of Object.entries(files)) body.append(role, file);
  return api("POST", "/api/v1/design-specs/read", body);
}

/** The fields that are named after the spec's keys. */
export function settings(names) {
  const value = (field) =>
    field.type === "checkbox" ? field.checked : field.type === "number" ? field.valueAsNumber : field.value;
  const fields = names.map((name) => form.elements[name]).filter((field) => field.value !== "");
  return Object.fromEntries(fields.map((field) => [field.name, value(field)]));
}

export function fillSettings(names, spec) {
  for (const field of names.filter((name) => name in spec).map((name) => form.elements[name])) {
    const [current, initial] = field.type === "checkbox" ? ["checked", "defaultChecked"] : ["value", "defaultValue"];
    field[current] = spec[field.name];
    if (field.matches("input") && field[current] !== field[initial]) field.closest("details")?.setAttribute("open", "");
  }
}

/**
 * `read` gives the form's spec, `fill` shows one, and `describe` turns a good one's parameters into a line of text.
 * `outline` and `rebuild` are those of `keepDraft`.
 */
export async function startForm({ kind, read, fill, describe, outline, rebuild }) {
  let timer, pending;

  function stopChecking() {
    clearTimeout(timer);
    pending?.abort();
  }

  async function check() {
    stopChecking();
    pending = new AbortController();
    const { signal } = pending;
    if (findAll(":required", form).some((field) => !field.value)) return verdict.replaceChildren();
    try {
      const spec = read();
      const { parameters } = await api("POST", "/api/v1/design-specs/check", { spec }, { signal });
      Object.assign(verdict, { textContent: describe(parameters, spec), className: "verdict muted" });
      clearErrors(form);
    } catch (error) {
      if (signal.aborted) return;
      const field = showErrors(form, error);
      const label = field?.labels?.[0]?.firstChild.textContent ?? field?.ariaLabel;
      const message = error.problems[0]?.message ?? error.message;
      Object.assign(verdict, { textContent: label ? `${label}: ${message}` : message, className: "verdict bad" });
    }
  }

  function load(spec) {
    if (spec.kind !== kind) {
      const message = "This spec is for the other kind of design. Start that kind from Designs.";
      throw refusal([{ message, field: "spec" }]);
    }
    fill(spec);
    changed();
  }

  const restored = keepDraft(form, { outline, rebuild });
  form.addEventListener("input", () => {
    stopChecking();
    timer = setTimeout(check, PAUSE_MILLISECONDS);
  });
  onSubmit(form, async ({ name }) => {
    await goTo(`/designs/${(await api("POST", "/api/v1/designs", { name, spec: read() })).id}`);
  });
  onSubmit(find("#load form"), async () => {
    load(await readFiles({ spec: find("#load [type=file]").files[0] }));
    find("#load").close();
  });
  if (restored) changed();
  else if (form.dataset.source) {
    await api("GET", form.dataset.source)
      .then(load)
      .catch((error) => showErrors(form, error));
  }
}

export const changed = () => form.dispatchEvent(new Event("input"));
