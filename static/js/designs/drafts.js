// Keeps what was typed into a form for Back and reload. Each visit to a page has its own draft.
import { findAll } from "../dom.js";

const controls = (form) => findAll("input:not([type=file]), select, textarea, details", form);
const part = (control) => (control.matches("details") ? "open" : control.type === "checkbox" ? "checked" : "value");

/**
 * Puts the visit's draft back, and returns whether it had one. A form whose fields come and go describes them with
 * `outline`, and makes them again with `rebuild`.
 */
export function keepDraft(form, { outline = () => null, rebuild = () => {} } = {}) {
  if (!history.state?.draft) history.replaceState({ ...history.state, draft: `draft-${Date.now()}` }, "");
  const key = history.state.draft;
  const draft = JSON.parse(sessionStorage.getItem(key));
  if (draft) {
    rebuild(draft.outline);
    for (const [at, control] of controls(form).entries()) control[part(control)] = draft.values[at];
  }
  let touched = Boolean(draft);
  for (const event of ["input", "click"]) form.addEventListener(event, () => (touched = true));
  addEventListener("pagehide", () => {
    const values = controls(form).map((control) => control[part(control)]);
    if (touched) sessionStorage.setItem(key, JSON.stringify({ outline: outline(), values }));
  });
  return touched;
}
