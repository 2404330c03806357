// The dialog that deletes respondents, from a study or from a survey.
import { api } from "../api.js";
import { find, goTo } from "../dom.js";
import { onSubmit } from "../forms.js";

const form = find("#erasure");

onSubmit(form, async ({ respondents }) => {
  const erased = await api("POST", form.dataset.url, {
    respondents: respondents.split("\n").filter((id) => id.trim()),
  });
  if (erased.is_complete) return goTo(form.dataset.next);
  [form.hidden, find("#erasure-incomplete").hidden] = [true, false];
  form.closest("dialog").addEventListener("close", () => goTo(form.dataset.next));
});
