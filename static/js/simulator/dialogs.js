// A dialog that edits the content as a whole or not at all.
import { REFUSED } from "../api.js";
import { find } from "../dom.js";
import { clearErrors, onSubmit } from "../forms.js";
import { ask, state } from "./context.js";

/** Whether a refusal is about something other than `edit`, which must not stand in the way of mending that. */
const isAboutTheRest = ({ status, problems }, edit) =>
  status === REFUSED &&
  problems.length > 0 &&
  problems.every(({ field }) => field && !Object.hasOwn(edit, field.split(".")[0]));

/**
 * `fill(form, opener)` shows the store's values as the dialog opens. `read(values)` gives the edit, which is made once the
 * server accepts it. The button with the value "clear" makes the edit `cleared`, which a function may give.
 */
export function editDialog(id, { fill, read, cleared }) {
  const dialog = document.getElementById(id),
    form = find("form", dialog);
  document.addEventListener("click", ({ target }) => {
    const opener = target.closest(`[data-open=${id}]`);
    if (!opener) return;
    clearErrors(form);
    fill(form, opener);
  });
  onSubmit(form, async (values, submitter) => {
    const edit = submitter?.value === "clear" ? (typeof cleared === "function" ? cleared() : cleared) : read(values);
    await ask("", { ...state.content, ...edit }).catch((error) => {
      if (!isAboutTheRest(error, edit)) throw error;
    });
    if (dialog.open) state.edit(edit);
    dialog.close();
  });
  return form;
}
